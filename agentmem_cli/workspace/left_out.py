"""The markdown in a workspace's folder that is not read as memory, each file with the reason."""

import os
from collections import defaultdict
from pathlib import Path

from agentmem_cli.workspace import layout, scan, walking

IGNORED = "excluded by a .gitignore or .agentmemignore"
LINKED = "behind a symbolic link, which is never followed"
DOTTED = "hidden by a leading dot"


def unread_files(root: Path) -> dict[str, list[str]]:
    """Paths by the reason. A linked folder counts as one."""
    read = scan.scan(root)
    found = defaultdict(list)
    for path in sorted(walking.list_files(root, skip=_holds_no_notes, links=True)):
        if (root / path).is_symlink():
            if scan.is_markdown(path) or os.path.isdir(root / path):
                found[LINKED].append(path)
        elif scan.is_markdown(path) and path not in read:
            found[DOTTED if "/." in f"/{path}" else IGNORED].append(path)
    return dict(found)


def _holds_no_notes(folder: str) -> bool:
    name = folder.rpartition("/")[2]
    is_installed = walking.is_clutter(name) and not name.startswith(".")
    return is_installed or name in (".git", ".venv", ".obsidian", ".trash") or folder in (layout.TEAMS, layout.LEDGER)
