"""A team's clone under `teams/`. Its content is untrusted: nothing in it may make git run or reach anything."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.team import remote
from agentmem_cli.team.status import STATE, clone_folders
from agentmem_cli.team.trees import Edits, File, TreeReader
from agentmem_cli.workspace import files, git_locks, merged, roster
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.git_history import History

MERGED = "refs/agentmem/merged"  # the commit that is recalled
BRANCHES = "refs/remotes/origin/"
PROPOSED = "refs/agentmem/proposed/"  # what this user has sent, by branch, until it is merged or closed
NO_TEAM = "you are in no team yet: run `agentmem team create NAME --in-repo`, `team create NAME URL` or `team join URL`"
_SETTINGS = b"[core]\n\tsymlinks = false\n\tprotectNTFS = true\n\tprotectHFS = true\n[gc]\n\tautoDetach = false\n"
# These outrank the repository's own .gitattributes, which could name any filter that the user has configured.
_ATTRIBUTES = "* -filter -text -ident !working-tree-encoding !eol !diff !merge\n"


class Clone:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.git, self.history = Git(folder), History(folder)
        self.records = folder / merged.RECORDS
        self.tree = TreeReader(self.history, self.name)

    @cached_property
    def url(self) -> str:
        return self.git.attempt("config", "remote.origin.url") or ""

    @property
    def state(self) -> dict[str, Any]:
        return files.read_state(self.folder / STATE)

    @property
    def branch(self) -> str:
        """The remote's default branch, as of the last fetch."""
        return str(self.state.get("branch", "main"))

    def update_state(self, **facts: object) -> None:
        files.write_state(self.folder / STATE, self.state | facts)

    @contextmanager
    def locked(self, timeout: float = 180) -> Iterator[None]:
        """Held for every write to the clone."""
        with files.locked(self.records / "lock", timeout):
            git_locks.clear_stale(self.folder)
            yield

    def harden(self) -> None:
        """Before the first checkout: no symbolic links, and no filters."""
        config = self.folder / ".git/config"
        files.write_atomic(config, config.read_bytes().replace(_SETTINGS, b"") + _SETTINGS, durable=False)
        files.write_atomic(self.folder / ".git/info/attributes", _ATTRIBUTES, durable=False)

    def has_merged(self, start: str, commit: str, tip: str) -> bool:
        """Whether each change from `start` to `commit` also happened on the way to `tip`. This finds a squash."""
        proposed = self.history.changes_between(start, commit)
        landed = self.history.changes("--first-parent", "-m", f"{start}..{tip}")
        return {(change.path, change.blob) for change in proposed} <= {(change.path, change.blob) for change in landed}

    def branches(self) -> dict[str, str]:
        """The remote's branches and their commits, as of the last fetch."""
        return self.history.refs(BRANCHES)

    def fetch(self) -> str:
        """Return the tip of the remote's default branch. Nothing that is recalled changes."""
        head = re.match(r"ref: refs/heads/(\S+)", self._call("ls_remote", "--symref", "origin", "HEAD"))
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        self._call("fetch", *options, "origin", f"+refs/heads/*:{BRANCHES}*")
        return self.set_default_branch(head[1] if head else "")

    def set_default_branch(self, branch: str) -> str:
        """Return its tip. A remote that now holds another team is refused."""
        branches = self.branches()
        # A bare repository's HEAD may name a branch that nobody ever pushed.
        branch = next((name for name in (branch, self.branch, "master") if name in branches), "")
        if branch not in branches or branch.startswith("-"):
            raise remote.RemoteError(f"{remote.without_credentials(self.url)} has no default branch")
        known, found = self.state.get("id"), self.tree(branches[branch], roster.ROSTER).roster.id
        if known and found and known != found:
            raise AgentmemError(
                f"{remote.without_credentials(self.url)} now holds another team; if that is right, `agentmem team leave"
                f" {self.name}` and join again"
            )
        if branch != self.state.get("branch"):
            self.git("symbolic-ref", f"{BRANCHES}HEAD", BRANCHES + branch)
            self.update_state(branch=branch)
        return branches[branch]

    def commit(self, edits: Edits, message: str, parents: Sequence[str], user: str) -> str:
        """Commit edits on top of the first parent, with `git fast-import`. No work tree, index or branch changes."""
        identity, ref = self.git.identity(user), "refs/agentmem/building"
        author = self.git("var", "GIT_AUTHOR_IDENT", env=identity)
        committer = self.git("var", "GIT_COMMITTER_IDENT", env=identity)
        stream = [f"commit {ref}\nauthor {author}\ncommitter {committer}\n".encode(), _data(message.encode())]
        stream += [f"from {parent}\n".encode() for parent in parents[:1]]
        stream += [f"merge {parent}\n".encode() for parent in parents[1:]]
        # Removals go first, since a new folder may take the name of a removed file.
        stream += [_file_command(path, None) for path, file in edits.items() if file is None]
        stream += [_file_command(path, file) for path, file in edits.items() if file]
        self.git("update-ref", "-d", ref)
        self.git("fast-import", "--quiet", stdin=b"".join(stream))
        return self.history.resolve(ref)

    def push(self, commit: str, branch: str, replacing: str | None = None) -> None:
        """Only a fast-forward, unless the branch is still at `replacing`. The commit "" deletes the branch."""
        lease = [] if replacing is None else [f"--force-with-lease=refs/heads/{branch}:{replacing}"]
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no", *lease)
        self._call("push", *options, "origin", f"{commit}:refs/heads/{branch}")

    def _call(self, command: str, *arguments: str) -> str:
        return remote.call(self.folder, self.url, command, *arguments)


def _file_command(path: str, file: File | None) -> bytes:
    quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(path))
    if file is None:
        return f'D "{quoted}"\n'.encode()
    if file.blob:
        return f'M {file.mode} {file.blob} "{quoted}"\n'.encode()
    return f'M {file.mode} inline "{quoted}"\n'.encode() + _data(file.data)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def find_all(root: Path) -> list[Clone]:
    return [Clone(folder) for folder in clone_folders(root)]


def find(root: Path, team: str | None = None) -> Clone:
    """The team of this name, or the only one."""
    found = {clone.name: clone for clone in find_all(root)}
    if team:
        if clone := found.get(team) or found.get(team.lower()):
            return clone
        raise NotFoundError(f"you have joined no team called {team!r}: `agentmem team list` shows yours")
    if not found:
        raise AgentmemError(NO_TEAM)
    if len(found) > 1:
        raise UsageError(f"say which team with --team: {', '.join(found)}")
    return next(iter(found.values()))
