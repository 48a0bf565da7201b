"""Globs for paths, which work as in .gitignore, with `{a,b}` for either as the clients' own rules have it."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from pathspec import GitIgnoreSpec

from agentmem_cli.triggers.action import ANY_FILE

MOST_ALTERNATIVES = 64

_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{},]*+,[^{}]*+)\}")
_ESCAPED = re.compile(r"\\(.)")
_WILDCARD = re.compile(r"[*?\[\]\\]")


def alternatives(glob: str) -> list[str]:
    """The glob as lines of a .gitignore. Past the limit, braces are left as they are."""
    done: list[str] = []
    waiting = [re.sub(r"^(!?)\./", r"\1/", glob)]
    while waiting and len(done) + len(waiting) <= MOST_ALTERNATIVES:
        line = waiting.pop(0)
        if braces := _ALTERNATIVES.search(line):
            waiting += [line[: braces.start()] + choice + line[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(line)
    return done + waiting


def fault_of(glob: str) -> str:
    """Why this cannot be a glob, or "" if it can."""
    lines = alternatives(glob)
    if len(lines) > MOST_ALTERNATIVES:
        return f"its braces give more than {MOST_ALTERNATIVES} alternatives"
    if ".." in glob.split("/") or glob.startswith(f"{Path.home().as_posix()}/"):
        return "write it from the top of the repository, as in .gitignore"
    if re.search(r"\\\w", glob):
        return "folders are separated by `/`"
    if re.search(r"(?<!\\)\[(?![^\]]+\])", glob):
        return "a `[` is not closed"
    try:
        is_usable = all(regex_of(line) for line in lines)
    except (ValueError, re.error):
        is_usable = False
    return "" if is_usable else "a .gitignore would pass over this line"


def first_match(globs: Sequence[str], names: Sequence[str]) -> str:
    """The glob that takes in a file, known by any of these names; "" if none does, or a later `!` takes it out."""
    return first_matching_name(globs, names)[0]


def first_matching_name(globs: Sequence[str], names: Iterable[str]) -> tuple[str, str]:
    """The glob that takes in one of these names, and that name. Both are "" if there is none."""
    lines = [(line, glob) for glob in globs for line in alternatives(glob)]
    patterns = GitIgnoreSpec.from_lines(line for line, _ in lines)
    for name in names:
        result = patterns.check_file(name)
        if result.include and result.index is not None:
            return lines[result.index][1], name
    return "", ""


def regex_of(line: str) -> str:
    """For matching without pathspec, which is slow to import. It is "" for a line that matches nothing."""
    for pattern in GitIgnoreSpec.from_lines([line]).patterns:
        if pattern.regex is not None:
            return str(pattern.regex.pattern)
    return ""


def fixed_starts(globs: Sequence[str]) -> list[str]:
    """What the matching paths start with, in whole names: `db/migrations`, or "" for a glob that matches anywhere."""
    starts = []
    for glob in globs:
        if glob.startswith("!"):
            continue
        for line in alternatives(glob):
            is_anchored = "/" in line.rstrip("/")
            names = line.strip("/").split("/") if is_anchored else []
            fixed = takewhile(lambda name: not _WILDCARD.search(_ESCAPED.sub("", name)), names)
            starts.append(_ESCAPED.sub(r"\1", "/".join(fixed)))
    return list(dict.fromkeys(starts))


def key_of(line: str) -> str:
    """A folder, a file name or a suffix that every matching path has, by which the line is looked up."""
    parts = line.strip("/").split("/")
    for part in reversed(parts):
        if part and not _WILDCARD.search(part):
            return part
    _, dot, suffix = parts[-1].rpartition(".")
    return dot + suffix if dot and not _WILDCARD.search(suffix) else ANY_FILE
