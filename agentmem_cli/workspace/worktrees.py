"""Which work tree a folder is in, and the branch that is checked out there."""

from pathlib import Path
from typing import NamedTuple

from agentmem_cli.workspace.projects import checkout_of


class Worktree(NamedTuple):
    path: str = ""  # "" outside any repository
    branch: str = ""  # "" while no branch is checked out

    @property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made it."""
        return bool(self.path) and (_own_git_folder(Path(self.path)) / "commondir").is_file()


def worktree_at(folder: Path | None) -> Worktree:
    checkout = checkout_of(folder.resolve()) if folder and folder.is_dir() else None
    return Worktree(checkout.as_posix(), _branch_of(checkout)) if checkout else Worktree()


def _branch_of(checkout: Path) -> str:
    git_folder = _own_git_folder(checkout)
    if (git_folder / "reftable").is_dir():  # only git can read that format
        from agentmem_cli.workspace.git import Git

        return Git(checkout).attempt("branch", "--show-current") or ""
    # A rebase detaches HEAD, and notes the branch that it will return to.
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "HEAD"):
        if (git_folder / name).is_file():
            return _read(git_folder / name).partition("refs/heads/")[2]
    return ""


def _own_git_folder(checkout: Path) -> Path:
    folder = checkout / ".git"
    return checkout / _read(folder).removeprefix("gitdir:").strip() if folder.is_file() else folder


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()
