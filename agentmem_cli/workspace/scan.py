"""Which files of a workspace are memory, and a stamp for each that moves whenever the file does."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem_cli.workspace import layout, ledger, merged
from agentmem_cli.workspace.ignoring import OWN_FOLDERS, Rules, is_ignored, rules_in

_SKIPPED = ("node_modules", "__pycache__")
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")


def scan(root: Path) -> dict[str, int]:
    """Every markdown file by its relative path. Links and dot folders are never followed.

    This runs before every search, so it touches each file once, and builds no `Path`.
    """
    stamps: dict[str, int] = {}
    pending: list[tuple[str, Rules, int]] = [("", [], 0)]
    while pending:
        folder, rules, basis = pending.pop()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        rules = rules_in(folder, entries, rules)
        if "SKILL.md" in entries:  # its other pages take their access from it
            with suppress(OSError):
                basis += entries["SKILL.md"].stat().st_ctime_ns + entries["SKILL.md"].stat().st_mtime_ns
        for name, entry in entries.items():
            if name[0] == ".":
                continue
            if name.endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                if not (rules and is_ignored(folder + name, rules)):
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    stamps[folder + name] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, basis))
            elif entry.is_dir(follow_symlinks=False) and name not in _SKIPPED:
                child = f"{folder}{name}/"
                inherited = [rule for rule in rules if rule[0] != ".gitignore"] if child in OWN_FOLDERS else rules
                if not is_ignored(child, inherited):
                    pending.append((child, inherited, _synced(entry.path) if folder == f"{layout.TEAMS}/" else basis))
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
