"""Whether a conversation in a folder that is gone took place in a worktree of this project.

Git keeps no record of a worktree that was removed, so this goes by what the conversation itself shows.
"""

from functools import cached_property
from pathlib import Path

from agentmem_cli.clients.messages import Conversation, Tool
from agentmem_cli.workspace import projects
from agentmem_cli.workspace.git import Git

COMMON_BRANCHES = {"HEAD", "main", "master", "trunk", "dev", "develop", "development", "next", "staging", "test", "wip"}
FEWEST_FILES = 3  # many repositories share a `src/index.ts` or two


class Clues:
    def __init__(self, project: Path) -> None:
        self._git = Git(project)
        self._name = Path(projects.project_of(project)).name

    def point_here(self, conversation: Conversation) -> bool:
        return self._is_on_our_branch(conversation) or self._has_our_files(conversation)

    def _is_on_our_branch(self, conversation: Conversation) -> bool:
        """Where the client records no branch, the folder may tell: a worktree is usually named after its branch."""
        if conversation.branch:
            return conversation.branch in self._branches
        folder = Path(conversation.cwd).name
        return folder in self._branches or folder.removeprefix(f"{self._name}-") in self._branches

    def _has_our_files(self, conversation: Conversation) -> bool:
        """Its branch may have been merged and deleted, and then the files that it worked on are here."""
        calls = [message for message in conversation.messages if message.name in (Tool.READ, Tool.EDIT)]
        files = {Path(conversation.cwd, target) for call in calls for target in call.target.splitlines()}
        inside = [file.relative_to(conversation.cwd) for file in files if file.is_relative_to(conversation.cwd)]
        nested = {file.as_posix() for file in inside if len(file.parts) > 1}
        ours = nested & self._files
        return len(ours) >= FEWEST_FILES and len(ours) >= len(nested) * 2 / 3

    @cached_property
    def _branches(self) -> set[str]:
        local = self._git.attempt("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or ""
        remote = self._git.attempt("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes") or ""
        return {*local.split(), *remote.split()} - COMMON_BRANCHES

    @cached_property
    def _files(self) -> set[str]:
        return set((self._git.attempt("ls-files", "-z") or "").split("\0"))
