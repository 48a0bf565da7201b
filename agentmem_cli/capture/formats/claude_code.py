"""Claude Code's transcripts. Most of their lines are the harness's own, and a tool's result comes as a `user` line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from agentmem_cli.capture.cleaning import LONGEST_TARGET, shortened
from agentmem_cli.capture.messages import Conversation, Message, Role, Tool
from agentmem_cli.capture.records import Record, mapping, string, text_of
from agentmem_cli.workspace.redaction import redact

NAME = "claude-code"

# The tool's name, what it does, and the input that says to what.
_TOOLS = {
    "Bash": (Tool.RUN, "command"),
    "Read": (Tool.READ, "file_path"),
    "Edit": (Tool.EDIT, "file_path"),
    "MultiEdit": (Tool.EDIT, "file_path"),
    "Write": (Tool.EDIT, "file_path"),
    "NotebookEdit": (Tool.EDIT, "notebook_path"),
    "Grep": (Tool.SEARCH, "pattern"),
    "Glob": (Tool.SEARCH, "pattern"),
    "WebFetch": (Tool.FETCH, "url"),
    "WebSearch": (Tool.FETCH, "query"),
    "Task": (Tool.SUBAGENT, "description"),
    "Agent": (Tool.SUBAGENT, "description"),
    "TodoWrite": (Tool.PLAN, ""),
}
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "repeatsCompactSummary")


def recognises(record: Record) -> bool:
    return "sessionId" in record and record.get("type") in ("user", "assistant") and "message" in record


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
    calls = state.setdefault("calls", {})  # those whose result has not come yet
    for record in filter(recognises, records):
        if "id" not in state:
            subagent = string(record.get("agentId")) if record.get("isSidechain") else ""
            state["id"] = "-".join(filter(None, (string(record["sessionId"]), subagent))) or conversation.id
            state["cwd"] = string(record.get("cwd"))
        if not any(record.get(flag) for flag in _NOT_SAID):
            yield from _messages(record, calls)
    conversation.id, conversation.cwd = state.get("id", conversation.id), state.get("cwd", "")


def _messages(record: Record, calls: dict[str, list[str]]) -> Iterator[Message]:
    content, timestamp = mapping(record["message"]).get("content"), string(record.get("timestamp"))
    if text := text_of(content):
        # In a subagent's transcript the `user` is the parent agent, not a person.
        role: Role = "assistant" if record.get("isSidechain") else record["type"]
        yield Message(role, text, string(record.get("uuid")), timestamp=timestamp)
    for block in map(mapping, content if isinstance(content, list) else []):
        if block.get("type") == "tool_use":
            calls[string(block.get("id"))] = _call(string(block.get("name")), mapping(block.get("input")))
        elif block.get("type") == "tool_result" and (call_id := string(block.get("tool_use_id"))) in calls:
            name, target, gist = calls.pop(call_id)
            failed = bool(block.get("is_error"))
            output = text_of(block.get("content")) if failed or name not in (Tool.EDIT, Tool.PLAN) else gist
            yield Message("tool", output, call_id, name, timestamp, target, failed)


def _call(name: str, given: Record) -> list[str]:
    """The tool, its target, and what to keep in place of a result that only says "done". Redacted: state is saved."""
    tool, key = _TOOLS.get(name, (name, None))
    target = json.dumps(given, ensure_ascii=False) if key is None else string(given.get(key))
    todos = map(mapping, given["todos"] if isinstance(given.get("todos"), list) else [])
    checklist = (f"- [{'x' if todo.get('status') == 'completed' else ' '}] {todo.get('content')}" for todo in todos)
    gist = string(given.get("new_string")) or "\n".join(checklist)
    return [str(tool), redact(target), shortened(redact(gist), LONGEST_TARGET)]
