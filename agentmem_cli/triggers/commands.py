"""Patterns for commands, such as `npm install*`: what they match, and which are refused."""

import re
from fnmatch import fnmatchcase

from agentmem_cli.triggers.shell import program_name

ANY_PROGRAM = "*"
FARTHEST_VERB = 12  # the values of options may come before it
LONGEST_CLUSTER = 4  # letters, as in `-rf`; a longer word, such as `-delete`, is one option

_WILDCARD = re.compile(r"[*?\[]")


def words_of(pattern: str) -> list[str]:
    if not any(character in pattern for character in "'\"\\"):
        return pattern.split()
    import shlex  # few patterns have quotes, and hooks are spared the import

    return shlex.split(pattern)


def fault_of(pattern: str) -> str:
    """Why this cannot be a pattern, or "" if it can."""
    try:
        words_of(pattern)
    except ValueError:
        return "a quote is not closed, or it ends in a backslash"
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "x", pattern)
    if not unquoted.strip("*? ") or not "".join(words_of(pattern)).strip():
        return "it names no command"
    if unquoted.startswith("^") or unquoted.endswith("$") or re.search(r"[()]", unquoted):
        return "it is not a regular expression: write the command, with `*` for any text"
    if re.search(r"[;&|<>`]", unquoted):
        return "each command of a line is matched alone and without its redirections, so leave out `; & | < >`"
    if unquoted.startswith("-"):
        return "it must start with a program, or with `*` for any"
    if re.search(r"\[(?![^\]]+\])", unquoted):
        return "a `[` is not closed"
    return ""


def program_of(pattern: str) -> str:
    first = words_of(pattern)[0]
    return ANY_PROGRAM if _WILDCARD.search(first) else program_name(first)


def key_of(pattern: str) -> str:
    """What every matching command has, by which the pattern is looked up: its program, and its verb if it has one."""
    program, second = program_of(pattern), [*words_of(pattern), ""][1]
    is_verb = second and not second.startswith("-") and not _WILDCARD.search(second)
    return f"{program} {second}" if is_verb and program != ANY_PROGRAM else program


def keys_for(words: list[str]) -> set[str]:
    """The keys of all the patterns that may match a simple command."""
    program = program_name(words[0])
    operands = [word for word in words[1:] if not word.startswith("-")]
    return {ANY_PROGRAM, program, *(f"{program} {word}" for word in operands[:FARTHEST_VERB])}


def matches(pattern: str, words: list[str]) -> bool:
    """Whether a simple command starts as the pattern does. Options may stand anywhere, in either."""
    first, *wanted = words_of(pattern)
    program, *arguments = words
    if not _WILDCARD.search(first):
        first = program_name(first)
    if "/" not in first:
        program = program_name(program)
    if _is_like(program, first) and _has_arguments(arguments, wanted):
        return True
    # A `*` may also stand for several words, as in `*DROP TABLE*`.
    line, whole = " ".join([program, *arguments]), " ".join([first, *wanted])
    return "*" in whole and (_is_like(line, whole) or _is_like(line, whole + " *"))


def _has_arguments(arguments: list[str], wanted: list[str]) -> bool:
    options = [word for word in arguments if word.startswith("-")]
    if not all(_has_option(options, word) for word in wanted if word.startswith("-")):
        return False
    operands = [word for word in wanted if not word.startswith("-")]
    may_be_value = False  # of the option before it, as `app` is in `git -C app push`
    for word in arguments:
        if not operands:
            break
        is_option = word.startswith("-")
        if not is_option and _is_like(word, operands[0]):
            operands.pop(0)
        elif not is_option and not may_be_value:
            return False
        may_be_value = is_option and "=" not in word
    return operands in ([], ["*"])


def _has_option(options: list[str], wanted: str) -> bool:
    if any(_is_like(option, wanted) or option.startswith(wanted + "=") for option in options):
        return True
    letters = {letter for option in options for letter in _cluster(option)}
    needed = _cluster(wanted.rstrip("*"))
    return bool(needed) and letters.issuperset(needed)


def _cluster(option: str) -> str:
    """The letters of short options that are written together."""
    letters = option[1:]
    return letters if letters.isalpha() and len(letters) <= LONGEST_CLUSTER else ""


def _is_like(text: str, glob: str) -> bool:
    wildcard = _WILDCARD.search(glob)
    if not wildcard:
        return text == glob
    # Comparing the start first spares most globs their compilation.
    return text.startswith(glob[: wildcard.start()]) and fnmatchcase(text, glob)
