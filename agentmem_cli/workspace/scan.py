"""Which files of a workspace are memory, and a stamp for each that moves whenever the file does."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem_cli.workspace import kinds, layout, ledger, merged
from agentmem_cli.workspace.walking import walk

# Git ignores these two on purpose, and they are memory all the same.
_OWN_FOLDERS = (kinds.FOLDERS["session"] + "/", layout.TEAMS + "/")
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")


def scan(root: Path) -> dict[str, int]:
    """Every markdown file by its relative path. Links and dot folders are never followed.

    This runs before every search, so it touches each file once, and builds no `Path`.
    """
    stamps: dict[str, int] = {}
    inherited: dict[str, int] = {}  # by folder: the stamps of other files that decide how its own are read
    for folder, entries in walk(root, ignore_files=True, despite_git=_OWN_FOLDERS):
        parent = folder[: folder.rfind("/", 0, -1) + 1]
        basis = _synced(f"{root}/{folder}") if parent == f"{layout.TEAMS}/" else inherited.get(parent, 0)
        if "SKILL.md" in entries:  # its other pages take their access from it
            with suppress(OSError):
                basis += entries["SKILL.md"].stat().st_ctime_ns + entries["SKILL.md"].stat().st_mtime_ns
        inherited[folder] = basis
        for name, entry in entries.items():
            if name[0] != "." and name.endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                stamps[folder + name] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, basis))
    return stamps


def _synced(clone: str) -> int:
    """A sync changes how a team's files are read, even those that it leaves as they were."""
    with suppress(OSError):
        return os.stat(f"{clone}/{merged.MANIFEST}").st_mtime_ns
    return 0


def forgotten_stamp(root: Path) -> int:
    """Moves whenever something is forgotten, here or in a clone that was pulled."""
    with suppress(OSError), os.scandir(root / ledger.FORGOTTEN) as listing:
        return sum(hash((entry.stat().st_mtime_ns, entry.stat().st_size)) for entry in listing)
    return 0
