"""`agentmem import`: files and folders of transcripts and of other tools' memory."""

import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentmem_cli.capture import chats, includes, notes, project_documents, sessions, transcripts
from agentmem_cli.capture.chats import aider, specstory
from agentmem_cli.capture.chats.files import Chat, ChatFile, UnreadableError, members
from agentmem_cli.clients.messages import Conversation
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import ledger, projects, walking
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import counted

_HIDDEN_FOLDERS = (".cursor", ".clinerules", ".claude", ".github", ".specstory")  # that hold rules or chats
# zipfile has no one class for these. RuntimeError is a member that needs a password, or an unknown compression.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


@dataclass
class Imported:
    sessions: list[str] = field(default_factory=list)  # the paths that were made or grew
    notes: list[str] = field(default_factory=list)  # the paths that were made or brought up to date
    messages: int = 0
    unchanged: int = 0
    passed_over: list[str] = field(default_factory=list)  # markdown in a folder that is no agent's memory
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # files that were not tried, by the reason
    conversations_left_out: dict[str, list[str]] = field(default_factory=dict)  # their ids, by the reason

    def count(self, stored: transcripts.Stored) -> None:
        self.sessions += [path for path, added in stored.added.items() if added and path not in self.sessions]
        self.messages += sum(stored.added.values())
        if not any(stored.added.values()) and stored.path not in self.sessions:
            self.unchanged += 1
        self.skipped_lines += stored.conversation.skipped

    def leave_out(self, conversation: Conversation, reason: str) -> None:
        self.conversations_left_out.setdefault(reason, []).append(redact(conversation.id))


def import_paths(actor: Actor, paths: Iterable[Path], progress: Progress | None = None) -> Imported:
    report = Imported()
    files = [file for path in paths for file in _files_at(path, report)]
    included = _included_by(files, report)
    files += included
    with actor.workspace.change(f"Import {counted(len(files), 'file')}"):
        for done, file in enumerate(files, 1):
            try:
                _import_file(actor, file, report, file in included)
            except (transcripts.UnknownFormatError, notes.NotImportedError, UnreadableError) as error:
                report.problems.append(str(error))
            except OSError as error:
                report.problems.append(f"{file}: {error.strerror}")
            if progress:
                progress(done, len(files))
    return report


def capture(actor: Actor, conversation: Conversation, only_new: bool = False) -> tuple[str, int]:
    """Store messages that come from no file. Gives the session's path, and how many were new."""
    stored = transcripts.store_conversation(actor, conversation, only_new)
    return stored.path, sum(stored.added.values())


def _included_by(files: list[Path], report: Imported) -> list[Path]:
    """The further files that instruction files pull in with `@`."""
    known = {file.resolve() for file in files}
    found = []
    for file in files:
        if project_documents.is_instruction(file.absolute().as_posix()):
            folder = file.resolve().parent
            included = includes.follow([file], projects.checkout_of(folder) or folder)
            found += [other for other in included.files if other not in known]
            known.update(included.files)
            for other, reason in included.left_out.items():
                report.left_out.setdefault(reason, []).append(str(other))
    report.passed_over = [path for path in report.passed_over if Path(path).resolve() not in known]
    return found


def _import_file(actor: Actor, file: Path, report: Imported, is_included: bool) -> None:
    if _is_zip(file):
        _import_zip(actor, file, report)
        return
    if _import_chats(actor, ChatFile(file), report):
        return
    try:
        _count(actor, transcripts.store_file(actor, file), report)
    except transcripts.UnknownFormatError:
        if not notes.is_text(file) and not is_included:
            raise
        path = notes.store(actor, file)
        if path:
            report.notes.append(path)
        else:
            report.unchanged += 1


def _import_zip(actor: Actor, file: Path, report: Imported) -> None:
    others, has_chats = [], False
    try:
        with zipfile.ZipFile(file) as archive:
            for member in members(archive, file):
                if _import_chats(actor, member, report):
                    has_chats = True
                else:
                    others.append(str(member.path))
    except _ZIP_ERRORS:
        raise UnreadableError(f"{file}: this zip is damaged, cut off or locked with a password") from None
    if not has_chats:
        raise UnreadableError(f"{file}: this zip holds no readable export of chats; unpack it to import its files")
    if others:
        report.left_out.setdefault("in a zip, and no export of chats", []).extend(others)


def _is_zip(file: Path) -> bool:
    """By its start, so that a download that was cut off is called that."""
    with file.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def _import_chats(actor: Actor, file: ChatFile, report: Imported) -> bool:
    """False if it is no file of chats. Those that come before a break in it are kept."""
    reader = chats.format_of(file)
    if reader is None:
        return False
    try:
        for chat in reader.read(file):
            _import_chat(actor, replace(chat, file=str(file.path.resolve())), report)
    except UnreadableError as error:
        report.problems.append(str(error))
    report.skipped_lines += file.skipped
    return True


def _import_chat(actor: Actor, chat: Chat, report: Imported) -> None:
    with actor.workspace.change("Import a chat") as change:
        if chat.copy_of and sessions.files_of(change, actor.viewer, chat.copy_of):
            report.leave_out(chat, "already stored from its client's own transcript")
        elif chat.copy_of and _is_forgotten(actor, chat.copy_of):
            report.leave_out(chat, "forgotten")
        else:
            _count(actor, transcripts.store_conversation(actor, chat, has_own_id=chat.has_own_id), report)
            change.save()  # so that an export of any size is not held in memory


def _count(actor: Actor, stored: transcripts.Stored, report: Imported) -> None:
    report.count(stored)
    if not stored.path:
        reason = "forgotten" if _is_forgotten(actor, stored.conversation.id) else "with no text to keep"
        report.leave_out(stored.conversation, reason)


def _is_forgotten(actor: Actor, session: str) -> bool:
    return sessions.forgotten_mark(session) in ledger.forgotten(actor.workspace.root)


def _files_at(path: Path, report: Imported) -> list[Path]:
    """In a folder, markdown counts only where an agent keeps its memory: a README is not that."""
    if not path.exists():
        raise AgentmemError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    found = []
    for name in walking.list_files(path, skip=_is_skipped, links=True):
        file = path / name
        if file.is_symlink() and not file.is_file():
            report.left_out.setdefault("behind a link that is broken, or leads to a folder", []).append(str(file))
        elif file.is_file() and (notes.is_memory(file) or _may_be_transcript(path, name)):
            found.append(file)
    passed_over = {file for file in found if notes.is_text(file) and not notes.is_memory(file) and not _is_chat(file)}
    report.passed_over += map(str, sorted(passed_over))
    return sorted(set(found) - passed_over)


def _is_chat(file: Path) -> bool:
    try:
        return chats.format_of(ChatFile(file)) is not None
    except OSError:
        return False


def _may_be_transcript(folder: Path, name: str) -> bool:
    """Hidden files are a tool's settings, as is all else in its hidden folders, and in .github."""
    if name.endswith(aider.HISTORY) or f"/{specstory.HISTORY}/" in f"/{name}":
        return True
    return "/." not in f"/{name}" and (folder.name != ".github" or notes.is_text(folder / name))


def _is_skipped(folder: str) -> bool:
    if ".specstory/" in folder:  # beside its chats it keeps outdated copies of rules
        return specstory.HISTORY not in folder
    return walking.is_clutter(folder) and folder.rpartition("/")[2] not in _HIDDEN_FOLDERS
