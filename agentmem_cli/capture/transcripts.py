"""Transcripts into session files. A cursor per transcript means that only its new part is read again."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from agentmem_cli import clients
from agentmem_cli.capture import known_secrets, plain_format, sessions
from agentmem_cli.capture.cleanup import clean
from agentmem_cli.capture.known_secrets import KnownSecrets
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.clients.protocol import TranscriptFormat
from agentmem_cli.clients.records import Record, Records, document
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.limits import MIB
from agentmem_cli.workspace.redaction import collecting, redact
from agentmem_cli.workspace.text import decode_text, digest

FORMATS: list[TranscriptFormat] = [*(client.transcript_format() for client in clients.every()), plain_format]

_SNIFFED_RECORDS = 200
_GUARD_BYTES = 512
_TAIL_BYTES = MIB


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


def store_file(actor: Actor, file: Path) -> Stored:
    """Store what is new in one transcript."""
    key = digest(str(file.resolve()), actor.viewer.user, actor.viewer.named_agent)
    cursor_path = actor.workspace.cache / "cursors" / f"{key}.json"
    with actor.workspace.change(f"Import {file.name}") as change:
        cursor = _valid_cursor(read_state(cursor_path), file, actor.workspace.root)
        reader, records = _opened(file, cursor.get("format"), cursor.get("offset", 0))
        conversation, state = Conversation(file.stem, reader.NAME), cursor.get("state", {})
        messages, secrets = _cleaned(reader.read(records, conversation, state))
        conversation.id, conversation.cwd = state.get("id") or conversation.id, state.get("cwd", "")
        stored = Stored(_store(actor, conversation, messages, secrets, bool(cursor)), conversation)
        conversation.skipped += records.skipped if isinstance(records, Records) else 0
        change.save()
        if stored.path and isinstance(records, Records):
            size = (actor.workspace.root / stored.path).stat().st_size
            position = {"offset": records.offset, "guard": _guard(file, records.offset), "size": size}
            state = KnownSecrets(actor, conversation.id).redact_state(state)
            write_state(cursor_path, {"format": reader.NAME, "state": state, "path": stored.path, **position})
    return stored


def store_conversation(actor: Actor, conversation: Conversation, only_new: bool = False) -> Stored:
    """Store messages that come from no file."""
    messages, secrets = _cleaned(conversation.messages)
    conversation = replace(conversation, messages=[])
    return Stored(_store(actor, conversation, messages, secrets, only_new), conversation)


def conversation_in(reader: TranscriptFormat, records: Iterable[Record]) -> Conversation:
    conversation, state = Conversation("", reader.NAME), dict[str, Any]()
    conversation.messages = list(reader.read(records, conversation, state))
    conversation.id, conversation.cwd = state.get("id", ""), state.get("cwd", "")
    return conversation


def latest_usage(file: Path) -> Conversation:
    """A transcript's `tokens` and `window`, from as little of its end as holds them. Nothing is stored."""
    size, tail = file.stat().st_size, _TAIL_BYTES
    while True:
        conversation = conversation_in(*_opened(file, None, max(0, size - tail)))
        if conversation.tokens or tail >= size:
            return conversation
        tail *= 8


def _cleaned(messages: Iterable[Message]) -> tuple[list[Message], dict[str, str]]:
    """With the secrets that were found. All are read first, since the last may show a secret that the first holds."""
    with collecting() as secrets:
        return list(filter(None, map(clean, messages))), secrets


def _store(
    actor: Actor, conversation: Conversation, messages: list[Message], secrets: dict[str, str], only_new: bool
) -> dict[str, int]:
    folder = Path(conversation.cwd)
    project = actor.workspace.project_at(folder) if folder.is_absolute() and os.path.isdir(folder) else actor.project
    conversation.id, fields = redact(conversation.id), {"project": project, "task": actor.task}
    with actor.workspace.change(f"Capture {conversation.id}") as change:
        messages = known_secrets.remove(change, actor, conversation.id, messages, secrets)
        return sessions.store(change, actor.viewer, conversation, messages, fields, only_new)


def _opened(file: Path, known: str | None, offset: int) -> tuple[TranscriptFormat, Iterable[Record]]:
    reader = next((reader for reader in FORMATS if known == reader.NAME), None)
    # Lines of a pretty-printed document can be objects too, so a file that opens with a bare bracket is tried whole.
    with file.open("rb") as stream:
        first = decode_text(stream.read(64)).lstrip().partition("\n")[0].rstrip()
    if not reader and (first == "{" or first.startswith("[")) and (reader := _recognised(whole := document(file))):
        return reader, whole
    if reader := reader or _recognised(Records(file)):
        return reader, Records(file, offset)
    raise UnknownFormatError(
        f'{file}: not a transcript; the plain format is a {{"role", "content"}} object on each line'
    )


def _recognised(records: Iterable[Record]) -> TranscriptFormat | None:
    found = (reader for record in islice(records, _SNIFFED_RECORDS) for reader in FORMATS if reader.recognises(record))
    return next(found, None)


def _valid_cursor(cursor: dict[str, Any], file: Path, root: Path) -> dict[str, Any]:
    """A cursor holds only while the transcript has merely grown, and its session file is as we left it."""
    session = root / cursor.get("path", "")
    if cursor and session.is_file() and session.stat().st_size == cursor["size"]:
        return cursor if _guard(file, cursor["offset"]) == cursor["guard"] else {}
    return {}


def _guard(file: Path, offset: int) -> str:
    with file.open("rb") as stream:
        head = stream.read(min(offset, _GUARD_BYTES))
        stream.seek(max(0, offset - _GUARD_BYTES))
        return digest(head.hex(), stream.read(min(offset, _GUARD_BYTES)).hex())
