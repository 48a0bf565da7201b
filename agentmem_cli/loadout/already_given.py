"""Telling when a text only repeats what an agent has been given already."""

import re
import unicodedata
from collections.abc import Set

from agentmem_cli.workspace.text import digest

_LABEL = re.compile(r"^- (?:The user: |\*\*\w+:\*\* )")  # as a snapshot or a log opens a bullet
_CITATION = re.compile(r"(?<!\S)\[[^\[\]\n]{1,400}\]\s*+$")
_WORD_OR_OPERATOR = re.compile(r"\w+|[<>=+#]")


def fingerprints(text: str) -> set[str]:
    """A hash of each line's words, which is the same in a file, a loadout and a recalled bullet."""
    found = set()
    for line in text.split("\n"):
        words = plain_words(_CITATION.sub("", _LABEL.sub("", line)))
        if words and not line.startswith("#"):
            found.add(digest(words, length=12))
    return found


def marks_of(text: str) -> set[str]:
    """Its fingerprints, and a hash of each line with a label, so that a memory with a new warning is given again."""
    labelled = [line for line in text.split("\n") if _CITATION.search(line)]
    return fingerprints(text) | {digest(line, length=12) for line in labelled}


def plain_words(text: str) -> str:
    return " ".join(_WORD_OR_OPERATOR.findall(unicodedata.normalize("NFC", text).casefold()))


def is_repeat(text: str, given: Set[str]) -> bool:
    """Whether every line of the text is among these fingerprints."""
    own = fingerprints(text)
    return bool(own) and own <= given
