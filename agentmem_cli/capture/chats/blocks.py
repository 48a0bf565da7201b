"""A message's content as Anthropic's API has it: a list of blocks, in which a tool's result names its call."""

from collections.abc import Iterator

from agentmem_cli.clients.messages import Message, Role
from agentmem_cli.clients.records import Record, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call, call


def of(content: object) -> list[Record]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def messages(role: Role, content: object, calls: dict[str, Call]) -> Iterator[Message]:
    """The text and the tool results, without ids or times. `calls` keeps those whose result has not come yet."""
    for block in of(content):
        kind, name = block.get("type", "text"), string(block.get("name"))
        if kind in ("text", "voice_note"):
            yield Message(role, string(block.get("text")))
        elif kind == "tool_use":
            calls[string(block.get("id"))] = call(name, block.get("input"))
        elif kind == "tool_result":
            made = calls.pop(string(block.get("tool_use_id")), Call(name, ""))
            yield made.answered(text_of(block.get("content")), "", failed=bool(block.get("is_error")))
