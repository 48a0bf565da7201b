"""What `.gitignore` and `.agentmemignore` files exclude."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentmem_cli.workspace.user import read_settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreFile(NamedTuple):
    name: str
    folder: str
    patterns: "GitIgnoreSpec"


Rules = list[IgnoreFile]  # outermost first


def rules_in(folder: str, entries: dict[str, os.DirEntry[str]], use_gitignore: bool = True) -> Rules:
    names = (".gitignore", ".agentmemignore") if use_gitignore else (".agentmemignore",)
    rules = []
    for name in names:
        with suppress(OSError):
            if name in entries and entries[name].is_file(follow_symlinks=False):
                rules.append(IgnoreFile(name, folder, _read_patterns(Path(entries[name].path))))
    return rules


def without_gitignore(rules: Rules) -> Rules:
    return [file for file in rules if file.name != ".gitignore"]


def is_ignored(path: str, rules: Rules) -> bool:
    for file in reversed(rules):
        verdict = file.patterns.check_file(path.removeprefix(file.folder)).include
        if verdict is not None:
            return verdict
    return False


def _read_patterns(file: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # most workspaces have no ignore file, and a search there skips this import

    readable = []
    for line in read_settings(file).split("\n"):
        with suppress(ValueError):  # git passes over a line that it cannot read, where pathspec refuses the whole file
            GitIgnoreSpec.from_lines([line])
            readable.append(line)
    return GitIgnoreSpec.from_lines(readable)
