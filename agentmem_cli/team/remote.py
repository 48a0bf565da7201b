"""Talking to a team's remote: never waiting for a password that nobody can type, and saying why it failed."""

import os
import re
import sys
import threading
from pathlib import Path

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.workspace.git import Git, GitError
from agentmem_cli.workspace.text import one_line

_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]*+@")
_NO_LOGIN = ("terminal prompts disabled", "Authentication failed", "Permission denied", "Host key verification")


class RemoteError(AgentmemError):
    """The remote could not be reached, or it refused."""


class RefusedError(RemoteError):
    """A rule of the remote stopped the push."""


class MovedOnError(RemoteError):
    """The branch is no longer where the push expected it."""


def checked_url(url: str) -> str:
    """A git URL, or a folder's absolute path."""
    if not url.strip() or url.startswith("-") or re.match(r"(?:ext|fd)::", url, re.I) or not url.isprintable():
        raise UsageError(f"{url!r} is not a git remote: give a URL, or the path of a bare repository")
    folder = Path(os.path.expanduser(url))
    return str(folder.resolve()) if os.path.exists(folder) else url


def shown(url: str) -> str:
    """Without the token that an http URL may hold."""
    return _CREDENTIALS.sub("", url) if url.lower().startswith("http") else url


def call(git: Git, url: str, *arguments: str) -> str:
    try:
        return git(*arguments, env=_environment(git), timeout=300 if arguments[0] == "clone" else 120)
    except GitError as error:
        raise _explained(shown(url), _CREDENTIALS.sub("", error.output or str(error))) from error


def _environment(git: Git) -> dict[str, str]:
    if sys.stdin and sys.stdin.isatty() and threading.current_thread() is threading.main_thread():
        return {"GIT_TERMINAL_PROMPT": os.environ.get("GIT_TERMINAL_PROMPT", "1")}
    silent = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    ssh = os.environ.get("GIT_SSH_COMMAND") or git.attempt("config", "core.sshCommand") or ""
    if "plink" in ssh.lower() or (not ssh and "GIT_SSH" in os.environ):  # not OpenSSH, so not its options either
        return silent
    return silent | {"GIT_SSH_COMMAND": f"{ssh or 'ssh'} -o BatchMode=yes -o ConnectTimeout=20"}


def _explained(url: str, said: str) -> RemoteError:
    telling = re.findall(r"(?m)^(?:remote: *+(?:error: )?|fatal: |ssh: | ! \[)(\S.*+)", said) or [said]
    reason = one_line("; ".join(map(_gist, telling[:2])), 300)
    if any(sign in said for sign in ("(stale info)", "(fetch first)", "non-fast-forward", "cannot lock ref")):
        return MovedOnError(f"{url} changed meanwhile ({reason})")
    if "[remote rejected]" in said:
        return RefusedError(f"{url} refused the push ({reason})")
    if any(sign in said for sign in _NO_LOGIN):
        return RemoteError(f"cannot log in to {url} ({reason}): set up a credential helper or an ssh key")
    return RemoteError(f"cannot reach {url} ({reason})")


def _gist(line: str) -> str:
    """Of a rejected ref, git gives the reason last, in brackets."""
    return line.rpartition("(")[2].rstrip(") ") if " -> " in line and "(" in line else line.strip()
