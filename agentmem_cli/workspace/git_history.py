"""The one reader of git's log, authors, trees and refs, on GitPython.

It uses GitPython's commands, and not its `Commit`, `Tree` and `Reference` classes: those have no time-outs, and cannot
read a repository that has SHA-256 ids or reftable refs.
"""

import io
import os
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from agentmem_cli.workspace.git import GitError, literal

if TYPE_CHECKING:
    from git import Git, Repo

# Without these, a repository's config could make a diff run a program.
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv")
_COMMIT_FIELDS = ("%H", "%P", "%an", "%ae", "%aI", "%ce", "%cI", "%s", "%B")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    author_email: str
    authored: str  # ISO 8601, as is `committed`
    committer_email: str
    committed: str
    subject: str
    message: str


class TreeEntry(NamedTuple):
    mode: str  # such as "100644"
    blob: str
    size: int  # 0 for a submodule


class FileChange(NamedTuple):
    status: str  # git's letter: A, D, M, R or T
    path: str
    blob: str  # what the file became
    old_path: str  # differs from `path` after a rename


def open_repo(folder: Path) -> "Repo":
    """The repository that holds `folder`. Its `.git` runs in `folder`, guarded, and fails with GitError."""
    repo: Repo = _gitpython().open_guarded(folder)
    return repo


def guarded_git(folder: Path) -> "Git":
    """Like `open_repo(folder).git`, for a command such as `clone` that needs no repository."""
    git: Git = _gitpython().GuardedGit(folder)
    return git


def _gitpython() -> ModuleType:
    try:
        from agentmem_cli.workspace import gitpython
    except ImportError as error:  # GitPython looks for git as it is imported
        raise GitError("git is not installed, or not on PATH") from error
    return gitpython


class History:
    """Paths are relative to `folder`. A method that cannot answer "" or None raises GitError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def repo(self) -> "Repo":
        return open_repo(self.folder)

    def resolve(self, revision: str) -> str:
        """The commit's id, or "" if there is none."""
        return self._ask("rev_parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def merge_base(self, one: str, other: str) -> str:
        return self._ask("merge_base", "--end-of-options", one, other)

    def is_ancestor(self, older: str, newer: str) -> bool:
        base = self.merge_base(older, newer)
        return bool(base) and base == self.resolve(older)

    def current_branch(self) -> str:
        return self._ask("symbolic_ref", "--short", "HEAD")

    def refs(self, prefix: str) -> dict[str, str]:
        """The commit of each ref under `prefix`, by the rest of its name, oldest first."""
        listing = self.repo.git.for_each_ref(prefix, sort="committerdate", format="%(refname) %(objectname)")
        pairs = (line.removeprefix(prefix).split(" ") for line in listing.split("\n") if line)
        return {name: commit for name, commit in pairs if name != "HEAD"}

    def log(self, *arguments: str, paths: Iterable[str] = ()) -> list[Commit]:
        """Newest first. `arguments` are those of `git log`: revisions, and options that choose commits."""
        fields = self._log(*arguments, "--format=" + "%x00".join(_COMMIT_FIELDS), paths=paths)
        texts = [field.decode(errors="replace") for field in fields]
        commits = []
        for start in range(0, len(texts) - 1, len(_COMMIT_FIELDS)):
            commit, parents, *rest = texts[start : start + len(_COMMIT_FIELDS)]
            commits.append(Commit(commit, parents.split(), *rest))
        return commits

    def changes(self, *arguments: str, paths: Iterable[str] = ()) -> list[FileChange]:
        """What the commits that `log` would list did to files. A rename shows as one only with `--follow` or `-M`."""
        renames = [] if "--follow" in arguments else ["--no-renames"]
        raw = self._log(*renames, *arguments, "--format=", "--raw", "--no-abbrev", "--relative", paths=paths)
        return _file_changes(raw)

    def changes_between(self, older: str, newer: str) -> list[FileChange]:
        options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative")
        return _file_changes(self.repo.git.diff_tree(*options, older, newer, stdout_as_string=False).split(b"\0"))

    def patch(self, path: str, commit: str = "") -> str:
        """What a commit did to a file, against its first parent; with no commit, what is not committed yet."""
        if not commit:
            return self._ask("diff", *_PLAIN_DIFF, "HEAD", "--", literal(path))
        options = ("-1", "--patch", "--first-parent", "-m", "--format=", "--no-show-signature", *_PLAIN_DIFF)
        return self._ask("log", *options, commit, "--", literal(path))

    def tree(self, revision: str, *paths: str) -> dict[str, TreeEntry]:
        """Every file at a revision, or those under `paths`."""
        listing = self.repo.git.ls_tree("-r", "-z", "--long", revision, "--", *paths, stdout_as_string=False)
        entries = {}
        for record in filter(None, os.fsdecode(listing).split("\0")):
            description, _, path = record.partition("\t")
            mode, _, blob, size = description.split()
            entries[path] = TreeEntry(mode, blob, int(size) if size.isdigit() else 0)
        return entries

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The content of many blobs, through one git process."""
        with tempfile.TemporaryFile() as request:
            request.write("".join(f"{blob}\n" for blob in ids).encode())
            request.seek(0)
            answer = io.BytesIO(self.repo.git.cat_file(batch=True, istream=request, stdout_as_string=False))
        blobs = {}
        while header := answer.readline().decode():  # `ID blob SIZE`, or `ID missing`
            blob, *_, size = header.split()
            if not size.isdigit():
                raise GitError(f"the repository in {self.folder} lacks the object {blob}")
            blobs[blob] = answer.read(int(size))
            answer.readline()
        return blobs

    def file_at(self, revision: str, path: str) -> bytes | None:
        try:
            data: bytes = self.repo.git.cat_file(
                "blob", f"{revision}:./{path}", stdout_as_string=False, strip_newline_in_stdout=False
            )
        except GitError:
            return None
        return data

    def _log(self, *arguments: str, paths: Iterable[str]) -> list[bytes]:
        options = ("-z", "--no-show-signature", "--encoding=UTF-8")
        output: bytes = self.repo.git.log(*options, *arguments, "--", *map(literal, paths), stdout_as_string=False)
        return output.split(b"\0")

    def _ask(self, command: str, *arguments: str) -> str:
        """For questions, where failing is the answer ""."""
        try:
            output: bytes = getattr(self.repo.git, command)(*arguments, stdout_as_string=False)
        except GitError:
            return ""
        return output.decode(errors="replace")


def _file_changes(fields: list[bytes]) -> list[FileChange]:
    """Each record is `:MODE MODE BLOB BLOB STATUS` and then a path, or two paths for a rename or a copy."""
    changes = []
    remaining = map(os.fsdecode, filter(None, fields))
    for description in remaining:
        *_, blob, status = description.split()
        old_path = next(remaining)
        path = next(remaining) if status[0] in "RC" else old_path
        changes.append(FileChange(status[0], path, blob, old_path))
    return changes
