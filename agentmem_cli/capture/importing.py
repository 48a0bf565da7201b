"""Transcripts into session files. A cursor per transcript means that only its new part is read again."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from agentmem_cli.capture import sessions
from agentmem_cli.capture.cleaning import clean
from agentmem_cli.capture.formats import FORMATS, Format
from agentmem_cli.capture.messages import Conversation
from agentmem_cli.capture.records import Records
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

_SNIFFED_RECORDS = 200
_GUARD_BYTES = 512


class UnknownFormatError(AgentmemError):
    pass


@dataclass
class Imported:
    sessions: list[str] = field(default_factory=list)  # the paths that were made or grew
    messages: int = 0
    unchanged: int = 0
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, path: str, added: int) -> None:
        self.sessions += [path] if added else []
        self.messages += added
        self.unchanged += not added


def import_paths(actor: Actor, paths: Iterable[Path], progress: Callable[[int, int], None] | None = None) -> Imported:
    files = [file for path in paths for file in _files_at(path)]
    report = Imported()
    with actor.workspace.change(f"Import {len(files)} transcript{'s' * (len(files) != 1)}"):
        for done, file in enumerate(files, 1):
            try:
                import_transcript(actor, file, report)
            except UnknownFormatError as error:
                report.problems.append(str(error))
            except OSError as error:
                report.problems.append(f"{file}: {error.strerror}")
            if progress:
                progress(done, len(files))
    return report


def import_transcript(actor: Actor, file: Path, report: Imported) -> str:
    """Store what is new in one transcript. Gives the session's path, or "" if it has none."""
    key = digest(str(file.resolve()), actor.viewer.user, actor.viewer.named_agent)
    cursor_path = actor.workspace.cache / "cursors" / f"{key}.json"
    with actor.workspace.change(f"Import {file.name}") as change:
        cursor = _valid_cursor(read_state(cursor_path), file, actor.workspace.root)
        reader = _format_of(file, cursor.get("format"))
        records, state = Records(file, cursor.get("offset", 0)), cursor.get("state", {})
        conversation = Conversation(file.stem, reader.NAME)
        conversation.messages = list(filter(None, map(clean, reader.read(records, conversation, state))))
        path, added = _store(actor, conversation, only_new=bool(cursor))
        change.save()
        if path:
            size = (actor.workspace.root / path).stat().st_size
            position = {"offset": records.offset, "guard": _guard(file, records.offset), "path": path, "size": size}
            write_state(cursor_path, {"format": reader.NAME, "state": state, **position})
    report.count(path, added)
    report.skipped_lines += records.skipped + conversation.skipped
    return path


def capture(actor: Actor, conversation: Conversation, only_new: bool = False) -> tuple[str, int]:
    """Store messages that come from no file. Gives the session's path, and how many were new."""
    cleaned = list(filter(None, map(clean, conversation.messages)))
    return _store(actor, Conversation(conversation.id, conversation.client, conversation.cwd, cleaned), only_new)


def _store(actor: Actor, conversation: Conversation, only_new: bool) -> tuple[str, int]:
    folder = Path(conversation.cwd)
    project = actor.workspace.project_at(folder) if folder.is_absolute() and os.path.isdir(folder) else actor.project
    conversation.id = redact(conversation.id)
    with actor.workspace.change(f"Capture {conversation.id}") as change:
        return sessions.store(change, actor.viewer, conversation, {"project": project, "task": actor.task}, only_new)


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        return sorted(file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts))
    if not path.exists():
        raise AgentmemError(f"{path} does not exist")
    return [path]


def _format_of(file: Path, known: str | None) -> Format:
    for reader in FORMATS:
        if known == reader.NAME:
            return reader
    for record in islice(Records(file), _SNIFFED_RECORDS):
        for reader in FORMATS:
            if reader.recognises(record):
                return reader
    raise UnknownFormatError(
        f'{file}: not a transcript; the plain format is a {{"role", "content"}} object on each line'
    )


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
