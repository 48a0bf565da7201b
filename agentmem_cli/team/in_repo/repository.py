"""A work tree of a code repository, and the team's folder in it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.team import remote
from agentmem_cli.team.trees import File, Tree, TreeReader
from agentmem_cli.workspace import default_branch, projects, walking
from agentmem_cli.workspace.git import Git, literal, nul_separated
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.layout import IN_REPO
from agentmem_cli.workspace.roster import ROSTER

SETTINGS = f"{IN_REPO}/{ROSTER}"


class CodeRepository:
    """Paths are relative to `top`, except in a Tree, where they are relative to the team's folder."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.git, self.history = Git(top), History(top)
        self.git_folder = projects.git_folder(top)
        self._read = TreeReader(self.history, "")

    @classmethod
    def holding(cls, folder: Path) -> "CodeRepository | None":
        top = projects.checkout_of(folder.resolve())
        return cls(top) if top else None

    @property
    def has_team(self) -> bool:
        return os.path.lexists(self.top / SETTINGS)

    def default_commit(self) -> str:
        """The tip of the default branch, or "" if there is none yet."""
        commits = map(self.history.resolve, default_branch.candidate_refs(self.git_folder))
        return next(filter(None, commits), "")

    def default_name(self) -> str:
        """The default branch's name, or "" if it is not known."""
        for ref in default_branch.candidate_refs(self.git_folder):
            if self.history.resolve(ref):
                full_name = self.git("rev-parse", "--symbolic-full-name", ref)
                origin = projects.main_remote(self.git_folder)
                return full_name.removeprefix(f"refs/remotes/{origin.name}/" if origin else "refs/heads/")
        return ""

    def fetch_default_branch(self) -> None:
        """No other branch is fetched, since that would defeat the user's next `git push --force-with-lease`."""
        origin = projects.main_remote(self.git_folder)
        if origin is None:
            return
        listing = remote.call(self.top, origin.url, "ls_remote", "--symref", "--", origin.name, "HEAD")
        head = re.match(r"ref: refs/heads/(\S+)", listing)
        branch = head[1] if head else self.default_name()  # A bare remote's HEAD may be a branch that nobody pushed.
        if not branch:
            command = default_branch.command_to_name(self.git_folder)
            raise remote.RemoteError(
                f"{remote.without_credentials(origin.url)} names no default branch: push it, and run `{command}`"
            )
        tracking = f"refs/remotes/{origin.name}/{branch}"
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        remote.call(self.top, origin.url, "fetch", *options, "--", origin.name, f"+refs/heads/{branch}:{tracking}")
        if head:
            self.git("symbolic-ref", f"refs/remotes/{origin.name}/HEAD", tracking)

    def tree(self, name: str, revision: str = "") -> Tree:
        """The team's folder at a revision, or else in the work tree."""
        if self.followed(IN_REPO) != IN_REPO:
            raise AgentmemError(f"{IN_REPO} is a symbolic link, which git would not follow: make it a folder")
        found = self.files([IN_REPO], revision)
        paths = found.keys() if revision else found.keys() - self.ignored(found)
        return Tree(name, {path.removeprefix(f"{IN_REPO}/"): found[path] for path in sorted(paths)}, in_repo=True)

    def files(self, places: Iterable[str], revision: str = "") -> dict[str, File]:
        """These files, and all that is in these folders."""
        if revision:
            return dict(self._read(revision, *map(literal, places)).files)
        paths = []
        for place in places:
            if (self.top / place).is_dir():
                inside = walking.list_files(self.top / place, skip=lambda _: False, links=True)
                paths += [f"{place}/{path}" for path in inside]
            elif os.path.lexists(self.top / place):
                paths.append(place)
        return {path: File.at(self.top / path) for path in paths}

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that `git add` would pass over."""
        listing = self.git.attempt("check-ignore", "-z", "--stdin", stdin=nul_separated(list(paths)))
        return set(filter(None, (listing or "").split("\0")))

    def followed(self, path: str) -> str:
        """Where a path leads through symbolic links, as when AGENTS.md is a link to CLAUDE.md."""
        target = Path(os.path.realpath(self.top / path))
        if not target.is_relative_to(self.top) or ".git" in target.relative_to(self.top).parts:
            raise AgentmemError(f"{path} is a link that leads out of the work tree, so agentmem will not write there")
        return target.relative_to(self.top).as_posix()


def repository_of(handle: WorkspaceHandle) -> CodeRepository | None:
    """The work tree that the user is in, if it is one of their project's."""
    if handle.folder and handle.project and handle.workspace.project_at(handle.folder) == handle.project:
        return CodeRepository.holding(handle.folder)
    return None
