"""The past conversations and the memory that a client has for a project."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmem_cli import clients
from agentmem_cli.capture import includes, sessions, transcripts
from agentmem_cli.capture.chats import aider, cline_history, specstory
from agentmem_cli.clients.protocol import NO_FOLDER
from agentmem_cli.connections import worktrees
from agentmem_cli.connections.removed_worktrees import Clues
from agentmem_cli.errors import UsageError
from agentmem_cli.index.view import View
from agentmem_cli.workspace import ledger, registry
from agentmem_cli.workspace.root import Workspace

# Tools that cannot be connected, but whose rules or chats in a project can be imported.
FILES_OF_OTHER_TOOLS = {
    "aider": (aider.HISTORY,),
    "specstory": (specstory.HISTORY,),
    "cline": (".clinerules", "memory-bank"),
}
HISTORIES_OF_OTHER_TOOLS = {"cline": cline_history.find}  # those that keep chats in a folder of their own
UNTRACED = "from a folder that is gone, with no sign that it was this project's"
FOLDERLESS = "not known to be about any project, and imported only if you run this outside a repository"


@dataclass
class Past:
    paths: list[Path] = field(default_factory=list)  # files and folders to import
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by the reason

    @property
    def conversation_files(self) -> list[Path]:
        """One for each conversation."""
        return [path for path in self.paths if path.is_file() and path.parent.name != "subagents"]

    @property
    def conversations(self) -> int:
        return len(self.conversation_files)


def count_new(view: View, found: Past) -> int:
    """How many of the conversations have something to keep, and are neither stored nor forgotten."""
    forgotten = ledger.forgotten(view.workspace.root)
    stored = view.session_ids("")

    def is_new(file: Path) -> bool:
        try:
            session = transcripts.conversation_id(file)
        except (transcripts.UnknownFormatError, OSError):
            return True  # Importing it will say what is wrong with it.
        return bool(session) and session not in stored and sessions.forgotten_mark(session) not in forgotten

    return sum(map(is_new, found.conversation_files))


def instructions(name: str, project: Path) -> Past:
    """A tool's instruction files in a project. A link that leads out is left out: it may have come with a clone."""
    client = clients.find(name)
    names = (client.instructions, *client.other_instructions) if client else FILES_OF_OTHER_TOOLS.get(name)
    if names is None:
        choices = ", ".join(dict.fromkeys([*clients.NAMES, *FILES_OF_OTHER_TOOLS]))
        raise UsageError(f"cannot import from {name!r}: choose from {choices}")
    found = Past()
    for path in (project / place for place in names):
        if path.exists() and path.resolve().is_relative_to(project):
            found.paths.append(path)
        elif path.exists():
            found.left_out.setdefault(includes.OUTSIDE, []).append(str(path))
    return found


@contextmanager
def past(workspace: Workspace, name: str, project: Path) -> Iterator[Past]:
    """What a client keeps in its own folder. The paths last as long as the context."""
    client = clients.find(name)
    history = client.history if client else HISTORIES_OF_OTHER_TOOLS.get(name)
    if history is None:
        yield Past()
        return
    places = _Places(workspace, project)
    with TemporaryDirectory(prefix="agentmem-") as scratch:
        found = Past(list(history(project, places.is_ours, Path(scratch))))
        if places.gone:
            files = history(project, set(places.gone).__contains__, Path(scratch))
            untraced = places.trace([file for file in files if file.is_file()])
            found = Past(list(history(project, places.is_ours, Path(scratch))))
            if untraced:
                found.left_out[UNTRACED] = untraced
        if places.has_left_out_folderless:
            folderless = [file.name for file in history(project, {NO_FOLDER}.__contains__, Path(scratch))]
            if folderless:
                found.left_out[FOLDERLESS] = folderless
        yield found


class _Places:
    """Which of the folders that conversations took place in are this project. Its clones and worktrees are."""

    def __init__(self, workspace: Workspace, project: Path) -> None:
        self._workspace, self._project = workspace, project
        self._name = self._name_of(project)
        self._known = [project, *worktrees.listed(project)]
        self.gone: set[str] = set()  # those asked about that are gone, and not known to be this project's
        self.has_left_out_folderless = False

    def is_ours(self, cwd: str) -> bool:
        if cwd == NO_FOLDER:  # inside a project, it would be stored as that project's
            self.has_left_out_folderless = bool(self._workspace.project_at(self._project))
            return not self.has_left_out_folderless
        folder = Path(cwd)
        if not folder.is_absolute():
            return False
        if folder.is_dir():
            return self._name_of(folder) == self._name
        if any(map(folder.is_relative_to, self._known)) or self._workspace.present_name(cwd) == self._name:
            return True
        self.gone.add(cwd)
        return False

    def trace(self, files: list[Path]) -> list[str]:
        """Learn from these transcripts which of the folders that are gone were ours. Gives the other transcripts."""
        clues = Clues(self._project)
        folders = {}
        for file in files:
            with suppress(transcripts.UnknownFormatError, OSError):
                conversation = transcripts.beginning_of(file)
                if conversation.cwd in self.gone:
                    folders[file] = conversation.cwd
                    if clues.point_here(conversation):
                        self._known.append(Path(conversation.cwd))
        return [str(file) for file, cwd in folders.items() if not self.is_ours(cwd)]

    def _name_of(self, folder: Path) -> str:
        return self._workspace.project_at(folder) or registry.project_key(folder)
