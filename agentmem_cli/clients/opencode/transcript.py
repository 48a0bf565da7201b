"""What `opencode export` prints, and what its plugin hands to a hook: `{info, messages: [{info, parts}]}`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin, Role, Tool
from agentmem_cli.clients.records import Record, count, is_failure, mapping, mappings, string
from agentmem_cli.clients.tool_calls import call

NAME = "opencode"

_UNTITLED = ("New session - ", "Child session - ")


def recognises(record: Record) -> bool:
    return "id" in mapping(record.get("info")) and isinstance(record.get("messages"), list)


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
    for export in filter(recognises, records):
        session = export["info"]
        state["id"], state["cwd"] = string(session["id"]), string(session.get("directory"))
        title = string(session.get("title"))
        state["title"] = "" if title.startswith(_UNTITLED) else title
        conversation.is_whole = True
        began = count(mapping(session.get("time")).get("created"))
        # After `/undo` the messages stay until the next prompt, and the session names the first that was undone.
        undone_from, is_undone = mapping(session.get("revert")).get("messageID"), False
        for entry in mappings(export["messages"]):
            if undone_from and mapping(entry.get("info")).get("id") == undone_from:
                is_undone = True
            for message in _messages(entry, conversation, is_subagent=bool(session.get("parentID"))):
                # A fork starts with copies of its original's messages, and they are older than the fork.
                if message.role == "user" and 0 < count(message.timestamp) < began:
                    message = replace(message, origin=Origin.FORKED)
                yield replace(message, abandoned=is_undone)


def _messages(entry: Record, conversation: Conversation, is_subagent: bool) -> Iterator[Message]:
    about = mapping(entry.get("info"))
    if about.get("role") not in ("user", "assistant"):
        conversation.skipped += 1
        return
    if about.get("summary") is True:
        conversation.tokens = 0
        return
    conversation.tokens = count(mapping(about.get("tokens")).get("total")) or conversation.tokens
    role: Role = "user" if about.get("role") == "user" and not is_subagent else "assistant"
    timestamp = string(mapping(about.get("time")).get("created"))
    for part in mappings(entry.get("parts")):
        if part.get("type") == "tool":
            yield from _tool_result(part, timestamp, conversation)
        elif part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
            text = string(part.get("text"))
            yield Message(
                role, _as_typed(text) if role == "user" else text, string(part.get("id")), timestamp=timestamp
            )


def _as_typed(text: str) -> str:
    """`opencode run` puts its prompt in quotes, which would make it pass for someone else's words."""
    inner = text[1:-1]
    is_wrapped = text == f'"{inner}"' and " " in inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_wrapped else text


def _tool_result(part: Record, timestamp: str, conversation: Conversation) -> Iterator[Message]:
    progress = mapping(part.get("state"))
    made = call(string(part.get("tool")), mapping(progress.get("input")))
    if progress.get("status") in ("completed", "error"):
        failed = progress["status"] == "error" or is_failure(mapping(progress.get("metadata")).get("exit"))
        output = string(progress.get("output") or progress.get("error"))
        yield made.answered(output, string(part.get("id")), timestamp, failed)
    elif made.tool == Tool.SUBAGENT:
        conversation.subagents.append(made.target)
