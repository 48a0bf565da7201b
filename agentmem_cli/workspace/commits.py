"""Committing chosen paths of a workspace, and nothing that a person has staged.

It uses git's plumbing, because `git commit` looks at every file of the work tree.
"""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem_cli.workspace import git_locks, limits
from agentmem_cli.workspace.git import Git, GitError, literal, nul_separated

_MERGE_MARKERS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_MOST_PATHSPECS = 100  # more would not fit on every system's command line
_SMALL_INDEX = 256 * limits.KIB  # about 2,000 files
_FULL_CHECK_INTERVAL = 600  # seconds
_FULL_CHECK_MARKER = "agentmem-checked"
_MID_MERGE = "a merge or rebase is unfinished in the workspace"


class Committer:
    """Commit only under the workspace's lock."""

    def __init__(self, root: Path, user: str) -> None:
        self.git = Git(root)
        self._user = user
        self._folder = root / ".git"
        self._prefix = ""  # of the workspace within the repository
        if not self._folder.is_dir():
            folder, _, self._prefix = self.git("rev-parse", "--absolute-git-dir", "--show-prefix").partition("\n")
            self._folder = Path(folder)
        self._refresh_index = False

    def changed(self, among: Collection[str]) -> set[str]:
        """Those of these paths that differ from the last commit, and that git does not ignore."""
        if not among:
            return set()
        pathspecs = map(literal, among) if len(among) <= _MOST_PATHSPECS else ["."]
        return self._status("--untracked-files=all", "--", *pathspecs).keys() & set(among)

    def modified(self) -> list[str]:
        """The tracked files that were edited. That costs a look at each, so a large workspace only gets it at times."""
        index = self._folder / "index"
        if index.exists() and index.stat().st_size > _SMALL_INDEX:
            if 0 <= time.time() - self._last_full_check() < _FULL_CHECK_INTERVAL:
                return []
            self._refresh_index = True  # or git would read again each file whose time alone has changed
        (self._folder / _FULL_CHECK_MARKER).touch()
        return [path for path, status in self._status("--untracked-files=no", "--", ".").items() if "M" in status]

    def is_modified_since_full_check(self, path: str) -> bool:
        """Whether this file has an edit that `modified` has not reported."""
        is_recent = (self.git.folder / path).stat().st_ctime >= self._last_full_check()
        return is_recent and bool(self.changed([path]))

    def is_mid_merge(self) -> bool:
        return any((self._folder / name).exists() for name in _MERGE_MARKERS)

    def obstacles(self) -> list[str]:
        """What stops commits until a person acts."""
        found = [git_locks.advice(lock) for lock in git_locks.blocking_commits(self._folder)]
        if self.is_mid_merge():
            found.append(f"{_MID_MERGE}: finish it, or abort it")
        return found

    def commit(self, paths: Collection[str], message: str) -> str:
        """Gives the new commit, or "" if these paths do not differ from the last one."""
        if self.is_mid_merge():
            raise GitError(_MID_MERGE)
        with git_locks.holding_index(self._folder):
            chosen = sorted(self.changed(paths))
            if not chosen:
                return ""
            head = self.git.attempt("rev-parse", "HEAD", "HEAD^{tree}")
            parent, parent_tree = head.split() if head else ("", "")
            with self._index_copy("agentmem-index") as index:
                tree = self._tree_with(chosen, parent, index)
                commit = "" if tree == parent_tree else self._commit_tree(tree, parent, message)
                index.replace(self._folder / "index")
        self.git.attempt("gc", "--auto", "--quiet")  # as `git commit` would
        return commit

    def _last_full_check(self) -> float:
        marker = self._folder / _FULL_CHECK_MARKER
        return marker.stat().st_mtime if marker.exists() else 0

    def _status(self, *arguments: str) -> dict[str, str]:
        """Git's two letters for each path."""
        listing = os.fsdecode(self.git.output("status", "--porcelain", "-z", "--no-renames", *arguments))
        return {entry[3:].removeprefix(self._prefix): entry[:2] for entry in listing.split("\0") if entry}

    def _tree_with(self, paths: list[str], parent: str, index: Path) -> str:
        """Stage the paths in `index`, and give the parent's tree with only those paths changed."""
        nothing_is_staged = self.git.attempt("diff-index", "--cached", "--quiet", parent or "HEAD", "--") is not None
        self._stage(paths, index)
        if nothing_is_staged:
            return self.git("write-tree", env=_using(index))
        with self._index_copy("agentmem-index-clean") as clean:
            self.git("read-tree", parent or "--empty", env=_using(clean))
            self._stage(paths, clean)
            return self.git("write-tree", env=_using(clean))

    def _stage(self, paths: list[str], index: Path) -> None:
        refresh = ["-q", "--unmerged", "--refresh"] if self._refresh_index else []
        self._refresh_index = False
        options = [*refresh, "--add", "--remove", "--replace", "-z", "--stdin"]  # a file may replace a folder
        self.git("update-index", *options, stdin=nul_separated(paths), env=_using(index))

    def _commit_tree(self, tree: str, parent: str, message: str) -> str:
        identity = self.git.identity(self._user)
        parents = ["-p", parent] if parent else []
        commit = self.git("commit-tree", tree, *parents, stdin=f"{message}\n".encode(errors="replace"), env=identity)
        self.git("update-ref", "-m", "commit: agentmem", "HEAD", commit, parent, env=identity)
        return commit

    @contextmanager
    def _index_copy(self, name: str) -> Iterator[Path]:
        """Git works on a copy, since we hold the lock of the real index."""
        copy = self._folder / name
        copy.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(self._folder / "index", copy)
        try:
            yield copy
        finally:
            copy.unlink(missing_ok=True)


def _using(index: Path) -> dict[str, str]:
    return {"GIT_INDEX_FILE": str(index)}
