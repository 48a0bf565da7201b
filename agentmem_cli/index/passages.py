"""An asset as the passages that a search can return, each with the context that it stands in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentmem_cli.capture import daily, sessions
from agentmem_cli.clients.messages import Origin, Tool
from agentmem_cli.index.chunks import LONGEST, Piece, split
from agentmem_cli.workspace.assets import Asset, without_tag_reference
from agentmem_cli.workspace.dates import find_date, writes_day_first
from agentmem_cli.workspace.ledger import MASK
from agentmem_cli.workspace.templates import filled_in

_BOOKKEEPING = re.compile(r"^(?:- )?\*\*(?:(?:When|Project):\*\*.*+|(?:What|How|Outcome|Lessons|Tags):\*\*)", re.M)


@dataclass(frozen=True, slots=True)
class Passage:
    line: int
    end_line: int
    text: str  # verbatim
    context: str = ""  # searched too, and counts for less: headings, title, tags
    date: str = ""
    project: str = ""
    role: str = ""  # the rest is for sessions
    speaker: str = ""
    message: str = ""
    anchor: str = ""
    is_boilerplate: bool = False  # a wrapper or a hook put it there

    @property
    def words(self) -> str:
        """The text without the labels and fences that our own formats add to every passage."""
        if self.role == "tool":
            return re.sub(r"(?m)^`{3,}+(?:in|out)put$", "", self.text)
        return _BOOKKEEPING.sub("", self.text) if "**" in self.text else self.text


def passages_of(asset: Asset) -> Iterator[Passage]:
    turns = sessions.parse(asset.text, asset.line) if asset.kind == "session" else []
    found = _of_turns(asset, turns) if turns else _of_document(asset)
    return (passage for passage in found if passage.text.replace(MASK, "").strip())


def _of_turns(asset: Asset, turns: list[sessions.Turn]) -> Iterator[Passage]:
    for turn in turns:
        message = turn.message
        if message.abandoned:
            continue
        if message.role == "tool" and message.name == Tool.PLAN:
            continue  # each call repeats the whole plan
        is_whole = message.role == "tool" or len(turn.written) <= LONGEST
        pieces = [(0, turn.written.count("\n"), turn.written, ())] if is_whole else split(turn.written)
        for first, last, text, _ in pieces:
            yield Passage(
                line=turn.line + first,
                end_line=turn.line + last,
                text=text,
                date=message.day or asset.date,
                project=asset.project,
                role=message.role,
                speaker="" if message.role == "tool" else message.name,
                message=message.id or turn.anchor,
                anchor=turn.anchor,
                is_boilerplate=message.origin in (Origin.PREAMBLE, Origin.NOTICE),
            )


def _of_document(asset: Asset) -> Iterator[Passage]:
    about = _about(asset)
    text = without_tag_reference(asset.text)
    if asset.kind == "atom" and len(text) <= LONGEST and not asset.problem:
        line = asset.line + len(text) - len(text.lstrip("\n"))
        text = text.strip("\n")
        yield Passage(line, line + text.count("\n"), text, about, asset.date, asset.project)
        return
    entries = daily.entries(text, 0) if "**project" in text.lower() else []
    projects = {entry.line: entry.project for entry in entries}
    starts, project = sorted(projects, reverse=True), ""
    day_first = writes_day_first(text)
    for first, last, piece, headings in _split_at(text, [line for line in starts if projects[line]]):
        while starts and starts[-1] <= first:
            project = projects[starts.pop()]
        if "<!--" in piece and not filled_in(piece):
            continue  # a part of a template that nobody filled in
        date = asset.date
        if asset.kind != "daily" or not date:
            heading_dates = (find_date(heading, day_first) for heading in reversed(headings))
            date = next(filter(None, heading_dates), date)
        if piece.startswith("#") and asset.kind != "document":  # a document is also ranked by its headings alone
            headings = headings[:-1]
        context = " ".join([about, *headings])
        yield Passage(asset.line + first, asset.line + last, piece, context, date, project or asset.project)


def _split_at(text: str, starts: list[int]) -> Iterator[Piece]:
    """`split`, but an entry of a project starts a piece even if a fence above it was never closed."""
    pieces = list(split(text))
    if {piece.first for piece in pieces} >= set(starts):
        yield from pieces
        return
    for entry in daily.entries(text, 0):
        for piece in split(entry.text):
            yield piece._replace(first=entry.line + piece.first, last=entry.line + piece.last)


def _about(asset: Asset) -> str:
    described = [asset.fields.get(name) for name in ("title", "name", "description", "topic")]
    named = "" if asset.kind in ("atom", "daily", "snapshot") else asset.name
    also_called = [*asset.list_field("aliases"), *asset.list_field("alias")]
    about = " ".join(
        [named, *also_called, *asset.list_field("tags"), *(word for word in described if isinstance(word, str))]
    )
    return about[:LONGEST]  # every passage repeats it
