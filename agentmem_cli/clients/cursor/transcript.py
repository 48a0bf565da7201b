"""Cursor's transcripts. They have no ids and no results of tools, and the only time is the one in each prompt."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin, Rewind, Role
from agentmem_cli.clients.records import Record, Records, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import call

NAME = "cursor"

_TIME = r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
_HIDDEN_THOUGHTS = "[REDACTED]"
# Prompts that Cursor sends by itself, or for a button.
_OWN_PROMPTS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "Execute the selected diff-tab",
)
_APPROVED_PLAN = "Implement the plan as specified, it is attached"


def recognises(record: Record) -> bool:
    has_blocks = isinstance(mapping(record.get("message")).get("content"), list)
    return has_blocks and record.get("role") in ("user", "assistant") and "type" not in record


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    # In a subagent's transcript the `user` is the parent agent, not a person.
    is_subagent = isinstance(records, Records) and Path(records.path).parent.name == "subagents"
    asker: Role = "assistant" if is_subagent else "user"
    for record in records:
        if not recognises(record):
            if "type" not in record:  # Cursor's own notes, such as the end of a turn, have a type.
                conversation.skipped += 1
            continue
        content = record["message"]["content"]
        text = text_of(content)
        if record["role"] == "user":
            state["time"] = _time_in(text) or state.get("time", "")
            words, origin = _prompt_in(text)
            yield Message(asker, words, timestamp=state["time"], origin=origin)
            continue
        time = state.get("time", "")
        yield Message("assistant", text.strip().removesuffix(_HIDDEN_THOUGHTS), timestamp=time)
        for block in mappings(content):
            if block.get("type") == "tool_use":
                yield call(string(block.get("name")), block.get("input")).without_result("", time)


def _prompt_in(text: str) -> tuple[str, Origin]:
    """What was typed comes last, in tags, after any files, rules and notices that Cursor has attached."""
    _, tag, rest = f"\n{text}".rpartition("\n<user_query>")
    if not tag:
        return ("", Origin.PREAMBLE) if text.lstrip().startswith("<") else (text, Origin.TYPED)
    words = rest.rsplit("</user_query>", 1)[0].strip()
    if words.startswith(_OWN_PROMPTS):
        return words, Origin.NOTICE
    return words, Origin.PLAN if _APPROVED_PLAN in words else Origin.TYPED


def _time_in(prompt: str) -> str:
    """From `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`."""
    found = re.search(_TIME, prompt)
    if not found:
        return ""
    *parts, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        zone = timezone(-offset if sign == "-" else offset)
        return datetime.strptime(" ".join(parts), "%b %d, %Y, %I:%M %p").replace(tzinfo=zone).isoformat()
    except ValueError:
        return ""
