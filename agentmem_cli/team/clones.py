"""A team's clone under `teams/`. Its content is untrusted: nothing in it may make git run or reach anything."""

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.team import remote
from agentmem_cli.team.status import STATE, cloned
from agentmem_cli.team.trees import Edits, TreeReader
from agentmem_cli.workspace import files, merged, roster
from agentmem_cli.workspace.git import Git

MERGED = "refs/agentmem/merged"  # the commit that is recalled
BRANCHES = "refs/remotes/origin/"
PROPOSED = "refs/agentmem/proposed/"  # what this user has sent, by branch, until it is merged or closed
_SETTINGS = b"[core]\n\tsymlinks = false\n\tprotectNTFS = true\n\tprotectHFS = true\n[gc]\n\tautoDetach = false\n"
# These outrank the repository's own .gitattributes, which could name any filter that the user has configured.
_ATTRIBUTES = "* -filter -text -ident !working-tree-encoding !eol !diff !merge\n"


class Clone:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name, self.git = folder, folder.name, Git(folder)
        self.records = folder / merged.RECORDS
        self.tree = TreeReader(self.git, self.name)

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

    def note(self, **facts: object) -> None:
        files.write_state(self.folder / STATE, self.state | facts)

    def locked(self, timeout: float = 180) -> AbstractContextManager[None]:
        return files.locked(self.records / "lock", timeout)

    def disarm(self) -> None:
        config = self.folder / ".git/config"
        files.write_atomic(config, config.read_bytes().replace(_SETTINGS, b"") + _SETTINGS, durable=False)
        files.write_atomic(self.folder / ".git/info/attributes", _ATTRIBUTES, durable=False)

    def commit_of(self, revision: str) -> str:
        return self.git.attempt("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}") or ""

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", older, newer) is not None

    def has_had(self, start: str, commit: str, tip: str) -> bool:
        """Whether, between `start` and `tip`, every file was once as `commit` leaves it: that is how a squash shows."""

        def blobs(*arguments: str) -> set[tuple[bytes, bytes]]:
            raw = self.git.output(*arguments, "--raw", "--no-abbrev", "--no-renames", "-z").split(b"\0")
            return {(path, head.split()[3]) for head, path in zip(raw[::2], raw[1::2], strict=False)}

        landed = blobs("log", "--format=", "--no-show-signature", "--first-parent", "-m", f"{start}..{tip}")
        return blobs("diff-tree", "-r", start, commit) <= landed

    def branches(self, under: str = BRANCHES) -> dict[str, str]:
        """The remote's branches and their commits, as of the last fetch."""
        listing = self.git("for-each-ref", "--sort=committerdate", "--format=%(refname) %(objectname)", under)
        pairs = (line.removeprefix(under).split(" ") for line in listing.split("\n") if line)
        return {name: commit for name, commit in pairs if name != "HEAD"}

    def fetch(self) -> str:
        """Give the tip of the remote's default branch. Nothing that is recalled changes."""
        head = re.match(r"ref: refs/heads/(\S+)", self._call("ls-remote", "--symref", "origin", "HEAD"))
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        self._call("fetch", *options, "origin", f"+refs/heads/*:{BRANCHES}*")
        return self.follow(head[1] if head else "")

    def follow(self, branch: str) -> str:
        """Take a fetched branch for the default one, and give its tip."""
        branches = self.branches()
        # A bare repository's HEAD may name a branch that nobody ever pushed.
        branch = next((name for name in (branch, self.branch, "master") if name in branches), "")
        if branch not in branches or branch.startswith("-"):
            raise remote.RemoteError(f"{remote.shown(self.url)} has no default branch")
        known, found = self.state.get("id"), self.tree(branches[branch], roster.ROSTER).roster.id
        if known and found and known != found:
            raise AgentmemError(
                f"{remote.shown(self.url)} now holds another team; if that is right, `agentmem team leave"
                f" {self.name}` and join again"
            )
        if branch != self.state.get("branch"):
            self.git("symbolic-ref", f"{BRANCHES}HEAD", BRANCHES + branch)
            self.note(branch=branch)
        return branches[branch]

    def commit(self, edits: Edits, message: str, parents: Sequence[str], user: str) -> str:
        """The first parent with these edits. No work tree, index or branch is touched."""
        identity, ref = self.git.identity(user), "refs/agentmem/building"
        author, committer = (self.git("var", f"GIT_{who}_IDENT", env=identity) for who in ("AUTHOR", "COMMITTER"))
        stream = [f"commit {ref}\nauthor {author}\ncommitter {committer}\n".encode(), _data(message.encode())]
        stream += [f"{'merge' if number else 'from'} {parent}\n".encode() for number, parent in enumerate(parents)]
        for path, file in sorted(edits.items(), key=lambda edit: edit[1] is not None):
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
            line = f"M {file.mode} {file.blob or 'inline'} {quoted}\n" if file else f"D {quoted}\n"
            stream += [line.encode(), _data(file.data) if file and not file.blob else b""]
        self.git("update-ref", "-d", ref)
        self.git("fast-import", "--quiet", stdin=b"".join(stream))
        return self.commit_of(ref)

    def push(self, commit: str, branch: str, replacing: str | None = None) -> None:
        """Only a fast-forward, unless the branch is still at `replacing`. No commit deletes it."""
        lease = [] if replacing is None else [f"--force-with-lease=refs/heads/{branch}:{replacing}"]
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no", *lease)
        self._call("push", *options, "origin", f"{commit}:refs/heads/{branch}")

    def _call(self, *arguments: str) -> str:
        return remote.call(self.git, self.url, *arguments)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def clones(root: Path) -> list[Clone]:
    return [Clone(folder) for folder in cloned(root)]


def chosen(root: Path, team: str | None = None) -> Clone:
    """The team of this name, or the only one."""
    found = {clone.name: clone for clone in clones(root)}
    if team and team not in found and team.lower() not in found:
        raise NotFoundError(f"you have joined no team called {team!r}: `agentmem team list` shows yours")
    if not found:
        raise AgentmemError("you are in no team yet: run `agentmem team join URL` or `agentmem team create NAME URL`")
    if not team and len(found) > 1:
        raise UsageError(f"say which team with --team: {', '.join(found)}")
    return (found.get(team) or found[team.lower()]) if team else next(iter(found.values()))
