"""Which files of a workspace are memory, and a stamp for each that moves whenever the file does."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import layout, ledger, merged
from agentmem_cli.workspace.text import readable

_IGNORE_FILES = (".gitignore", ".agentmemignore")
_SKIPPED = ("node_modules", "__pycache__")
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")
# Git ignores these two on purpose, and they are memory all the same.
_OWN_FOLDERS = (layout.FOLDERS["session"] + "/", layout.TEAMS + "/")

# An ignore file's name, the folder that it stands in, and its patterns.
_Rules = list[tuple[str, str, Any]]


def scan(root: Path) -> dict[str, int]:
    """Every markdown file by its relative path. Links and dot folders are never followed.

    This runs before every search, so it touches each file once, and builds no `Path`.
    """
    stamps: dict[str, int] = {}
    pending: list[tuple[str, _Rules, int]] = [("", [], 0)]
    while pending:
        folder, rules, synced = pending.pop()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        rules = _rules_in(folder, entries, rules)
        for name, entry in entries.items():
            if name[0] == ".":
                continue
            if name.endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                if not (rules and _is_ignored(folder + name, rules)):
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    stamps[folder + name] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, synced))
            elif entry.is_dir(follow_symlinks=False) and name not in _SKIPPED:
                child = f"{folder}{name}/"
                inherited = [rule for rule in rules if rule[0] != ".gitignore"] if child in _OWN_FOLDERS else rules
                if not _is_ignored(child, inherited):
                    pending.append((child, inherited, _synced(entry.path) if folder == _OWN_FOLDERS[1] else synced))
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


def _rules_in(folder: str, entries: dict[str, os.DirEntry[str]], inherited: _Rules) -> _Rules:
    rules = inherited
    for name in _IGNORE_FILES:
        if name in entries and not (name == ".gitignore" and folder in _OWN_FOLDERS):
            from pathspec import GitIgnoreSpec

            with suppress(OSError):
                if entries[name].is_file(follow_symlinks=False):
                    lines = readable(Path(entries[name].path).read_bytes()).split("\n")
                    rules = [*rules, (name, folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]
    return rules


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot read, where pathspec would refuse the whole file."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_ignored(path: str, rules: _Rules) -> bool:
    for _, folder, patterns in reversed(rules):
        if (verdict := patterns.check_file(path[len(folder) :]).include) is not None:
            return bool(verdict)
    return False
