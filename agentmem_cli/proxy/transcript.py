"""The parts of a request and its reply, as the messages of a session."""

import re
from collections.abc import Container, Iterator, Mapping
from datetime import UTC, datetime

from agentmem_cli.clients import tool_calls
from agentmem_cli.clients.messages import Message, Role
from agentmem_cli.proxy.model_requests import ModelRequest, identified
from agentmem_cli.proxy.protocols.parts import Part

_FAILED_COMMAND = re.compile(r'^Process exited with code [1-9]|"exit_code":[1-9]', re.M)  # Codex has no flag for it


def messages_of(
    request: ModelRequest, reply: list[Part], start: int, known: Container[str], earlier_calls: Mapping[str, Part]
) -> Iterator[Message]:
    """From the part at `start` on, but for those whose id is known."""
    parts = [*_said(request), *reply]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    calls = {part.call_id: part for part in parts if part.kind == "call"}
    skipped = len(identified(parts[:start]))
    for part, part_id in identified(parts, request.salt)[skipped:]:
        if part_id in known:
            continue
        if part.kind == "result":
            call = calls.get(part_id) or earlier_calls.get(part_id) or Part("call", name="tool")
            yield tool_calls.call(call.name, call.arguments).answered(part.text, part_id, now, has_failed(part))
        elif part.kind != "call":
            # To a subagent the `user` is the parent agent, not a person.
            role: Role = "user" if part.kind == "user" and not request.parent else "assistant"
            yield Message(role, part.text, part_id, timestamp=now)


def has_failed(result: Part) -> bool:
    return result.failed or bool(_FAILED_COMMAND.search(result.text[:400]))


def _said(request: ModelRequest) -> list[Part]:
    """The last words of a compaction request are the client's, not the user's."""
    if request.purpose != "compaction" or request.parts[-1].kind == "compaction":
        return request.parts
    return request.parts[: max((at for at, part in enumerate(request.parts) if part.kind == "user"), default=0)]
