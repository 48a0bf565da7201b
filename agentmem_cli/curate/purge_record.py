"""What was purged in a workspace that has a backup, so that its other machines can purge the same."""

from collections.abc import Iterable
from pathlib import Path

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.text import digest

FILE = f"{layout.LEDGER}/purged.txt"
_WORDS = "words-"


def of_path(path: str) -> str:
    return digest(path)


def of_words(words: str) -> str:
    """Long enough to confirm a candidate, and so short that countless guesses at a secret fit it."""
    return _WORDS + digest(" ".join(words.casefold().split()), length=4)


def is_of_words(mark: str) -> bool:
    return mark.startswith(_WORDS)


def read(root: Path) -> set[str]:
    file = root / FILE
    return set(file.read_text(encoding="ascii", errors="ignore").split()) if file.is_file() else set()


def add(change: Change, paths: Iterable[str], words: Iterable[str]) -> None:
    marks = {*map(of_path, paths), *map(of_words, words)} - read(change.workspace.root)
    if marks:
        change.append(FILE, "".join(f"{mark}\n" for mark in sorted(marks)))
