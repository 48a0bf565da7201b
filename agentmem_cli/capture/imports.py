"""`agentmem import`: files and folders of transcripts and of other tools' memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.capture import notes, transcripts
from agentmem_cli.clients.messages import Conversation
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import walking
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import counted

_RULE_FOLDERS = (".cursor", ".clinerules")


@dataclass
class Imported:
    sessions: list[str] = field(default_factory=list)  # the paths that were made or grew
    notes: list[str] = field(default_factory=list)  # the paths that were made or brought up to date
    messages: int = 0
    unchanged: int = 0
    passed_over: list[str] = field(default_factory=list)  # markdown in a folder that is no agent's memory
    skipped_lines: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, stored: transcripts.Stored) -> None:
        self.sessions += [path for path, added in stored.added.items() if added and path not in self.sessions]
        self.messages += sum(stored.added.values())
        if not any(stored.added.values()):
            self.unchanged += 1
        self.skipped_lines += stored.conversation.skipped


def import_paths(actor: Actor, paths: Iterable[Path], progress: Progress | None = None) -> Imported:
    report = Imported()
    files = [file for path in paths for file in _files_at(path, report)]
    with actor.workspace.change(f"Import {counted(len(files), 'file')}"):
        for done, file in enumerate(files, 1):
            try:
                _import_file(actor, file, report)
            except (transcripts.UnknownFormatError, notes.NotImportedError) as error:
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


def _import_file(actor: Actor, file: Path, report: Imported) -> None:
    try:
        report.count(transcripts.store_file(actor, file))
    except transcripts.UnknownFormatError:
        if not notes.is_text(file):
            raise
        path = notes.store(actor, file)
        if path:
            report.notes.append(path)
        else:
            report.unchanged += 1


def _files_at(path: Path, report: Imported) -> list[Path]:
    """In a folder, markdown counts only where an agent keeps its memory: a README is not that."""
    if not path.exists():
        raise AgentmemError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    files = [path / name for name in walking.list_files(path, skip=_is_skipped, links=True)]
    found = [file for file in files if file.is_file() and (notes.is_memory(file) or file.name[0] != ".")]
    passed_over = {file for file in found if notes.is_text(file) and not notes.is_memory(file)}
    report.passed_over += map(str, sorted(passed_over))
    return sorted(set(found) - passed_over)


def _is_skipped(folder: str) -> bool:
    return walking.is_clutter(folder) and folder.rpartition("/")[2] not in _RULE_FOLDERS
