"""The plain format: `{"role", "content", "name"?, "id"?, "timestamp"?}` on each line."""

from collections.abc import Iterable, Iterator
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Role
from agentmem_cli.clients.records import Record, string, text_of
from agentmem_cli.workspace.yamltext import lower_keys

NAME = "plain"

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_HARNESS_ROLES = ("system", "developer")


def recognises(record: Record) -> bool:
    return {"role", "content"} <= lower_keys(record).keys()


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
    for record in map(lower_keys, records):
        role, content = string(record.get("role")).strip().lower(), record.get("content")
        if role in _ROLES and isinstance(content, str | list):
            source_id, name, timestamp = (string(record.get(key)) for key in ("id", "name", "timestamp"))
            yield Message(_ROLES[role], text_of(content), source_id, name, timestamp)
        elif role not in _HARNESS_ROLES:
            conversation.skipped += 1
