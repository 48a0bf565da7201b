"""A conversation as exchanges: what the person said, and all that the agent did about it."""

import re
from dataclasses import dataclass, field

from agentmem_cli.clients.messages import Tool
from agentmem_cli.distill.sources import Source, Turn


@dataclass
class Exchange:
    turns: list[Turn] = field(default_factory=list)

    @property
    def said(self) -> list[Turn]:
        """The person's own words."""
        return [turn for turn in self.turns if turn.message.is_own_words]

    @property
    def replies(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.message.role == "assistant"]

    @property
    def runs(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.message.role == "tool" and turn.message.name == Tool.RUN]

    @property
    def has_work(self) -> bool:
        return any(turn.message.role == "tool" for turn in self.turns)

    @property
    def report(self) -> Turn | None:
        """The assistant's last words, if it has finished."""
        last = self.turns[-1]
        return last if last.message.role == "assistant" else None

    @property
    def question(self) -> Turn | None:
        """The report, if it ends by asking something."""
        report = self.report
        return report if report and re.search("[?？]", report.message.text[-200:]) else None


def exchanges_of(source: Source) -> list[Exchange]:
    found: list[Exchange] = []
    for turn in source.turns:
        if not found or (turn.message.role == "user" and found[-1].turns[-1].message.role != "user"):
            found.append(Exchange())
        found[-1].turns.append(turn)
    return found
