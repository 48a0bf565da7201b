"""What `.gitignore` and `.agentmemignore` files exclude."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.text import decode_text

_IGNORE_FILES = (".gitignore", ".agentmemignore")
# Git ignores these two on purpose, and they are memory all the same.
OWN_FOLDERS = (layout.FOLDERS["session"] + "/", layout.TEAMS + "/")

# An ignore file's name, the folder that it stands in, and its patterns.
Rules = list[tuple[str, str, Any]]


def rules_in(folder: str, entries: dict[str, os.DirEntry[str]], inherited: Rules) -> Rules:
    rules = inherited
    for name in _IGNORE_FILES:
        if name in entries and not (name == ".gitignore" and folder in OWN_FOLDERS):
            from pathspec import GitIgnoreSpec

            with suppress(OSError):
                if entries[name].is_file(follow_symlinks=False):
                    lines = decode_text(Path(entries[name].path).read_bytes()).split("\n")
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


def is_ignored(path: str, rules: Rules) -> bool:
    for _, folder, patterns in reversed(rules):
        if (verdict := patterns.check_file(path[len(folder) :]).include) is not None:
            return bool(verdict)
    return False
