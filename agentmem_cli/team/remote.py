"""Running git against a team's remote. It asks for a password only on a terminal, and explains a failure."""

import os
import re
import sys
import threading
from pathlib import Path

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.workspace.git import TIMEOUT, Git, GitError
from agentmem_cli.workspace.git_history import guarded_git
from agentmem_cli.workspace.text import one_line

CLONE_TIMEOUT = 300  # seconds
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]*+@")
_BRANCH_MOVED = ("(stale info)", "(fetch first)", "non-fast-forward", "cannot lock ref")
_NO_LOGIN = ("terminal prompts disabled", "Authentication failed", "Permission denied", "Host key verification")


class RemoteError(AgentmemError):
    """The remote could not be reached, or it refused."""


class RefusedError(RemoteError):
    """A rule of the remote stopped the push."""


class BranchMovedError(RemoteError):
    """The branch is no longer where the push expected it."""


def checked_url(url: str) -> str:
    """A git URL, or a folder's absolute path."""
    if not url.strip() or url.startswith("-") or re.match(r"(?:ext|fd)::", url, re.I) or not url.isprintable():
        raise UsageError(f"{url!r} is not a git remote: give a URL, or the path of a bare repository")
    folder = Path(os.path.expanduser(url))
    return str(folder.resolve()) if os.path.exists(folder) else url


def without_credentials(url: str) -> str:
    """An http URL may hold a token. The user in an ssh URL is no secret, and stays."""
    return _CREDENTIALS.sub("", url) if url.lower().startswith("http") else url


def call(folder: Path, url: str, command: str, *arguments: str) -> str:
    """`command` is GitPython's name for it, such as `ls_remote`."""
    timeout = CLONE_TIMEOUT if command == "clone" else TIMEOUT
    try:
        run = getattr(guarded_git(folder), command)
        return str(run(*arguments, env=_environment(Git(folder)), kill_after_timeout=timeout))
    except GitError as error:
        raise _explain(without_credentials(url), _CREDENTIALS.sub("", error.output or str(error))) from error


def _environment(git: Git) -> dict[str, str]:
    if sys.stdin and sys.stdin.isatty() and threading.current_thread() is threading.main_thread():
        return {"GIT_TERMINAL_PROMPT": os.environ.get("GIT_TERMINAL_PROMPT", "1")}
    silent = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    ssh = os.environ.get("GIT_SSH_COMMAND") or git.attempt("config", "core.sshCommand") or ""
    if "plink" in ssh.lower() or (not ssh and "GIT_SSH" in os.environ):  # not OpenSSH, so not its options either
        return silent
    return silent | {"GIT_SSH_COMMAND": f"{ssh or 'ssh'} -o BatchMode=yes -o ConnectTimeout=20"}


def _explain(url: str, output: str) -> RemoteError:
    lines = re.findall(r"(?m)^(?:remote: *+(?:error: )?|fatal: |ssh: | ! \[)(\S.*+)", output) or [output]
    reason = one_line("; ".join(map(_reason_in, lines[:2])), 300)
    if any(sign in output for sign in _BRANCH_MOVED):
        return BranchMovedError(f"{url} changed meanwhile ({reason})")
    if "[remote rejected]" in output:
        return RefusedError(f"{url} refused the push ({reason})")
    if any(sign in output for sign in _NO_LOGIN):
        return RemoteError(f"cannot log in to {url} ({reason}): set up a credential helper or an ssh key")
    return RemoteError(f"cannot reach {url} ({reason})")


def _reason_in(line: str) -> str:
    """For a rejected ref, git puts the reason last, in brackets."""
    return line.rpartition("(")[2].rstrip(") ") if " -> " in line and "(" in line else line.strip()
