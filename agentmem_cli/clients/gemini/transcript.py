"""Gemini CLI's chats: a log of changes, in which a message is written again each time its tool calls move on."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agentmem_cli.clients.gemini import AFTER_SUMMARY, project_root
from agentmem_cli.clients.messages import Conversation, Message, Rewind, Role, Tool
from agentmem_cli.clients.records import Record, Records, count, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import call
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

NAME = "gemini"
WINDOW = 1_048_576

_NOTICES = ("info", "warning", "error")
_FINISHED = ("success", "error", "cancelled")
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]", re.M)
_WRAPPING = re.compile(r"</?untrusted_context>\n?|^Output: |^Process Group PGID: .*\n?", re.M)


def recognises(record: Record) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    if "cwd" not in state and isinstance(records, Records):
        state["cwd"] = project_root(Path(records.path).parent.parent)
    asked: list[Message] = []  # held back until the next message shows that it is not a summary
    for record in _entries(records, conversation, state):
        text, timestamp = text_of(record.get("content")), string(record.get("timestamp"))
        if record.get("type") == "gemini" and text == AFTER_SUMMARY:
            asked, state["tokens"] = [], 0
            continue
        yield from asked
        asked = []
        if "$rewindTo" in record:
            yield Rewind(to=string(record["$rewindTo"]))
        elif record["type"] == "user":
            role: Role = "assistant" if state.get("is_subagent") else "user"
            text = text_of(record.get("displayContent")) or text  # without the files that an `@path` pulled in
            asked = [Message(role, text, string(record.get("id")), timestamp=timestamp)]
        else:
            state["tokens"] = count(mapping(record.get("tokens")).get("total")) or state.get("tokens", 0)
            yield Message("assistant", text, string(record.get("id")), timestamp=timestamp)
            yield from _tool_results(record, state)
    yield from asked
    conversation.subagents = state.get("subagents", [])
    conversation.tokens, conversation.window = state.get("tokens", 0), WINDOW


def _entries(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Record]:
    """The messages and the rewinds. What a compression removed still happened, so patches are passed over."""
    for record in records:
        summary = string(mapping(record.get("$set")).get("summary") or record.get("summary"))
        state["title"] = redact(summary) or state.get("title", "")
        if recognises(record):
            state["id"], state["is_subagent"] = string(record["sessionId"]), record.get("kind") == "subagent"
        # Older versions kept the whole chat in one object.
        for entry in mappings(record.get("messages")) or [record]:
            if entry.get("type") in ("user", "gemini") or "$rewindTo" in entry:
                yield entry
            elif "content" in entry and entry.get("type") not in _NOTICES:
                conversation.skipped += 1


def _tool_results(record: Record, state: dict[str, Any]) -> Iterator[Message]:
    state["subagents"] = []
    for used in mappings(record.get("toolCalls")):
        made = call(string(used.get("name")), mapping(used.get("args")))
        if used.get("status") in _FINISHED:
            replies = [
                mapping(mapping(part.get("functionResponse")).get("response")) for part in mappings(used.get("result"))
            ]
            output = _WRAPPING.sub("", text_of([reply.get("output") or reply.get("error") for reply in replies]))
            failed = used["status"] != "success" or (made.tool == Tool.RUN and bool(_EXIT_CODE.search(output)))
            yield made.answered(output, string(used.get("id")), string(used.get("timestamp")), failed)
        elif made.tool == Tool.SUBAGENT:
            state["subagents"].append(one_line(redact(made.target), 200))
