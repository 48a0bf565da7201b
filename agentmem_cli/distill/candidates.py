"""What an extractor gives: statements that are yet to be reconciled with the atoms that exist."""

from dataclasses import dataclass
from typing import Protocol

from agentmem_cli.distill.sources import Source, Turn

LONGEST_ATOM = 400  # characters
FIX = "fix"  # the tag of an atom that tells the cause of a fault which was mended


@dataclass(frozen=True, slots=True)
class Candidate:
    source: Source
    turns: tuple[Turn, ...]  # the one that says it, then those that name its subject or confirm it
    text: str
    evidence: str
    type: str = "fact"
    doubt: str = ""  # why it is only a draft
    topic: str = ""
    tags: tuple[str, ...] = ()
    faint: bool = False  # doubtful by its wording alone: it counts if it changes something that is known
    errand: bool = False  # fainter still: unless it does, it is not even a draft

    @property
    def time(self) -> str:
        return self.source.time_of(self.turns[0])

    @property
    def citations(self) -> list[str]:
        return list(dict.fromkeys(self.source.cite(turn) for turn in self.turns))


@dataclass(frozen=True, slots=True)
class Extracted:
    source: Source
    candidates: list[Candidate]
    read: list[Turn]  # the new turns that are done with; the rest stay pending


class Extractor(Protocol):
    def extract(self, source: Source) -> list[Extracted]:
        """What is ready. An extractor that batches may answer for a source later."""

    def finish(self) -> list[Extracted]:
        """Whatever was held back."""
