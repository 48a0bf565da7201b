"""The remote, through a clone in the cache. Its history is one line, with a commit for each run that sent files."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import remote
from agentmem_cli.team.clones import BRANCHES, Clone
from agentmem_cli.team.trees import EXECUTABLE, PLAIN, Edits
from agentmem_cli.workspace import config, git_locks, layout
from agentmem_cli.workspace.git_history import TreeEntry
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.text import decode_text

Entries = dict[str, TreeEntry]  # by path


class Store:
    """What the remote holds at the moment that this is made."""

    def __init__(self, folder: Path, url: str) -> None:
        self.shown_url = remote.without_credentials(url)
        self._clone = _up_to_date(folder, url)
        self.history = self._clone.history
        branches = self.history.refs(BRANCHES)
        self._branch = _branch_among(list(branches), self.history.current_branch())
        self.tip = branches.get(self._branch, "")
        self.entries: Entries = self.entries_at(self.tip) if self.tip else {}

    def entries_at(self, commit: str) -> Entries:
        return {path: entry for path, entry in self.history.tree(commit).items() if entry.mode in (PLAIN, EXECUTABLE)}

    def owner(self) -> str:
        """Whose backup it is, or "" if the remote is empty. Any other repository is refused."""
        if not self.tip:
            return ""
        if ROSTER in self.entries:
            raise AgentmemError(f"{self.shown_url} is a team's repository, and private memory never goes there")
        settings = self.history.file_at(self.tip, layout.CONFIG)
        if settings is None:
            raise AgentmemError(
                f"{self.shown_url} holds something other than a backup, perhaps code:"
                " make a new private repository, with no README"
            )
        return config.parse(decode_text(settings), f"the backup's {layout.CONFIG}").owner

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Of those that are still there: a purge removes old ones."""
        request = "".join(f"{blob}\n" for blob in blobs).encode()
        answers = self._clone.git("cat-file", "--batch-check", stdin=request).split("\n") if request else []
        present = [answer.split()[0] for answer in answers if not answer.endswith("missing")]
        return self.history.blobs(present) if present else {}

    def origins(self) -> list[str]:
        """The first commit, and those of the histories that it has replaced."""
        if not self.tip:
            return []
        first = self.history.log("--max-parents=0", self.tip)[0]
        replaced = [line.split()[-1] for line in first.message.split("\n") if line.startswith("Replaces: ")]
        return [first.id, *replaced]

    def commit(self, edits: Edits, user: str) -> str:
        return self._clone.commit(edits, "Back up the workspace\n", [self.tip] if self.tip else [], user)

    def without_history(self, user: str) -> str:
        """The same files in a first commit, which names what it replaces so that other machines can follow."""
        message = "Start the backup again after a purge\n\n" + "".join(f"Replaces: {one}\n" for one in self.origins())
        git = self._clone.git
        return git("commit-tree", f"{self.tip}^{{tree}}", stdin=message.encode(), env=git.identity(user))

    def push(self, commit: str, is_new_history: bool) -> None:
        self._clone.push(commit, self._branch, replacing=self.tip if is_new_history else None)
        self.tip = commit


def _up_to_date(folder: Path, url: str) -> Clone:
    clone = Clone(folder)
    if (folder / ".git").is_dir() and clone.git.attempt("config", "remote.origin.url") == url:
        git_locks.clear_stale(folder)
        remote.call(folder, url, "fetch", "--quiet", "--prune", "--no-tags", "origin")
        return clone
    unfinished = folder.with_suffix(".new")
    for leftover in (folder, unfinished):
        shutil.rmtree(leftover, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    options = ("--quiet", "--no-checkout", "--no-tags", "--no-local", "--template=", "--origin=origin")
    remote.call(folder.parent, url, "clone", *options, "--", url, str(unfinished))
    unfinished.rename(folder)
    return clone


def _branch_among(branches: list[str], default: str) -> str:
    """A remote's default branch may be one that nobody has pushed."""
    if branches and default not in branches:
        return "main" if "main" in branches else branches[0]
    return default or "main"
