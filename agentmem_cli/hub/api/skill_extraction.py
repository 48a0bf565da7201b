"""The /skill routes that take a conversation with its tool calls, from which distilling drafts procedures."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agentmem_cli.capture.command_output import seems_failed
from agentmem_cli.clients import tool_calls
from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.hub.api.bodies import Body, IdentityBody, Moment, Name
from agentmem_cli.hub.api.callers import Caller
from agentmem_cli.hub.api.envelope import Data, milliseconds
from agentmem_cli.live import conversations
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.text import digest


class MessageBody(Body):
    role: Literal["user", "assistant", "tool_call", "tool_result", "system"]
    content: str
    tool_name: Name = ""
    tool_call_id: Name = ""
    timestamp: Moment | None = None  # ISO 8601, or milliseconds

    @model_validator(mode="after")
    def _has_call_id(self) -> Self:
        if self.role.startswith("tool_") and not self.tool_call_id:
            raise ValueError(f"a {self.role} needs a tool_call_id")
        return self


Messages = Annotated[list[MessageBody], Field(min_length=1, max_length=500)]


class SessionBody(IdentityBody):
    session_id: Annotated[Name, Field(min_length=1)]


class AddBody(SessionBody):
    messages: Messages


class ExtractBody(IdentityBody):
    messages: Messages


def extract(caller: Caller, body: ExtractBody) -> Data:
    memory = caller.memory(create=True)
    path = _store(caller, memory, body.session_id or f"extract-{secrets.token_hex(6)}", body.messages)
    return {"ok": True} | _receipt(path)


def add(caller: Caller, body: AddBody) -> Data:
    memory = caller.memory(create=True)
    path = _store(caller, memory, body.session_id, body.messages)
    conversations.update(_key(memory, body.session_id), unarchived=path)
    return {"status": "ok"}


def force_archive(caller: Caller, body: SessionBody) -> Data:
    """Nothing waits in a buffer, since every add is stored. This only asks for distilling once more."""
    memory = caller.memory()
    key = _key(memory, body.session_id)
    path = conversations.state_of(key).get("unarchived")
    if not path:
        return {"status": "empty", "message": "nothing was added to this conversation since it was last archived"}
    conversations.update(key, unarchived="")
    caller.server.distillers.request(memory)
    return {"status": "archived"} | _receipt(path)


def _store(caller: Caller, memory: Memory, session: str, messages: list[MessageBody]) -> str:
    path = memory.layers.add_work(session, list(_converted(messages)), client="api")
    caller.server.distillers.request(memory)
    return path


def _converted(messages: list[MessageBody]) -> Iterator[Message]:
    """A call and its result become one message. System prompts are dropped."""
    now = datetime.now(UTC)
    calls = {sent.tool_call_id: sent for sent in messages if sent.role == "tool_call"}
    answered = {sent.tool_call_id for sent in messages if sent.role == "tool_result"}
    for sent in messages:
        when = (sent.timestamp or now).isoformat()
        if sent.role == "user" or sent.role == "assistant":
            yield Message(sent.role, sent.content, timestamp=when)
        elif sent.role == "tool_result" and sent.tool_call_id in calls:
            yield _tool_message(calls[sent.tool_call_id], sent, when)
        elif sent.role == "tool_result":
            yield Message("tool", sent.content, name=sent.tool_name, timestamp=when)
        elif sent.role == "tool_call" and sent.tool_call_id not in answered:
            # It keeps the caller's name for the tool, so it is not taken for a command that worked.
            yield Message("tool", "", name=sent.tool_name, timestamp=when, target=sent.content)


def _tool_message(call: MessageBody, result: MessageBody, when: str) -> Message:
    """A call's content is the JSON of its arguments, or the command itself."""
    message = tool_calls.call(call.tool_name or result.tool_name, call.content).answered(result.content, "", when)
    if message.name != Tool.RUN:
        return message
    message = replace(message, target=message.target or call.content)
    return replace(message, failed=seems_failed(message))


def _key(memory: Memory, session: str) -> str:
    """Callers choose their sessions' ids, so two of them may choose the same."""
    return digest(str(memory.root), memory.agent, session)


def _receipt(path: str) -> Data:
    now = milliseconds(datetime.now(UTC))
    return {"task_id": f"task-{secrets.token_hex(6)}", "archived_at_ms": now, "archive_key": path}
