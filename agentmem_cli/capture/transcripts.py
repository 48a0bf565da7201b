"""Transcripts into session files. A cursor per transcript means that only its new part is read again."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from agentmem_cli import clients
from agentmem_cli.capture import known_secrets, plain_format, session_details, session_ids, sessions
from agentmem_cli.capture.known_messages import EARLY_ID, identity
from agentmem_cli.capture.known_secrets import KnownSecrets
from agentmem_cli.capture.timeline import Timeline
from agentmem_cli.clients.messages import Conversation, Message, Rewind
from agentmem_cli.clients.protocol import TranscriptFormat
from agentmem_cli.clients.records import Record, Records, document, json_encoding, open_bytes
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.limits import MIB
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import decode_text, digest

# Raise it when the readers learn to find more, so that each transcript is read again from its start.
_CURSOR_VERSION = 3
_SNIFFED_RECORDS = 200
_BEGINNING_RECORDS = 500
_GUARD_BYTES = 512
_TAIL_BYTES = MIB
_COMPRESSED = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ")  # gzip, zip and xz


class UnknownFormatError(AgentmemError):
    pass


@dataclass(frozen=True)
class Stored:
    added: dict[str, int]  # messages, by file
    conversation: Conversation  # without its messages

    @property
    def path(self) -> str:
        """The session's last file; "" if it has no messages, or was forgotten."""
        return next(reversed(self.added), "")


def store_file(actor: Actor, file: Path, last_reply: str = "") -> Stored:
    """Store what is new in one transcript. `last_reply` is the agent's last message, which may not be in it yet."""
    key = digest(str(file.resolve()), actor.viewer.user, actor.viewer.named_agent)
    cursor_path = actor.workspace.cache / "cursors" / f"{key}.json"
    with actor.workspace.change(f"Import {file.name}") as change:
        cursor = _valid_cursor(read_state(cursor_path), file, actor.workspace.root)
        reader, records = _opened(file, cursor.get("format"), cursor.get("offset", 0))
        conversation, state = Conversation(file.stem, reader.NAME, file=str(file.resolve())), cursor.get("state", {})
        timeline = Timeline(_ending_in(last_reply, reader.read(records, conversation, state), state))
        if cursor and timeline.reaches_further_back:
            cursor_path.unlink()
            return store_file(actor, file, last_reply)
        _describe(conversation, state)
        is_client_format = reader is not plain_format
        stored = _store(
            actor, conversation, timeline, bool(cursor), is_client_format, has_own_id=is_client_format or bool(cursor)
        )
        change.save()
        if isinstance(records, Records):
            conversation.skipped += records.skipped
        if stored.path and isinstance(records, Records):
            size = (actor.workspace.root / stored.path).stat().st_size
            position = {"offset": records.offset, "guard": _guard(file, records.offset), "size": size}
            about = {"version": _CURSOR_VERSION, "format": reader.NAME, "path": stored.path}
            state = KnownSecrets(actor, conversation.id).redact_state({"id": conversation.id} | state)
            write_state(cursor_path, {**about, **position, "state": state})
    return stored


def store_conversation(
    actor: Actor, conversation: Conversation, only_new: bool = False, has_own_id: bool = True
) -> Stored:
    """Store messages that are read already. If its id is only a name, `session_ids` tells it from its namesakes."""
    timeline = Timeline(conversation.messages)
    return _store(actor, replace(conversation, messages=[]), timeline, only_new, conversation.is_whole, has_own_id)


def conversation_in(reader: TranscriptFormat, records: Iterable[Record]) -> Conversation:
    conversation, state = Conversation("", reader.NAME), dict[str, Any]()
    messages = conversation.messages
    for event in reader.read(records, conversation, state):
        if isinstance(event, Message):
            messages.append(event)
        elif event.to:
            start = next((place for place, message in enumerate(messages) if message.id == event.to), len(messages))
            messages[start:] = [replace(message, abandoned=True) for message in messages[start:]]
    _describe(conversation, state)
    return conversation


def beginning_of(file: Path) -> Conversation:
    """Enough of a transcript to tell what it is about. Nothing is stored."""
    reader, records = _opened(file, None, 0)
    return conversation_in(reader, islice(records, _BEGINNING_RECORDS))


def conversation_id(file: Path) -> str:
    """The id that a transcript is stored under, or "" if it has no text to keep. Only its start is read."""
    reader, records = _opened(file, None, 0)
    conversation, state = Conversation(file.stem, reader.NAME), dict[str, Any]()
    for event in reader.read(records, conversation, state):
        if Timeline([event]).messages:
            _describe(conversation, state)
            return redact(conversation.id)
    return ""


def latest_usage(file: Path) -> Conversation:
    """A transcript's `tokens` and `window`, from as little of its end as holds them. Nothing is stored."""
    size, tail = file.stat().st_size, _TAIL_BYTES
    while True:
        conversation = conversation_in(*_opened(file, None, max(0, size - tail)))
        if conversation.tokens or tail >= size:
            return conversation
        tail *= 8


def _ending_in(reply: str, events: Iterable[Message | Rewind], state: dict[str, Any]) -> Iterator[Message | Rewind]:
    """Claude Code may run its stop hook before it has written the reply, and no later hook may come."""
    reply = reply.strip()
    for event in events:
        if isinstance(event, Message):
            last = event.text.strip() if event.role == "assistant" else ""
            state["ending"] = [len(last), digest(last)]
        yield event
    # A reply of several blocks is written as several messages, so it need only end as the transcript does.
    length, ending = state.get("ending", [0, ""])
    if reply and not (length and digest(reply[-length:]) == ending):
        state["ending"] = [len(reply), digest(reply)]
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        yield Message("assistant", reply, EARLY_ID + digest(reply, now, length=8), timestamp=now)


