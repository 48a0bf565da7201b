"""Running git so that it never prompts, never runs a repository's hooks, and needs no configured identity."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.text import one_line

TIMEOUT = 120  # seconds
OPTIONS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.quotePath=false"),
    *("-c", "commit.gpgSign=false"),
)
ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# Set when agentmem runs inside a git hook, and they would point every call at that other repository.
INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(AgentmemError):
    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output  # all that git said


def failure(command: str, output: str) -> GitError:
    from agentmem_cli.workspace.redaction import redact  # slow to import, and a hook's git seldom fails

    output = redact(output)  # git quotes a remote's URL, which may hold a token
    return GitError(f"git {command} failed: {one_line(output, 300)}", output)


@dataclass(frozen=True)
class Git:
    folder: Path

    def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}, timeout: float = TIMEOUT) -> str:
        return self.output(*args, stdin=stdin, env=env, timeout=timeout).decode("utf-8", "replace").rstrip("\n")

    def output(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}, timeout: float = TIMEOUT) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name not in INHERITED}
        environment |= {**ENVIRONMENT, **env}
        command = ["git", "-C", str(self.folder), *OPTIONS, *args]
        try:
            done = subprocess.run(command, input=stdin, env=environment, capture_output=True, timeout=timeout)
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} did not finish in {timeout:.0f} s") from None
        if done.returncode:
            raise failure(args[0], (done.stderr or done.stdout).decode("utf-8", "replace"))
        return done.stdout

    def attempt(self, *args: str, stdin: bytes = b"") -> str | None:
        """For questions, where failing is an answer."""
        try:
            return self(*args, stdin=stdin)
        except GitError:
            return None

    def file_at(self, revision: str, path: str) -> bytes | None:
        try:
            return self.output("cat-file", "blob", f"{revision}:./{path}")
        except GitError:
            return None

    def identity(self, user: str) -> dict[str, str]:
        """Variables that fill in whatever git's own configuration lacks."""
        configured = (self.attempt("config", "--get-regexp", r"^user\.(name|email)$") or "").split()
        fallback = {"name": user, "email": f"{user}@agentmem.invalid"}
        return {
            variable: os.environ.get(variable) or value
            for key, value in fallback.items()
            if f"user.{key}" not in configured
            for variable in (f"GIT_AUTHOR_{key.upper()}", f"GIT_COMMITTER_{key.upper()}")
        }


def nul_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def literal(path: str) -> str:
    """A pathspec in which `*` and `[` are just characters."""
    return f":(literal){path}"
