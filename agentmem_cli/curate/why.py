"""Why we believe an asset: the words that it came from, and what it replaced or was replaced by."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from agentmem_cli.capture import sessions
from agentmem_cli.curate import quotes
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset

MOST_CITED_LINES = 30
_LINE_ANCHOR = re.compile(r"L(\d{1,9})(?:-L?(\d{1,9}))?")


@dataclass(frozen=True, slots=True)
class CitedText:
    path: str
    line: int
    text: str  # the whole message, or the cited lines
    date: str
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Provenance:
    asset: Asset
    sources: list[CitedText]  # those that are here, and that the viewer may read
    supersedes: list[Asset]
    superseded_by: list[Asset]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.asset.id,
            "text": self.asset.text.strip(),
            "status": self.asset.status,
            "evidence": self.asset.evidence or None,
            "sources": [asdict(source) for source in self.sources],
            "supersedes": [asset.to_json() for asset in self.supersedes],
            "superseded_by": [asset.to_json() for asset in self.superseded_by],
        }


def why(view: View, reference: str) -> Provenance:
    asset = view.get(reference)
    sources = [locate(file, anchor, asset.evidence) for file, anchor in cited_files(view, asset)]
    older = [view.find(f"{asset.team}/{name}" if asset.team else name) for name in asset.supersedes]
    return Provenance(asset, list(filter(None, sources)), list(filter(None, older)), view.successors(asset))


def cited_files(view: View, asset: Asset) -> list[tuple[Asset, str]]:
    """Each source that the viewer may read, with the anchor that names a place in it."""
    if asset.kind == "wiki":  # Its sources are documents outside the workspace.
        return []
    found = []
    for source in asset.sources:
        path, _, anchor = source.partition("#")
        if asset.team:
            path = f"{layout.TEAMS}/{asset.team}/{path}"
        found += [(file, anchor) for file in view.assets(Scope(all=True, all_projects=True, paths=[path]))]
    return found


def locate(file: Asset, anchor: str, evidence: str) -> CitedText | None:
    if file.kind == "session" and anchor:
        return _cited_message(file, anchor, evidence)
    lines = file.text.split("\n")
    anchored = _anchored_lines(file, anchor)
    # Lines move when a file is edited, so the quoted words count for more than the line numbers.
    quoted = quotes.overlapping(lines, evidence)
    numbers = [number for number in quoted if number in anchored] or quoted
    numbers = numbers or [number for number in range(len(lines)) if number in anchored]
    if not numbers:
        return CitedText(file.path, file.line, file.summary, file.date)
    first = numbers[0]
    last = max(number for number in numbers if number < first + MOST_CITED_LINES)
    return CitedText(file.path, file.line + first, "\n".join(lines[first : last + 1]), file.date)


def _cited_message(session: Asset, anchor: str, evidence: str) -> CitedText | None:
    """Of a message in several parts, the one that holds the evidence."""
    parts = [turn for turn in sessions.parse(session.text, session.line) if turn.anchor == anchor]
    if not parts:
        return None
    turn = next((part for part in parts if evidence in part.written), parts[0])
    date = turn.message.day or session.date
    return CitedText(session.path, turn.line, turn.written, date, turn.message.name or turn.message.role)


def _anchored_lines(file: Asset, anchor: str) -> range:
    """For `L7` or `L7-L9`: the indexes of those lines in the file's body."""
    span = _LINE_ANCHOR.fullmatch(anchor)
    if not span:
        return range(0)
    return range(int(span[1]) - file.line, int(span[2] or span[1]) - file.line + 1)
