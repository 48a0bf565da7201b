"""A workspace, and the one way to change it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import config, kinds, layout, projects, registry, renames, user
from agentmem_cli.workspace.files import BusyError, locked
from agentmem_cli.workspace.text import digest, slug

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

log = logging.getLogger("agentmem")

IGNORE_ALL = "# Kept out of git by agentmem. To commit this folder, empty this file.\n*\n"


class _OpenChanges(threading.local):
    def __init__(self) -> None:
        self.by_root: dict[Path, Change] = {}
        self.saved = 0


_open_changes = _OpenChanges()


def operations_saved() -> int:
    """How many this thread has saved, so that a caller can tell whether an error came before saving or after."""
    return _open_changes.saved


class Workspace:
    def __init__(self, root: Path, settings: config.Config | None = None) -> None:
        """`settings` stands in for an agentmem.yaml that is about to be written."""
        self.root = root.expanduser().resolve()
        self.config = settings or config.load(self.root)
        self.owner = self.config.owner
        name = f"{slug(self.root.name, 24)}-{digest(str(self.root))}"
        self.cache = user.cache_folder() / name  # safe to delete at any time
        self.state = user.state_folder() / name
        self.checkout: Path | None = None  # of the project that it was found from

    @classmethod
    def find(cls, path: str | Path | None = None, cwd: Path | None = None, project: str = "") -> "Workspace":
        """The workspace that a command uses, with no operation left half done in it."""
        folder = (cwd or Path.cwd()).resolve()
        root = registry.find_workspace(folder, path, project)
        if root is None:
            raise AgentmemError(
                "there is no workspace yet: run `agentmem connect CLIENT` in a project, or `agentmem init`"
            )
        workspace = cls(root)
        if workspace.journal_path.exists():
            workspace.recover()
            workspace = cls(root)  # the operation may have been one that wrote agentmem.yaml
        workspace.checkout = workspace._checkout_at(folder)
        if workspace.checkout:
            renames.follow(workspace, workspace.checkout)
        return workspace

    def project_at(self, folder: Path) -> str:
        """The project that a folder is in. The workspace's own folder, with its teams' clones, is none."""
        checkout = self._checkout_at(folder.resolve())
        return renames.name_of(self, checkout) if checkout else ""

    def present_name(self, project: str) -> str:
        """What a project is called now, given any name that it has had."""
        return renames.read(self.root).get(project, project) if project else ""

    def _checkout_at(self, folder: Path) -> Path | None:
        checkout = projects.checkout_of(folder)
        if checkout is None or folder.is_relative_to(self.root / layout.TEAMS):
            return None
        if folder.is_relative_to(self.root) and self.root.is_relative_to(checkout):
            return None
        return checkout

    @property
    def commits(self) -> bool:
        return self.config.commit == "always" or (self.config.commit == "own" and (self.root / ".git").exists())

    @property
    def lock_path(self) -> Path:
        # Inside the repository where there is one, so that processes with different homes share the lock.
        repository = self.root / ".git"
        return (repository if repository.is_dir() else self.state) / "agentmem.lock"

    @property
    def journal_path(self) -> Path:
        """A folder that exists only while an operation is writing, or after one was killed."""
        return self.lock_path.with_name("agentmem-journal")

    @property
    def purge_plan_path(self) -> Path:
        """A file that exists only while a purge is running, or after one was killed."""
        return self.lock_path.with_name("agentmem-purge")

    @property
    def backup_folder(self) -> Path:
        """It exists once the owner has named a backup, and holds that backup's state."""
        return self.lock_path.with_name("agentmem-backup")

    def is_self_ignored(self, path: str) -> bool:
        """Whether this is a session that git is known to ignore, without asking git."""
        folder = kinds.FOLDERS["session"]
        if not path.startswith(folder + "/"):
            return False
        ignore_file = self.root / folder / ".gitignore"
        return not ignore_file.is_file() or ignore_file.read_bytes() == IGNORE_ALL.encode()

    @contextmanager
    def change(self, message: str, dry_run: bool = False, timeout: float = 120) -> Iterator["Change"]:
        """Lock, gather writes, save and commit. A change opened inside another joins it, and names it if need be."""
        from agentmem_cli.workspace.change import Change  # it imports subprocess, which a search does not need

        if outer := _open_changes.by_root.get(self.root):
            with outer.joined(message):
                yield outer
            return
        with locked(self.lock_path, timeout):
            if self.journal_path.exists():
                Change(self, "").recover()
            change = _open_changes.by_root[self.root] = Change(self, message, dry_run)
            try:
                yield change
                change.save()
                if change.finish():
                    _open_changes.saved += 1
            except BaseException:
                change.roll_back()
                raise
            finally:
                del _open_changes.by_root[self.root]

    def recover(self) -> None:
        """Finish or roll back what a killed process left half done. It costs one look at the disk if there is none."""
        if not self.journal_path.exists():
            return
        try:
            with self.change("", timeout=0):
                pass
        except BusyError:
            pass  # the journal's writer is alive
        except (AgentmemError, OSError) as error:  # a workspace that cannot be written can still be read
            log.warning("an operation was interrupted, and cannot be rolled back yet: %s", error)

    def commit_obstacles(self) -> list[str]:
        """What stops commits until a person acts, such as a lock that a dead git left."""
        from agentmem_cli.workspace.commits import Committer  # as above

        try:
            return Committer(self.root, self.owner).obstacles() if self.commits else []
        except AgentmemError as error:
            return [str(error)]
