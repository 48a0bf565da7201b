"""What was distilled and what was forgotten, as hashes: a file per source, committed, and merged by union."""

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


def fingerprint(text: str) -> str:
    """The same for the same words, whatever their spacing or letter case."""
    return digest(" ".join(text.casefold().split()))


def distilled(root: Path, source: str) -> set[str]:
    return _hashes(root / path_of(DISTILLED, source))


def forgotten(root: Path) -> set[str]:
    """Fingerprints of forgotten atoms, and of the lines that they cited."""
    return {entry for file in (root / FORGOTTEN).glob("*.txt") for entry in _hashes(file)}


def record(change: "Change", book: str, source: str, fingerprints: Iterable[str]) -> None:
    """Add to `DISTILLED` or `FORGOTTEN`."""
    path = path_of(book, source)
    if new := sorted(set(fingerprints) - set((change.read(path) or "").split())):
        change.append(path, "".join(f"{entry}\n" for entry in new))


def masked(text: str, hidden: set[str]) -> str:
    """The text with each forgotten line replaced, so that line numbers hold."""
    if not hidden:
        return text
    return "\n".join(MASK if fingerprint(line) in hidden else line for line in text.split("\n"))


def path_of(book: str, source: str) -> str:
    return f"{book}/{digest(source)}.txt"


def _hashes(file: Path) -> set[str]:
    return set(file.read_text(encoding="ascii", errors="ignore").split()) if file.is_file() else set()
