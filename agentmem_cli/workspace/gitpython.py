"""GitPython under the guards of `git.py`. Importing it takes 110 ms, so go through `history.open_repo`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import git

from agentmem_cli.workspace.git import ENVIRONMENT, INHERITED, OPTIONS, TIMEOUT, GitError, failure


class GuardedGit(git.Git):
    """Every call has our settings and a time-out (`kill_after_timeout`), and fails with GitError."""

    def execute(self, command: Sequence[Any], **options: Any) -> Any:  # type: ignore[override]
        program, *arguments = command
        env = options["env"] = {**ENVIRONMENT, **(options.get("env") or {})}
        # GitPython can only add to the environment, so `env -u` removes what would point git at another repository.
        unset = [f"-u{name}" for name in INHERITED if name in os.environ and name not in env]
        launcher = ["env", *unset] if unset else []
        timeout = options.pop("kill_after_timeout", None) or TIMEOUT
        if sys.platform != "win32":  # where GitPython refuses the option
            options["kill_after_timeout"] = timeout
        try:
            return super().execute([*launcher, program, *OPTIONS, *arguments], **options)
        except git.GitCommandNotFound:
            raise GitError("git is not installed, or not on PATH") from None
        except git.GitCommandError as error:
            # GitPython wraps what git said in "stderr: '...'".
            said = (error.stderr or error.stdout).partition("'")[2].removesuffix("'")
            if said.startswith("Timeout: "):
                raise GitError(f"git {arguments[0]} did not finish in {timeout:.0f} s") from None
            raise failure(arguments[0], said) from None


class GuardedRepo(git.Repo):
    GitCommandWrapperType = GuardedGit


def open_guarded(folder: Path) -> git.Repo:
    # GitPython reads these as it opens a repository, and has no argument that overrides them.
    hidden = {name: os.environ.pop(name) for name in INHERITED if name in os.environ}
    try:
        repo = GuardedRepo(folder, search_parent_directories=True, expand_vars=False)
    except (git.InvalidGitRepositoryError, git.NoSuchPathError):
        raise GitError(f"{folder} is not in a git repository") from None
    finally:
        os.environ.update(hidden)
    repo.git = GuardedGit(folder)
    return repo
