"""What was distilled and what was forgotten, as hashes: a file per source, committed, and merged by union."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.text import digest

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

DISTILLED = f"{layout.LEDGER}/distilled"
FORGOTTEN = f"{layout.LEDGER}/forgotten"
MASK = "[forgotten]"

# Stored ledgers hold the hashes of what these two cut out, so a change to either would bring forgotten text back.
_SENTENCE_GAP = r"""((?:(?<=[.!?])|(?<=[.!?]["')*])|(?<=\[forgotten\]))\s++|(?<=[。！？])\s*+)"""
_CLAUSE_GAP = r"([,;:]\s++(?:and |but )?|\s(?:and|but|[-–—])\s|[，；：])"


def fingerprint(text: str) -> str:
    """The same for the same words, whatever their spacing or letter case."""
    return digest(" ".join(text.casefold().split()))


def distilled(root: Path, source: str) -> set[str]:
    return _hashes(root / path_of(DISTILLED, source))


def forgotten(root: Path) -> set[str]:
    """Fingerprints of forgotten atoms, and of the lines, sentences or clauses that they cited."""
    return {entry for file in (root / FORGOTTEN).glob("*.txt") for entry in _hashes(file)}


def record(change: "Change", book: str, source: str, fingerprints: Iterable[str]) -> None:
    """Add to `DISTILLED` or `FORGOTTEN`."""
    path = path_of(book, source)
    if new := sorted(set(fingerprints) - set((change.read(path) or "").split())):
        change.append(path, "".join(f"{entry}\n" for entry in new))


def masked(text: str, hidden: set[str]) -> str:
    """The text with each forgotten line, sentence or clause replaced. Line numbers hold."""
    if not hidden:
        return text
    return "\n".join(_masked_line(line, hidden) for line in text.split("\n"))


def sentences(text: str) -> list[str]:
    """The units in which text is forgotten. None runs over a line end."""
    found = (sentence for line in text.split("\n") for sentence in re.split(_SENTENCE_GAP, line)[::2])
    return [sentence for sentence in found if sentence.strip()]


def clauses(sentence: str) -> list[str]:
    return re.split(_CLAUSE_GAP, sentence)[::2]


def clause_marks(sentence: str, numbers: Iterable[int]) -> set[str]:
    """Entries that hide only these clauses, and only in this sentence: `HASH+`, and `HASH+N` for each."""
    return {f"{fingerprint(sentence)}+{number}" for number in ("", *numbers)}


def _masked_line(line: str, hidden: set[str]) -> str:
    if fingerprint(line) in hidden:
        return _mask_for(line)
    parts = re.split(_SENTENCE_GAP, line)  # The gaps stay, between the sentences.
    parts[::2] = [_masked_sentence(sentence, hidden) for sentence in parts[::2]]
    return "".join(parts)


def _masked_sentence(sentence: str, hidden: set[str]) -> str:
    mark = fingerprint(sentence)
    if mark in hidden:
        return _mask_for(sentence)
    if f"{mark}+" not in hidden:
        return sentence
    parts = re.split(_CLAUSE_GAP, sentence)
    for number, clause in enumerate(parts[::2]):
        if f"{mark}+{number}" in hidden:
            parts[2 * number] = _mask_for(clause)
    return "".join(parts)


def _mask_for(text: str) -> str:
    """A heading stays a heading, or its section would join the one before, and a log entry another's project."""
    heading = re.match(r"#{1,6} ", text)
    return heading[0] + MASK if heading else MASK


def path_of(book: str, source: str) -> str:
    return f"{book}/{digest(source)}.txt"


def _hashes(file: Path) -> set[str]:
    return set(file.read_text(encoding="ascii", errors="ignore").split()) if file.is_file() else set()
