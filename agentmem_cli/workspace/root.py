"""A workspace: how it is found, and the one door to changing it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import config, layout, projects, user
from agentmem_cli.workspace.files import locked
from agentmem_cli.workspace.text import digest, slug

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

IGNORE_ALL = "# Kept out of git by agentmem. To commit this folder, empty this file.\n*\n"

_open_changes = threading.local()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not (self.root / layout.CONFIG).is_file():
            raise AgentmemError(f"{self.root} is not a workspace: run `agentmem init {self.root}`")
        self.config = config.load(self.root)
        self.owner = self.config.owner
        name = f"{slug(self.root.name, 24)}-{digest(str(self.root))}"
        self.cache = user.cache_folder() / name  # safe to delete at any time
        self.state = user.state_folder() / name

    @classmethod
    def find(cls, path: str | Path | None = None, cwd: Path | None = None) -> "Workspace":
        if chosen := path or os.environ.get("AGENTMEM_WORKSPACE"):
            return cls(Path(chosen))
        cwd = (cwd or Path.cwd()).resolve()
        root = nearest(cwd) or user.workspace_for(projects.project_of(cwd))
        if root is None and not (user.personal_workspace() / layout.CONFIG).is_file():
            raise AgentmemError("there is no workspace yet: run `agentmem init`")
        return cls(root or user.personal_workspace())

    def project_at(self, folder: Path) -> str:
        """The project that a folder is in. The workspace's own folder, with its teams' clones, is none."""
        folder = folder.resolve()
        checkout = projects.checkout_of(folder)
        if checkout is None or folder.is_relative_to(self.root / layout.TEAMS):
            return ""
        if folder.is_relative_to(self.root) and self.root.is_relative_to(checkout):
            return ""
        return projects.project_of(checkout)

    @property
    def commits(self) -> bool:
        return self.config.commit == "always" or (self.config.commit == "own" and (self.root / ".git").exists())

    @property
    def lock_path(self) -> Path:
        # Inside the repository where there is one, so that processes with different homes still meet.
        return (self.root / ".git" if (self.root / ".git").is_dir() else self.state) / "agentmem.lock"

    def is_self_ignored(self, path: str) -> bool:
        """Whether this is a session that git is known to ignore, without asking git."""
        folder = layout.FOLDERS["session"]
        marker = self.root / folder / ".gitignore"
        return path.startswith(folder + "/") and (not marker.is_file() or marker.read_bytes() == IGNORE_ALL.encode())

    @contextmanager
    def change(self, message: str, dry_run: bool = False, timeout: float = 120) -> Iterator["Change"]:
        """Lock, gather writes, save and commit. A change opened inside another joins it, and names it if need be."""
        from agentmem_cli.workspace.change import Change

        current: dict[Path, Change] = vars(_open_changes).setdefault("by_root", {})
        if self.root in current:
            with current[self.root].joined(message):
                yield current[self.root]
            return
        with locked(self.lock_path, timeout):
            change = current[self.root] = Change(self, message, dry_run)
            try:
                yield change
                change.save()
            finally:
                del current[self.root]
                change.finish()


def nearest(folder: Path) -> Path | None:
    """The closest workspace at or above a folder. One that a team's repository brought along does not count."""
    found = [top for top in (folder, *folder.parents) if (top / layout.CONFIG).is_file()]
    return next((top for top in found if not any(top.is_relative_to(outer / layout.TEAMS) for outer in found)), None)
