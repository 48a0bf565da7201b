"""A Hermes conversation: a header, and messages in OpenAI's form, either in its `messages` or each on a line."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin
from agentmem_cli.clients.records import Record, is_failure, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call, call
from agentmem_cli.clients.tools import input_of
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

NAME = "hermes"

_ROLES = ("user", "assistant", "tool", "system", "developer", "session_meta")
_UNATTENDED = ("cron", "subagent", "curator", "webhook", "kanban")  # the sources whose prompts no person typed
_PRIVATE_CHATS = ("", "dm")
_JSON_CONTENT = "\0json:"
_SUMMARY = re.compile(r"\[CONTEXT COMPACTION|\[CONTEXT SUMMARY\]:|\[PRIOR CONTEXT — ")
_NOTICE = re.compile(
    r"\[(?:IMPORTANT:|SYSTEM:|System:|ASYNC DELEGATION|Continuing toward|Your active task list)|"
    r"You've reached the maximum number of tool-calling|You just executed tool calls|Continue from the compressed"
)
# What it puts before the person's words. A note that is never closed takes the whole message.
_PREAMBLE = re.compile(
    r"(?:\[(?:System note:|Note:|The user (?:sent|attached)|Replying to).*?(?:\][ \t]*\n\s*|\Z))+", re.S
)
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_SKILL = re.compile(r'\[IMPORTANT: The user has invoked the "([^"\n]+)"')
_SKILL_ARGUMENTS = re.compile(
    r"(?:.*alongside the skill invocation: |.*?\nUser instruction: )(.*?)(?:\n\n\[Runtime note:|\n\n\[Loaded as|\Z)",
    re.S,
)
_STEERING = re.compile(r"\s*\[OUT-OF-BAND USER MESSAGE[^\]]*\]\n(.*)\n\[/OUT-OF-BAND USER MESSAGE\]\s*", re.S)


def recognises(record: Record) -> bool:
    is_session = {"id", "source", "started_at"} <= record.keys() or {"session_id", "session_start"} <= record.keys()
    return record.get("role") == "session_meta" or (is_session and isinstance(record.get("messages"), list))


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
    rows: list[Record] = []
    inherited: list[Record] = []
    for record in records:
        if "role" in record and "messages" not in record:
            state["source"] = string(record.get("platform")) or state.get("source", "")
            rows.append(record)
        elif recognises(record) and not state.get("id"):
            state["id"], state["cwd"] = string(record.get("id") or record.get("session_id")), string(record.get("cwd"))
            state["title"], state["branch"] = redact(string(record.get("title"))), string(record.get("git_branch"))
            state["source"] = string(record.get("source") or record.get("platform"))
            state["is_shared"] = string(record.get("chat_type")) not in _PRIVATE_CHATS
            rows, inherited = mappings(record.get("messages")), mappings(record.get("inherited"))
        else:
            conversation.skipped += 1
    # Hermes numbers its rows anew whenever it rewrites a conversation, so an id is made of the message itself.
    counts = Counter(state.get("counts", {}))
    calls: dict[str, Call] = {}
    for row in _without_copies(rows, inherited):
        if row.get("role") not in _ROLES:
            conversation.skipped += 1
        is_undone = row.get("active") == 0 and not row.get("compacted")
        counts[key := _key(row)] += 1
        for message in _messages(row, calls, state):
            stamp = string(row.get("timestamp"))
            yield replace(message, id=f"{key}-{counts[key]}", timestamp=stamp, abandoned=is_undone)
    state["counts"] = dict(counts)


def _without_copies(rows: list[Record], inherited: list[Record]) -> Iterator[Record]:
    """A compaction stores its summary between copies of the first and of the last messages."""
    seen = set(map(_key, inherited))

    def is_old(row: Record) -> bool:
        was_seen = _key(row) in seen
        seen.add(_key(row))
        return was_seen or _is_summary(row)

    for old, group in groupby(rows, is_old):
        run = list(group)
        if not (old and any(map(_is_summary, run))):
            yield from run


def _key(row: Record) -> str:
    """The same for a row and for its copy, in which a tool's input and output may have been cut."""
    call_ids = [string(made.get("id")) for made in _calls_in(row)] or [string(row.get("tool_call_id")) or _text(row)]
    return digest(string(row.get("role")), *call_ids, length=8)


def _is_summary(row: Record) -> bool:
    return row.get("role") != "tool" and bool(_SUMMARY.match(_text(row)))


def _messages(row: Record, calls: dict[str, Call], state: dict[str, Any]) -> Iterator[Message]:
    role, text = row.get("role"), _text(row)
    if role == "assistant":
        calls.update((string(made.get("id")), _call(mapping(made.get("function")))) for made in _calls_in(row))
        yield Message("assistant", text)
    elif role == "tool":
        made = calls.get(string(row.get("tool_call_id"))) or Call(string(row.get("tool_name") or row.get("name")), "")
        yield from (_by_whom(message, state) for message in _result(made, text))
    elif role == "user":
        yield from (_by_whom(message, state) for message in _prompt(text))


def _by_whom(message: Message, state: dict[str, Any]) -> Message:
    """Hermes does not record who of a group wrote a message, so none of them counts as the user's."""
    if message.is_own_words and state.get("source") in _UNATTENDED:
        return replace(message, origin=Origin.NOTICE)
    if message.is_own_words and state.get("is_shared"):
        return replace(message, origin=Origin.OTHER_PERSON)
    return message


def _prompt(text: str) -> Iterator[Message]:
    if preamble := _PREAMBLE.match(text):
        yield Message("user", preamble[0], origin=Origin.PREAMBLE)
        text = text[preamble.end() :]
    if skill := _SKILL.match(text):
        if arguments := _SKILL_ARGUMENTS.match(text):
            yield Message("user", arguments[1], target=f"/{skill[1].lstrip('/')}", origin=Origin.ARGUMENTS)
    elif _NOTICE.match(text):
        yield Message("user", text, origin=Origin.NOTICE)
    else:
        yield Message("user", _ATTACHED.split(text)[0])  # the rest is the files that `@` named


def _result(made: Call, text: str) -> Iterator[Message]:
    """Most results are JSON. Only what follows that can be the person's: a file or a page could imitate the marker."""
    result: Record = {}
    rest = ""
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder().raw_decode(text)
        result, rest = mapping(value), text[end:]
    output = "\n".join(filter(None, (string(result.get(key)) for key in ("output", "error"))))
    failed = bool(result.get("error")) or is_failure(result.get("exit_code"))
    yield made.answered(output if "output" in result or failed else text, "", failed=failed)
    if made.tool == "clarify" and result.get("user_response"):
        yield Message(
            "user", string(result["user_response"]), target=string(result.get("question")), origin=Origin.ANSWER
        )
    if result and (steering := _STEERING.fullmatch(rest)):
        yield Message("user", steering[1], origin=Origin.QUEUED)


def _call(function: Record) -> Call:
    name, given = string(function.get("name")), input_of(function.get("arguments"))
    if name == "tool_call":  # how it calls a tool that it had to search for
        return call(string(given.get("name")), given.get("arguments"))
    return call(name, given)


def _calls_in(row: Record) -> list[Record]:
    calls = row.get("tool_calls")
    return mappings(_json(calls) if isinstance(calls, str) else calls)


def _text(row: Record) -> str:
    content = row.get("content")
    if isinstance(content, str) and content.startswith(_JSON_CONTENT):
        content = _json(content.removeprefix(_JSON_CONTENT))
    return text_of(content)


def _json(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
