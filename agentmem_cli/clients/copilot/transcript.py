"""Copilot's transcripts: a log of events, with those of its subagents among them. VS Code writes fewer fields."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agentmem_cli.clients.copilot import COMPACTED, tool_name, vs_code_folder_of, without_exit_code
from agentmem_cli.clients.messages import Conversation, Message, Origin, Rewind, Tool
from agentmem_cli.clients.records import Record, Records, count, mapping, string
from agentmem_cli.clients.tool_calls import Call, redacted_call
from agentmem_cli.clients.tools import input_of
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

NAME = "copilot"

_FROM_HOOKS = r'\n\nTool "[^"\n]+" \w+\. Additional guidance from postToolUse'
_NOTICES = ("<system_notification>", "[Terminal ", "@agent Continue:", "@agent Try Again")


def recognises(record: Record) -> bool:
    return record.get("type") == "session.start" and "sessionId" in mapping(record.get("data"))


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    # Calls whose result has not come yet, and digests of texts that will come back as if the person had sent them.
    state.setdefault("calls", {})
    state.setdefault("echoes", [])
    for record in records:
        kind, data = record.get("type"), mapping(record.get("data"))
        if record.get("agentId") or data.get("parentToolCallId"):
            continue  # a subagent's own work; its answer is the result of the call that started it
        event_id, timestamp = string(record.get("id")), string(record.get("timestamp"))
        if kind == "user.message":
            text = string(data.get("content"))
            yield Message("user", text, event_id, timestamp=timestamp, origin=_origin(data, state["echoes"]))
        elif kind == "assistant.message":
            yield Message("assistant", string(data.get("content")), event_id, timestamp=timestamp)
        elif kind == "tool.execution_start":
            _note_call(data, state)
        elif kind == "tool.execution_complete" and string(data.get("toolCallId")) in state["calls"]:
            yield _result(Call(*state["calls"].pop(string(data["toolCallId"]))), data, event_id, timestamp)
        elif kind == "session.snapshot_rewind":
            yield Rewind(to=string(data.get("upToEventId")))
        elif _is_damaged(string(kind)):
            conversation.skipped += 1
        else:
            _note(string(kind), data, state)
        if recognises(record) and not state["cwd"] and isinstance(records, Records):
            state["cwd"] = vs_code_folder_of(Path(records.path))
    conversation.tokens, conversation.window = state.get("tokens", 0), state.get("window", 0)
    conversation.subagents = [target for tool, target, _ in state["calls"].values() if tool == Tool.SUBAGENT]


def _is_damaged(kind: str) -> bool:
    """An event of no kind, or a message from nobody known. Other kinds pass, since new versions keep adding them."""
    return not kind or (kind.endswith(".message") and kind != "system.message")


def _note(kind: str, data: Record, state: dict[str, Any]) -> None:
    """Events that say something about the conversation, and are no part of it."""
    if kind in ("session.start", "session.resume"):
        context = mapping(data.get("context"))
        state.setdefault("id", string(data.get("sessionId")))
        state.setdefault("cwd", string(context.get("cwd")))
        state["branch"] = string(context.get("branch")) or state.get("branch", "")
    elif kind == "session.title_changed":
        state["title"] = redact(string(data.get("title")))
    elif kind == "session.usage_record":
        usage = mapping(data.get("usage"))
        state["tokens"] = count(usage.get("inputTokens")) + count(usage.get("outputTokens"))
        state["window"] = count(usage.get("maxPromptTokens"))
    elif kind == COMPACTED and data.get("success"):
        state["tokens"] = count(data.get("postCompactionTokens"))
    elif kind == "hook.end" and (reason := string(mapping(data.get("output")).get("reason"))):
        state["echoes"].append(digest(reason.strip()))


def _note_call(data: Record, state: dict[str, Any]) -> None:
    arguments = data.get("arguments")
    made = redacted_call(tool_name(string(data.get("toolName")), arguments), arguments)
    state["calls"][string(data.get("toolCallId"))] = list(made)
    if made.tool == Tool.SUBAGENT:
        state["echoes"].append(digest(string(input_of(arguments).get("prompt")).strip()))


def _origin(message: Record, echoes: list[str]) -> Origin:
    text = string(message.get("content")).strip()
    is_injected = message.get("source") not in (None, "", "user") or message.get("isAutopilotContinuation")
    if is_injected or digest(text) in echoes or text.startswith(_NOTICES):
        return Origin.NOTICE
    return Origin.QUEUED if message.get("delivery") in ("steering", "queued") else Origin.TYPED


def _result(made: Call, data: Record, event_id: str, timestamp: str) -> Message:
    output = string(mapping(data.get("result")).get("content") or mapping(data.get("error")).get("message"))
    output = re.split(_FROM_HOOKS, output, maxsplit=1)[0]
    if not data.get("success") or made.tool != Tool.RUN:
        return made.answered(output, event_id, timestamp, failed=not data.get("success"))
    output, has_failed = without_exit_code(output)
    if has_failed is None:
        return made.without_result(event_id, timestamp)
    return made.answered(output, event_id, timestamp, has_failed)
