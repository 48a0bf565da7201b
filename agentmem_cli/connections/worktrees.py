"""A project's worktrees, and the git hook that connects each new one.

A client's settings in a project are untracked, so a new worktree starts without them.
"""

import shlex
from pathlib import Path

from agentmem_cli.workspace import projects
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.text import decode_text

# Git gives a previous commit of all zeros only for a checkout that is new.
_HEADER = """\
#!/bin/sh
# Connects each new worktree. `agentmem connect` wrote this file, and `agentmem disconnect` removes it.
case "$1" in *[!0]*) exit 0 ;; esac
"""
_QUIETLY = " >/dev/null 2>&1 || true"


def listed(checkout: Path) -> list[Path]:
    """The repository's work trees as git records them, the main one first. Some may have been deleted."""
    if not projects.checkout_of(checkout):
        return []
    entries = (Git(checkout).attempt("worktree", "list", "--porcelain") or "").split("\n\n")
    paths = [entry.partition("\n")[0] for entry in entries if entry and "bare" not in entry.split("\n")]
    return [Path(path.removeprefix("worktree ")) for path in paths]


def hook_file(checkout: Path) -> Path:
    return projects.git_folder(checkout) / "hooks" / "post-checkout"


def hook_text(checkout: Path) -> str:
    file = hook_file(checkout)
    return decode_text(file.read_bytes()) if file.is_file() else ""


def is_hook_ours(checkout: Path) -> bool:
    """False if the repository has a hook of its own there, or keeps its hooks elsewhere."""
    # `Git` itself sets this key for every call, which makes one value.
    settings = (Git(checkout).attempt("config", "--get-all", "core.hooksPath") or "").split("\n")
    file = hook_file(checkout)
    if len(settings) > 1 or file.is_symlink() or file.parent.is_symlink():
        return False
    return not file.exists() or hook_text(checkout).startswith(_HEADER)


def with_command(text: str, client: str, command: list[str] | None) -> str:
    """The hook with this command for a client, or with none; "" once it is empty. Another's hook stays as it is."""
    if text and not text.startswith(_HEADER):
        return text
    ending = f"{_QUIETLY}  # {client}\n"
    wanted = [shlex.join(command) + ending] if command else []
    lines = text.removeprefix(_HEADER).splitlines(keepends=True)
    lines = [line for line in lines if line in wanted or not line.endswith(ending)]
    lines += [line for line in wanted if line not in lines]
    return _HEADER + "".join(lines) if lines else ""
