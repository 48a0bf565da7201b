"""Telling when a text only repeats what an agent has been given already."""

import re
from collections.abc import Set

from agentmem_cli.workspace.text import digest

_LABEL = re.compile(r"^- (?:The user: |\*\*\w+:\*\* )")  # as a snapshot or a log opens a bullet
_CITATION = re.compile(r"(?<!\S)\[[^\[\]\n]{1,400}\]\s*+$")
_WORD_OR_OPERATOR = re.compile(r"\w+|[<>=+#]")


def fingerprints(text: str) -> set[str]:
    """A hash of each line's words, which is the same in a file, a loadout and a recalled bullet."""
    found = set()
    for line in text.split("\n"):
        bare = _CITATION.sub("", _LABEL.sub("", line))
        words = _WORD_OR_OPERATOR.findall(bare.casefold())
        if words and not line.startswith("#"):
            found.add(digest(" ".join(words), length=12))
    return found


def is_repeat(text: str, given: Set[str]) -> bool:
    """Whether every line of the text is among these fingerprints."""
    own = fingerprints(text)
    return bool(own) and own <= given
