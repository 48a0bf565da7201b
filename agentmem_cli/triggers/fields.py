"""The frontmatter fields `when` and `guard`, as people write them."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.triggers import commands

GUARDS = ("deny", "ask")  # the stricter first
LONGEST_PATTERN = 200
MOST_PATTERNS = 50  # of each sort, in one memory

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*+\})")


class When(NamedTuple):
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commands or self.paths)

    def joined(self, other: "When") -> "When":
        return When(_distinct([*self.commands, *other.commands]), _distinct([*self.paths, *other.paths]))

    def as_field(self) -> dict[str, list[str]] | None:
        return {name: list(patterns) for name, patterns in self._asdict().items() if patterns} or None


def read(value: object) -> tuple[When, list[str]]:
    """The patterns of a `when` that can be used, and what is wrong with the others."""
    if not isinstance(value, Mapping):
        return When(), ["`when` holds `commands` and `paths`, each with a list"] if value else []
    written = {str(name).lower(): patterns for name, patterns in value.items()}
    faults = [f"`when` has `commands` and `paths`, and no `{name}`" for name in written if name not in When._fields]
    usable_commands = _usable(written.get("commands"), "command pattern", commands.fault_of, faults)
    usable_paths: tuple[str, ...] = ()
    if written.get("paths"):
        from agentmem_cli.triggers import paths  # it loads pathspec, which a search does not need

        globs = split_globs(written["paths"]) if isinstance(written["paths"], str) else written["paths"]
        usable_paths = _usable(globs, "glob", paths.fault_of, faults)
    if usable_paths and all(glob.startswith("!") for glob in usable_paths):
        faults.append("a glob with `!` only takes out what an earlier one took in")
    return When(usable_commands, usable_paths), faults


def checked(command_patterns: list[str], globs: list[str]) -> When:
    """For patterns that someone is setting now."""
    when, faults = read({"commands": command_patterns, "paths": globs})
    if faults:
        raise UsageError(faults[0])
    return when


def guard_in(fields: Mapping[str, object]) -> str:
    """`deny`, `ask` or ""."""
    guard = str(fields.get("guard")).strip().lower()
    return guard if guard in GUARDS else ""


def fault_in(fields: Mapping[str, object]) -> tuple[str, str] | None:
    """The first field that is wrong, and why."""
    when, faults = read(fields.get("when"))
    if faults:
        return "when", faults[0]
    if fields.get("guard") and not guard_in(fields):
        return "guard", "a guard is `ask` or `deny`"
    if fields.get("guard") and not when:
        return "guard", "a guard needs a command or a path to stop"
    return None


def split_globs(text: str) -> list[str]:
    """One text may hold several globs with commas between them, as in Cursor's rules."""
    globs = _COMMA_OUTSIDE_BRACES.split(text[: LONGEST_PATTERN * MOST_PATTERNS])
    return [glob.strip(" \"'") for glob in globs if glob.strip()]


def _usable(value: object, noun: str, fault_of: Callable[[str], str], faults: list[str]) -> tuple[str, ...]:
    if value is None:
        return ()
    patterns = list(value) if isinstance(value, list | tuple) else [value]
    if len(patterns) > MOST_PATTERNS:
        faults.append(f"a memory has at most {MOST_PATTERNS} {noun}s")
    usable = []
    for pattern in patterns[:MOST_PATTERNS]:
        if not isinstance(pattern, str) or not pattern.strip().isprintable():
            fault = "it must be one line of text"
        elif len(pattern) > LONGEST_PATTERN:
            fault = f"it is longer than {LONGEST_PATTERN} characters"
        else:
            fault = fault_of(pattern.strip())
        if fault:
            faults.append(f"{str(pattern)[:60]!r} is not a {noun}: {fault}")
        else:
            usable.append(str(pattern).strip())
    return _distinct(usable)


def _distinct(patterns: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(patterns))
