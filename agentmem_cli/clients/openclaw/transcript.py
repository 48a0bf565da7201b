"""An OpenClaw conversation: a `session` header, and then events that each name the one before."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin, Rewind
from agentmem_cli.clients.records import Record, count, is_failure, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call, call
from agentmem_cli.workspace.redaction import redact

NAME = "openclaw"

_ROLES = ("user", "assistant", "toolResult")
_HARNESS_ROLES = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")
_UNATTENDED = re.compile(r"(?:^|:)(?:cron|hook|subagent):")  # in the key of a session whose prompts no person typed
_SHARED = re.compile(r":(?:group|channel|room):")
_HEARTBEAT = re.compile(r"\[OpenClaw heartbeat poll\]")
_NOTICE = re.compile(
    r"\[cron:|\[Subagent (?:Context|Task)\]|\[Inter-session message\]|\[System Message\]|"
    r"A new session was started via /new|A scheduled reminder has been triggered"
)
_GROUP_SIGN = re.compile(r'^ *"(?:is_group_chat": true|group_subject":)', re.M)
# What it puts around the words of a message that came through a chat.
_ENVELOPE = re.compile(
    r"^[^\n]{0,120}(?:\(untrusted[^\n)]{0,60}\):|⟦openclaw:ctx⟧)\n```json\n(?:(?!```$).*+\n)*+```$|"
    r"^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata.*)$(?s:.*)|"
    r"^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>$(?s:.*?)(?:^<<<END_OPENCLAW_INTERNAL_CONTEXT>>>$|\Z)|"
    r"^System(?: \(untrusted\))?: \[\d{4}-.*|^\[message_id: [^\]\n]*\]$|^\[media attached[^\n]*\]$",
    re.M,
)
_STAMP = re.compile(r"\[[^\]\n]{0,120}?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}\] *")


def recognises(record: Record) -> bool:
    return record.get("type") == "session" and {"id", "cwd", "timestamp"} <= record.keys()


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    for record in records:
        kind = record.get("type")
        if kind == "session":
            state["id"], state["cwd"] = string(record.get("id")), string(record.get("cwd"))
            state["key"] = string(record.get("sessionKey"))
        elif kind == "session_info":
            state["title"] = redact(string(record.get("name")))
        elif kind in ("compaction", "reset"):
            state["tokens"] = 0
        elif kind == "message" and mapping(record.get("message")).get("role") not in (*_ROLES, *_HARNESS_ROLES):
            conversation.skipped += 1
        elif kind == "message":
            yield from _rewind(record, state)
            message = _message(mapping(record.get("message")), state)
            if message:
                yield replace(message, id=string(record.get("id")), timestamp=string(record.get("timestamp")))
    conversation.tokens = state.get("tokens", 0)


def without_envelope(text: str) -> str:
    text = _ENVELOPE.sub("", text).strip()
    stamp = _STAMP.match(text)
    return text[stamp.end() :] if stamp else text


def _rewind(record: Record, state: dict[str, Any]) -> Iterator[Rewind]:
    """A prompt that follows the same event as an earlier prompt takes its place."""
    parent, name = string(record.get("parentId")), string(record.get("id"))
    if parent and mapping(record.get("message")).get("role") == "user":
        prompts = state.setdefault("prompts", {})
        if prompts.get(parent, name) != name:
            yield Rewind(to=prompts[parent])
        prompts[parent] = name


def _message(given: Record, state: dict[str, Any]) -> Message | None:
    role, text, calls = given.get("role"), text_of(given.get("content")), state.setdefault("calls", {})
    if role == "user":
        words = without_envelope(text)
        return None if _HEARTBEAT.match(words) else Message("user", words, origin=_origin(given, words, state))
    if role == "toolResult":
        made = Call(*calls.pop(string(given.get("toolCallId")), (string(given.get("toolName")), "")))
        failed = bool(given.get("isError")) or is_failure(mapping(given.get("details")).get("exitCode"))
        return made.answered(text, "", failed=failed)
    if role != "assistant" or given.get("model") == "delivery-mirror":  # that is its copy of a reply that it sent
        return None
    state["tokens"] = count(mapping(given.get("usage")).get("totalTokens")) or state.get("tokens", 0)
    for block in mappings(given.get("content")):
        if block.get("type") == "toolCall":
            made = _call(string(block.get("name")), block.get("arguments"))
            calls[string(block.get("id"))] = [redact(part) for part in made]  # redacted, because state is saved
    return Message("assistant", text)


def _origin(given: Record, words: str, state: dict[str, Any]) -> Origin:
    """Older releases do not say whether the owner wrote a message. In a group it then counts as another's."""
    source, key = mapping(given.get("provenance")).get("kind", "external_user"), state.get("key", "")
    if source != "external_user" or _UNATTENDED.search(key) or _NOTICE.match(words):
        return Origin.NOTICE
    is_shared = _SHARED.search(key) or _GROUP_SIGN.search(text_of(given.get("content")))
    is_owner = mapping(given.get("__openclaw")).get("senderIsOwner", not is_shared)
    return Origin.TYPED if is_owner else Origin.OTHER_PERSON


def _call(name: str, arguments: object) -> Call:
    if name == "tool_call":  # how it calls a tool that it had to search for
        return call(string(mapping(arguments).get("id")), mapping(arguments).get("args"))
    return call(name, arguments)