def _describe(conversation: Conversation, state: dict[str, Any]) -> None:
    conversation.id, conversation.cwd = state.get("id") or conversation.id, state.get("cwd", "")
    conversation.title, conversation.branch = state.get("title", ""), state.get("branch", "")
    conversation.branches = state.get("branches", [])


def _store(
    actor: Actor, conversation: Conversation, timeline: Timeline, only_new: bool, has_unique_ids: bool, has_own_id: bool
) -> Stored:
    folder = Path(conversation.cwd)
    project = actor.workspace.project_at(folder) if folder.is_absolute() and os.path.isdir(folder) else actor.project
    conversation.id = redact(conversation.id)
    with actor.workspace.change(f"Capture {conversation.id}") as change:
        if not has_own_id:
            conversation.id = session_ids.choose(change, actor.viewer, conversation, timeline.messages)
        messages = known_secrets.remove(change, actor, conversation.id, timeline.messages, timeline.secrets)
        conversation.title = conversation.title and KnownSecrets(actor, conversation.id).redact(conversation.title)
        files = sessions.files_of(change, actor.viewer, conversation.id)
        _mark_rewound(change, files, messages, conversation.is_whole)
        details = session_details.of(conversation, messages)
        if not has_own_id:
            details[session_ids.FIELD] = redact(conversation.file)
        fields = {"project": project, "task": actor.task, **details}
        added = sessions.store(change, actor.viewer, conversation, messages, fields, only_new, has_unique_ids)
        for path in added:
            session_details.update(change, path, details)
    return Stored(added, conversation)


def _mark_rewound(change: Change, files: list[str], messages: list[Message], is_whole: bool) -> None:
    """A hook may have stored these turns before the person took them back."""
    if not messages or not (is_whole or any(message.abandoned for message in messages)):
        return
    standing = {message.id or identity(message) for message in messages if not message.abandoned}
    abandoned = {message.id or identity(message) for message in messages} - standing

    def is_rewound(stored: Message) -> bool:
        # An export that is older than the session lacks its last messages too, and those were not rewound.
        is_deleted = is_whole and stored.id not in standing and stored.timestamp < messages[-1].timestamp
        return is_deleted or (stored.id or identity(stored)) in abandoned

    marked = [path for path in files if sessions.mark_abandoned(change, path, is_rewound)]
    if marked:
        session_details.drop_rewound_files(change, files)


def _opened(file: Path, known: str | None, offset: int) -> tuple[TranscriptFormat, Iterable[Record]]:
    reader = next((reader for reader in _formats() if known == reader.NAME), None) if known else None
    if not reader and _may_be_document(file):
        records = document(file)
        reader = _recognised(records)
        if reader:
            return reader, records
    reader = reader or _recognised(Records(file))
    if not reader:
        raise UnknownFormatError(f"{file}: {_why_unreadable(file)}")
    return reader, Records(file, offset, by_hand=reader is plain_format)


def _may_be_document(file: Path) -> bool:
    """Lines of a pretty-printed document can be objects too, so a file that opens with a bracket is tried whole."""
    with file.open("rb") as stream:
        head = stream.read(64)
    first_line = json_encoding(head).read(head).lstrip().partition("\n")[0].rstrip()
    return first_line == "{" or first_line.startswith("[")


def _why_unreadable(file: Path) -> str:
    with open_bytes(file) as stream:
        head = stream.read(_TAIL_BYTES)
    text = decode_text(head).strip()
    if not text:
        return "it is empty"
    if head.startswith(_COMPRESSED):
        return "it is compressed: unpack it first"
    if "\0" in text:
        return "it is not text"
    if text.startswith(("{", "[")):
        try:
            json.JSONDecoder(strict=False).raw_decode(text)
        except json.JSONDecodeError as error:
            if len(head) < _TAIL_BYTES:
                return f"its JSON is broken or cut off at line {error.lineno}: {error.msg.removesuffix(' at')}"
        except RecursionError:
            return "its JSON is nested too deeply"
    return 'not a transcript; the plain format is a {"role", "content"} object on each line'


def _recognised(records: Iterable[Record]) -> TranscriptFormat | None:
    sniffed = islice(records, _SNIFFED_RECORDS)
    return next((reader for record in sniffed for reader in _formats() if reader.recognises(record)), None)


def _formats() -> Iterator[TranscriptFormat]:
    """Each is loaded when it is reached, so that a hook seldom pays for them all."""
    for name in clients.NAMES:
        yield clients.named(name).transcript_format()
    yield plain_format


def _valid_cursor(cursor: dict[str, Any], file: Path, root: Path) -> dict[str, Any]:
    """A cursor holds only while the transcript has merely grown, and its session file is as we left it."""
    session = root / cursor.get("path", "")
    if cursor.get("version") == _CURSOR_VERSION and session.is_file() and session.stat().st_size == cursor["size"]:
        return cursor if _guard(file, cursor["offset"]) == cursor["guard"] else {}
    return {}


def _guard(file: Path, offset: int) -> str:
    with open_bytes(file) as stream:
        head = stream.read(min(offset, _GUARD_BYTES))
        stream.seek(max(0, offset - _GUARD_BYTES))
        return digest(head.hex(), stream.read(min(offset, _GUARD_BYTES)).hex())
