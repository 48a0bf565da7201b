"""The files that an instruction file pulls in with `@path`."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.workspace import limits, markdown
from agentmem_cli.workspace.text import decode_text

TEXT_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".rst", ".adoc", ".txt")
DEEPEST = 5  # as far as Claude Code follows them
OUTSIDE, NOT_PROSE, MISSING = "outside the project", "not markdown or plain text", "named with @, but missing"

_INCLUDE = re.compile(r"(?<![^\s(*_])@((?:\\ |[\w~./-])++)")


@dataclass
class Included:
    files: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)  # each with the reason


def names_in(text: str) -> list[str]:
    """What follows each `@` outside code and comments. It may be a person's handle, and no file."""
    if "@" not in text:
        return []
    prose = markdown.blank_code(markdown.without_comments(text))
    return [name.replace("\\ ", " ").rstrip("._") for name in _INCLUDE.findall(prose)]


def follow(files: Iterable[Path], project: Path) -> Included:
    """Nothing outside the project is read: a file that came with a clone may name anything."""
    included = Included()
    level = [file.resolve() for file in files]
    seen = set(level)
    for _ in range(DEEPEST):
        named = dict.fromkeys(target for file in level for target in _targets(file))
        level = []
        for target in named:
            if target in seen:
                continue
            seen.add(target)
            if reason := _why_not(target, project):
                included.left_out[target] = reason
            else:
                level.append(target)
        included.files += level
    return included


def _targets(file: Path) -> list[Path]:
    try:
        if file.stat().st_size > limits.FILE_BYTES:
            return []
        names = names_in(decode_text(file.read_bytes()))
    except OSError:  # whoever reads the file for its text says so
        return []
    paths = [Path(os.path.realpath(file.parent / os.path.expanduser(name))) for name in names]
    return [path for path in paths if os.path.isfile(path) or path.suffix.lower() in TEXT_SUFFIXES]


def _why_not(target: Path, project: Path) -> str:
    if not target.is_relative_to(project):
        return OUTSIDE
    if not os.path.isfile(target):
        return MISSING
    if target.suffix.lower() not in TEXT_SUFFIXES and target.name != "README":
        return NOT_PROSE
    return ""
