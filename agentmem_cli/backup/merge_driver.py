"""Lets a person's own `git pull` merge the files that distilling writes, as a backup does."""

import shlex
import sys
from pathlib import Path

from agentmem_cli.workspace import kinds, layout
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import Workspace

_FOLDERS = [kinds.FOLDERS[kind] for kind in ("atom", "procedure", "scenario", "profile", "snapshot")]
_PATTERNS = [layout.PROFILE, layout.SNAPSHOT, *(f"{folder}/*.md" for folder in _FOLDERS)]
_ATTRIBUTES = "".join(f"/{pattern} merge=agentmem\n" for pattern in _PATTERNS).encode()


def install(workspace: Workspace) -> None:
    """Only in the repository that agentmem made. Nothing of it is committed, so no clone is given a command."""
    if workspace.config.commit != "own" or not (workspace.root / ".git").is_dir():
        return
    # After a real conflict, or once agentmem is uninstalled, git merges the file as it would have.
    command = f"{shlex.quote(sys.executable)} -P -m {__name__} %P %O %A %B 2>/dev/null || git merge-file %A %O %B"
    Git(workspace.root).attempt("config", "merge.agentmem.driver", command)
    file = workspace.root / ".git/info/attributes"
    before = file.read_bytes() if file.is_file() else b""
    if _ATTRIBUTES not in before:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(_ATTRIBUTES + before)  # a later line wins, so a person's own still do


def main(path: str, base: str, ours: str, theirs: str) -> int:
    from agentmem_cli.backup.merging import merge  # `init` imports this module, and merges nothing

    merged = merge(path, *(Path(file).read_bytes() for file in (base, ours, theirs)))
    if not merged.is_clean:
        return 1
    Path(ours).write_bytes(merged.data)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
