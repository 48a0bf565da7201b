"""CodeBuddy's transcripts: a line for each message, call and result, with the harness's notes in `providerData`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin, Rewind, Tool
from agentmem_cli.clients.records import Record, Records, count, is_failure, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call, checklist, redacted_call
from agentmem_cli.clients.tools import input_of
from agentmem_cli.workspace.redaction import redact

NAME = "codebuddy"

_NOT_SAID = ("isMeta", "isCompactInternal", "isSummary")
_COMMAND_OUTPUT = r"(?s)\nStdout: (.*)\nStderr: (.*)\nExit Code: (\S*)"


def recognises(record: Record) -> bool:
    return record.get("type") == "message" and "role" in record and "content" in record and "cwd" in record


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    calls = state.setdefault("calls", {})  # those whose result has not come yet
    is_subagent = isinstance(records, Records) and Path(records.path).parent.name == "subagents"
    for record in records:
        kind, notes = record.get("type"), mapping(record.get("providerData"))
        _note(record, state)
        if notes.get("agent") == "compact" and record.get("role") != "user":
            continue  # a summary
        if kind == "message" and record.get("role") not in ("user", "assistant", "system"):
            conversation.skipped += 1
        elif kind == "message" and not any(notes.get(flag) for flag in _NOT_SAID):
            yield _message(record, is_subagent)
        elif kind == "function_call":
            calls[string(record.get("callId"))] = list(_call(record))
        elif kind == "function_call_result" and string(record.get("callId")) in calls:
            yield _result(Call(*calls.pop(string(record["callId"]))), record)
        elif kind == "resend-fork-notice" and record.get("editedUserItemId"):
            yield Rewind(to=string(record["editedUserItemId"]))
    conversation.tokens = state.get("tokens", 0)
    conversation.subagents = [target for tool, target, _ in calls.values() if tool == Tool.SUBAGENT]


def _note(record: Record, state: dict[str, Any]) -> None:
    if recognises(record):
        state.setdefault("id", string(record.get("sessionId")))
        state.setdefault("cwd", string(record["cwd"]))
    usage = mapping(mapping(record.get("message")).get("usage"))
    state["tokens"] = count(usage.get("total_tokens")) or state.get("tokens", 0)
    # The name that the person gave the conversation wins over the one that the client made up.
    if record.get("customTitle"):
        state["title"] = redact(string(record["customTitle"]))
    elif record.get("aiTitle"):
        state.setdefault("title", redact(string(record["aiTitle"])))


def _message(record: Record, is_subagent: bool) -> Message:
    text, timestamp = text_of(record.get("content")), string(record.get("timestamp"))
    # In a subagent's transcript the `user` is the parent agent, not a person.
    if record.get("role") != "user" or is_subagent:
        reply_id = mapping(record.get("providerData")).get("messageId") or record.get("id")
        return Message("assistant", text, string(reply_id), timestamp=timestamp)
    # Where it has expanded a prompt, as that of a slash command, it notes what was typed.
    notes = [mapping(block.get("providerData")) for block in mappings(record.get("content"))]
    typed = text_of([note.get("content") for note in notes])
    if not typed.startswith("/"):
        return Message("user", typed or text, string(record.get("id")), timestamp=timestamp)
    command, _, arguments = typed.partition(" ")
    return Message("user", arguments, string(record.get("id")), "", timestamp, command, origin=Origin.ARGUMENTS)


def _call(record: Record) -> Call:
    name, given = string(record.get("name")), input_of(record.get("arguments"))
    if name == "DeferExecuteTool":  # how it calls the tools of MCP servers
        return redacted_call(string(given.get("toolName")), given.get("params"))
    return redacted_call(name, given)


def _result(made: Call, record: Record) -> Message:
    output = record.get("output")
    text = text_of([output] if isinstance(output, dict) else output)
    result = mapping(mapping(record.get("providerData")).get("toolResult"))
    details = mapping(result.get("rawResponse"))
    failed = bool(record.get("status") != "completed" or details.get("is_error") or result.get("error"))
    if made.tool == Tool.PLAN and details.get("todos"):
        made = made._replace(gist=checklist(mappings(details["todos"])))
    if made.tool == Tool.RUN:
        parts = re.search(_COMMAND_OUTPUT, text)
        if parts:
            text = "\n".join(part for part in parts.group(1, 2) if part != "(empty)")
        failed = failed or not parts or is_failure(parts[3])  # without an exit code, it did not run to its end
    return made.answered(text, string(record.get("callId")), string(record.get("timestamp")), failed)
