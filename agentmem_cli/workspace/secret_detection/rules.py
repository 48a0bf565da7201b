"""A rule is a pattern for the place where a secret stands, and a test of the value that is found there."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

# A value in quotes, which may be escaped as in JSON, or a word without them. Only one of the groups matches.
QUOTED = (
    r'(?:\\"([^"\n]{1,300}?)\\"|"((?:[^"\\\n]|\\.){1,300}+)"|'
    r"'([^'\n]{1,300}+)'|`([^`\n]{1,300}+)`|[“‘«「]([^”’»」\n]{1,300}+))"
)
# Printable Latin or Cyrillic, up to a quote or an escaped line end.
BARE = r"""((?:[!#-&(-\[\]-_a-~¡-ɏЀ-ӿ]{1,400}+|\\(?![n"])){1,8}+)"""
VALUE = f"""(?:{QUOTED}|(?:\\\\?["'`](?=\\w))?{BARE})"""  # A text that was cut short may lack the closing quote.


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class Rule(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # The pattern is compiled and run only if the text holds one of these, in any case.
    pattern: str  # The secret is its last group that matched, else the whole match.
    accepts: Callable[[str], bool] = bool


def apply(rules: Iterable[Rule], text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for rule in rules:
        if any(map(lowered.__contains__, rule.hints)):
            for match in re.finditer(rule.pattern, text):
                start, end = value_span(match)
                if rule.accepts(text[start:end]):
                    yield Secret(rule.kind, start, end)


def positions_of(hints: Iterable[str], text: str) -> list[int]:
    """Where any of the hints starts, in any letter case. This is many times quicker than a pattern."""
    lowered = text.replace("İ", "i").lower()  # That letter alone would become two, and shift what follows.
    positions = set()
    for hint in hints:
        position = lowered.find(hint)
        while position >= 0:
            positions.add(position)
            position = lowered.find(hint, position + 1)
    return sorted(positions)


def value_span(match: re.Match[str]) -> tuple[int, int]:
    """Where the value is, without the punctuation that follows it in a sentence or a program."""
    start, end = match.span(match.lastindex or 0)
    if match.lastindex and not is_quoted(match):
        value = match.string[start:end].rstrip(".,;:)]}>?|\\")
        end = start + len(value.removesuffix("**").rstrip(".,"))
    return start, end


def is_quoted(match: re.Match[str]) -> bool:
    start, end = match.span(match.lastindex or 0)
    before, after = match.string[start - 1 : start], match.string[end : end + 1]
    return before in tuple("\"'`“‘«「") and after in tuple("\"'`”’»」\\")
