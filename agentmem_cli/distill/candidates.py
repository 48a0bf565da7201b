"""What an extractor gives: statements that are yet to be reconciled with the atoms that exist."""

from dataclasses import dataclass

from agentmem_cli.distill.sources import Source, Turn

LONGEST_ATOM = 400  # characters
MAY_NOT_LAST = "it may not last"  # the doubt about a statement that only just missed the bar


@dataclass(frozen=True, slots=True)
class Candidate:
    source: Source
    turns: tuple[Turn, ...]  # the one that says it, then those that name its subject or confirm it
    text: str
    evidence: str
    extractor: str
    type: str = "fact"
    doubt: str = ""  # why it is only a draft
    topic: str = ""
    cited_elsewhere: tuple[str, ...] = ()  # citations of other conversations
    only_as_change: bool = False  # not worth keeping, unless it changes an atom that exists

    @property
    def time(self) -> str:
        return self.source.time_of(self.turns[0])

    @property
    def citations(self) -> list[str]:
        return list(dict.fromkeys([*map(self.source.cite, self.turns), *self.cited_elsewhere]))
