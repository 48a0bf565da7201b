"""Why we believe an asset: the words that it came from, and what it replaced or was replaced by."""

import re
from dataclasses import dataclass
from typing import Any

from agentmem_cli.capture import sessions
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.query import folded
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset

_LINES = re.compile(r"L(\d{1,9})(?:-L?(\d{1,9}))?")
SHORTEST_QUOTED_LINE = 12  # a shorter line, such as a fence, stands in too many places to identify anything


@dataclass(frozen=True, slots=True)
class Citation:
    path: str
    line: int
    text: str  # the whole message, or the cited lines
    date: str
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Provenance:
    asset: Asset
    sources: list[Citation]  # those that are here, and that the viewer may read
    supersedes: list[Asset]
    superseded_by: list[Asset]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.asset.id,
            "text": self.asset.text.strip(),
            "status": self.asset.status,
            "evidence": self.asset.evidence or None,
            "sources": [{name: getattr(source, name) for name in Citation.__slots__} for source in self.sources],
            "supersedes": [asset.to_json() for asset in self.supersedes],
            "superseded_by": [asset.to_json() for asset in self.superseded_by],
        }


def why(view: View, reference: str) -> Provenance:
    asset = view.get(reference)
    older = (view.find(f"{asset.team}/{name}" if asset.team else name) for name in asset.supersedes)
    return Provenance(asset, sources_of(view, asset), list(filter(None, older)), view.successors(asset))


def sources_of(view: View, asset: Asset) -> list[Citation]:
    found = []
    for source in asset.sources:
        path, _, anchor = source.partition("#")
        path = f"{layout.TEAMS}/{asset.team}/{path}" if asset.team else path
        cited = (
            next(iter(view.assets(Scope(all=True, all_projects=True, paths=[path]))), None)
            if asset.kind != "wiki"
            else None
        )
        if cited and (located := _locate(cited, anchor, asset.evidence)):
            found.append(located)
    return found


def _locate(cited: Asset, anchor: str, evidence: str) -> Citation | None:
    if cited.kind == "session" and anchor:
        for turn in sessions.parse(cited.text, cited.line):
            if anchor == turn.anchor:
                date, speaker = turn.message.timestamp[:10] or cited.date, turn.message.name or turn.message.role
                return Citation(cited.path, turn.line, turn.written, date, speaker)
        return None
    lines = cited.text.split("\n")
    span = _LINES.fullmatch(anchor)
    numbers = range(int(span[1]) - cited.line, int(span[2] or span[1]) - cited.line + 1) if span else range(0)
    # Lines move when a file is edited, so the quoted words come before the line numbers.
    quoted = quoted_lines(lines, evidence)
    at = [n for n in quoted if n in numbers] or quoted or [n for n in range(len(lines)) if n in numbers]
    if not at:
        return Citation(cited.path, cited.line, cited.summary, cited.date)
    last = max(n for n in at if n - at[0] < 30)
    return Citation(cited.path, cited.line + at[0], "\n".join(lines[at[0] : last + 1]), cited.date)


def quoted_lines(lines: list[str], evidence: str) -> list[int]:
    """The indexes of the lines that hold the evidence, or a line of it."""
    pieces = [folded(piece).strip("… ") for piece in evidence.split("\n")]
    whole = folded(evidence)
    pieces = [piece for piece in pieces if len(piece) >= min(SHORTEST_QUOTED_LINE, len(whole)) and piece]
    return [
        number
        for number, line in enumerate(map(folded, lines))
        if any(piece in line for piece in pieces) or (len(line) >= SHORTEST_QUOTED_LINE and line in whole)
    ]
