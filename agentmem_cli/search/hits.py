"""What a search gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    kind: str
    path: str
    line: int
    end_line: int
    text: str  # the passage, verbatim
    score: float  # 0 to 1
    status: str
    date: str
    owner: str
    visibility: str
    team: str = ""
    project: str = ""
    session: str = ""  # these three in a session only
    message: str = ""
    role: str = ""
    superseded_by: str = ""
    notes: tuple[str, ...] = ()  # what a reader should know before trusting the text
    signals: dict[str, float] = field(default_factory=dict)
    standing: str = ""  # rule, note, draft or record
    title: str = ""  # these two of its conversation; they are not in the JSON
    branch: str = ""

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        always = ("id", "kind", "path", "line", "end_line", "text", "score", "status", "date", "owner", "visibility")
        if_any = ["team", "project", "session", "message", "role", "superseded_by", "notes", "standing"]
        if explain:
            if_any.append("signals")
        found = {name: getattr(self, name) for name in always} | {"date": self.date or None}
        return found | {name: getattr(self, name) for name in if_any if getattr(self, name)}


def by_conversation(hits: Iterable[Hit]) -> list[list[Hit]]:
    """A conversation's hits together, at the place of the best of them. Any other hit stands alone."""
    groups: dict[object, list[Hit]] = {}
    for place, hit in enumerate(hits):
        groups.setdefault(hit.path if hit.kind == "session" else place, []).append(hit)
    return list(groups.values())
