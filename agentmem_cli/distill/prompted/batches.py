"""Cutting what is pending into batches, one for each call, and batches into rounds, one for each commit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from agentmem_cli.distill.prompted.excerpts import excerpts_of
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.workspace.text import count_tokens

CONTEXT_LINES = 2
# A round ends with one call to consolidate. Longer rounds cost less, and lose more when they are interrupted.
BATCHES_PER_ROUND = 4


class Line(NamedTuple):
    source: Source
    turn: Turn
    text: str
    is_context: bool = False


@dataclass
class Batch:
    lines: list[Line] = field(default_factory=list)
    turns: list[tuple[Source, Turn]] = field(default_factory=list)  # all that it settles, shown or not
    tokens: int = 0

    @property
    def has_news(self) -> bool:
        return any(not line.is_context for line in self.lines)

    @property
    def prompt(self) -> str:
        written = []
        source = None
        for number, line in enumerate(self.lines, 1):
            if line.source is not source:
                source = line.source
                written.append(f"\nConversation of {source.day_of(line.turn)}")
            mark = "(earlier) " if line.is_context else ""
            written.append(f"[{number}] {mark}{line.text}")
        return "\n".join(written).strip()

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.tokens += count_tokens(line.text)


def rounds_of(sources: list[Source], batch_tokens: int) -> list[list[Batch]]:
    """A round has one audience, so that a model cannot carry words from one project or agent to another."""
    by_audience: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        by_audience[source.audience].append(source)
    rounds = []
    for same_audience in by_audience.values():
        batches = list(_batches(same_audience, batch_tokens))
        rounds += [batches[start : start + BATCHES_PER_ROUND] for start in range(0, len(batches), BATCHES_PER_ROUND)]
    return rounds


def _batches(sources: list[Source], room: int) -> Iterator[Batch]:
    batch = Batch()
    for source in sources:
        shown = dict(excerpts_of(source))
        earlier: list[Turn] = []
        for turn in source.turns:
            if turn.new and turn in shown:
                # The parts of one stored message share a mark, so they are settled together.
                is_same_message = bool(batch.turns) and batch.turns[-1][1].mark == turn.mark
                if batch.has_news and batch.tokens + count_tokens(shown[turn]) > room and not is_same_message:
                    yield batch
                    batch = Batch()
                if not batch.lines or batch.lines[-1].source is not source:
                    for context in earlier[-CONTEXT_LINES:]:
                        batch.add(Line(source, context, shown[context], is_context=True))
                batch.add(Line(source, turn, shown[turn]))
            if turn.new:
                batch.turns.append((source, turn))
            if turn in shown:
                earlier.append(turn)
    yield batch
