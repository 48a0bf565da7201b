"""A module per transcript format."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from agentmem_cli.capture import plain_format
from agentmem_cli.clients import claude_code, codex, gemini, opencode
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.clients.records import Record


class Format(Protocol):
    NAME: str

    def recognises(self, record: Record) -> bool: ...

    def read(self, records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
        """Yield the messages, and fill in the conversation's usage.

        `state` is saved as JSON and handed back when the transcript has grown, with only the new records.
        Its `id` and `cwd`, where the transcript has them, are set before the first message.
        """


FORMATS: tuple[Format, ...] = (claude_code, codex, gemini, opencode, plain_format)
