"""Committing chosen paths of a workspace, in a way that a kill at any point leaves nothing that cannot heal."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem_cli.workspace.git import Git, GitError, nul_separated

_OURS = b"held by agentmem\n"
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Committer:
    """Use it only under the workspace's lock: that is what proves a leftover of ours to be dead."""

    def __init__(self, root: Path, user: str) -> None:
        self.git, self._user = Git(root), user
        own = root / ".git"
        if own.is_dir():
            self._folder, self._prefix = own, ""
        else:
            folder, _, self._prefix = self.git("rev-parse", "--absolute-git-dir", "--show-prefix").partition("\n")
            self._folder = Path(folder)

    def changed(self) -> dict[str, str]:
        """Paths that differ from HEAD and are not ignored, each with git's two-letter status."""
        listing = self.git.output("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".")
        entries = [os.fsdecode(entry) for entry in listing.split(b"\0") if entry]
        return {entry[3:].removeprefix(self._prefix): entry[:2] for entry in entries}

    def is_mid_merge(self) -> bool:
        return any((self._folder / name).exists() for name in _UNFINISHED)

    def commit(self, paths: Iterable[str], message: str) -> str:
        """Commit these paths and nothing that a person has staged. Gives the commit, or "" if nothing differs."""
        if self.is_mid_merge():
            raise GitError("a merge or rebase is unfinished in the workspace")
        with self._index() as index:
            chosen = sorted(self.changed().keys() & set(paths))
            if not chosen:
                return ""
            env = {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1", **self.git.identity(self._user)}
            self.git("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_separated(chosen), env=env)
            only = ("--only", "--pathspec-from-file=-", "--pathspec-file-nul")
            self.git("commit", "--quiet", "--allow-empty", "-m", message, *only, stdin=nul_separated(chosen), env=env)
        return self.git("rev-parse", "HEAD")

    @contextmanager
    def _index(self) -> Iterator[Path]:
        """Hold git's index.lock with our name in it, and let git work on a copy of the index.

        A lock that git made for us would look just like one that it holds for a person.
        """
        index, lock = self._folder / "index", self._folder / "index.lock"
        copy = self._folder / f"agentmem-index-{os.getpid()}"
        self._heal(lock)
        self._take(lock)
        try:
            with suppress(FileNotFoundError):
                shutil.copy2(index, copy)
            yield copy
            if copy.exists():
                copy.replace(index)
        finally:
            copy.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)

    def _take(self, lock: Path) -> None:
        signed = self._folder / "agentmem-signature"
        signed.unlink(missing_ok=True)
        signed.write_bytes(_OURS)
        for _ in range(20):
            try:
                _create_from(signed, lock)
                return
            except FileExistsError:
                time.sleep(0.05)
        raise GitError(f"{lock} exists: finish the git command that holds it, or remove it if there is none")

    def _heal(self, lock: Path) -> None:
        try:
            if lock.read_bytes() != _OURS:
                return
        except FileNotFoundError:
            return
        # While our lock stood no person could commit, so the locks of a commit are ours too.
        time.sleep(0.3)  # for a git that outlived its parent
        branch = self.git.attempt("symbolic-ref", "HEAD") or "HEAD"
        leftovers = [
            self._folder / "HEAD.lock",
            self._folder / f"{branch}.lock",
            *self._folder.glob("agentmem-index-*"),
        ]
        for leftover in (*leftovers, *self._folder.glob("next-index-*.lock"), lock):
            leftover.unlink(missing_ok=True)


def _create_from(source: Path, target: Path) -> None:
    """Create `target` unless it exists, with its content there from the first instant where links allow that."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        with target.open("xb") as stream:
            stream.write(source.read_bytes())
