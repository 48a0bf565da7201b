"""What there is to distill: sessions and log entries as turns, each known to be new or not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from agentmem_cli.capture import daily, sessions
from agentmem_cli.clients.messages import Message
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import fence, ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import find_date, today
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

_HEADING = re.compile(r"(#{1,6})[ \xa0]++(?:\d\d?:\d\d[ \-–—]*+)?(.*)")
_LABEL = re.compile(r"(?:[-*] )?\*\*([^*:：\n]{1,30})(?:[:：]\*\*|\*\*[:：]) ?(.*)")
_ITEM = re.compile(r" *+(?:[-*+]|\d{1,3}[.)]) ++(.*)")
_FENCE = re.compile(r" *+(?:```|~~~)")
_UNSAID = re.compile(rf"<!--.*?(?:-->|\Z)|<(private|{fence.TAG})>.*?(?:</\1>|\Z)", re.S | re.I)
_BOOKKEEPING = ("when", "project", "task", "tags", "used", "agent", "who", "status")


@dataclass(frozen=True, slots=True)
class Turn:
    """A message of a session, or a paragraph or list item of a log."""

    anchor: str
    message: Message
    mark: str  # what the ledger holds once it is distilled
    new: bool
    label: str = ""  # in a log: its bold label, else the section that it is in


@dataclass(frozen=True, slots=True)
class Source:
    """A session, or one entry of a daily log."""

    asset: Asset
    project: str
    task: str
    turns: list[Turn]
    title: str = ""  # of a log entry
    tags: tuple[str, ...] = ()

    def cite(self, turn: Turn) -> str:
        return f"{self.asset.path}#{turn.anchor}"

    def time_of(self, turn: Turn) -> str:
        return turn.message.timestamp[:19] or self.asset.date or today()


def pending(view: View) -> Iterator[Source]:
    """The viewer's own sources that hold anything new. A file found to hold nothing is not read again."""
    root, cache = view.workspace.root, view.workspace.cache / "distilled.json"
    finished = read_state(cache)
    before = dict(finished)
    for file in view.files(Scope(["session", "daily"], all_projects=True)):
        path = file.path
        state = f"{file.stamp}:{_ledger_stamp(view, path)}"
        if finished.get(path) == state:
            continue
        asset = view.load([file.id]).get(file.id)
        if asset and _is_own(view, asset):
            done = ledger.distilled(root, path)
            found = [_session(asset, done)] if asset.kind == "session" else _entries(asset, done)
            if new := [source for source in found if any(turn.new for turn in source.turns)]:
                yield from new
            else:
                finished[path] = state
    if finished != before:
        write_state(cache, finished)


def _ledger_stamp(view: View, source: str) -> str:
    with suppress(OSError):
        status = (view.workspace.root / ledger.path_of(ledger.DISTILLED, source)).stat()
        return f"{status.st_size}:{status.st_mtime_ns}"
    return ""


def _is_own(view: View, asset: Asset) -> bool:
    viewer = view.viewer
    if asset.team or asset.sealed or asset.owner != viewer.user:
        return False
    return not viewer.agent or asset.agent == viewer.named_agent


def _session(asset: Asset, done: set[str]) -> Source:
    turns = []
    for stored in sessions.parse(asset.text, asset.line):
        mark = digest(stored.anchor, stored.written)
        turns.append(Turn(stored.anchor, stored.message, mark, mark not in done))
    return Source(asset, asset.project, asset.task, turns)


def _entries(asset: Asset, done: set[str]) -> Iterator[Source]:
    section, day = "", asset.date
    # A log may be written by hand, so it has not been cleaned as a session has. Its line numbers must hold.
    visible = _UNSAID.sub(lambda hidden: "\n" * hidden[0].count("\n"), asset.text)
    for entry in daily.entries(visible, asset.line):
        heading = _HEADING.match(entry.text)
        title = re.sub(r" #[a-z][\w-]*+", "", redact(heading[2])).strip() if heading else ""
        is_event = bool(heading and len(heading[1]) > 2)
        if not is_event:
            section, day = title, find_date(title) or day
        labels = entry.labels
        when = labels.get("when", "")
        time = when[:19].replace(" ", "T") if re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", when) else day
        turns = []
        for line, label, text in _blocks(entry):
            if label.lower() not in _BOOKKEEPING and (label != "title" or (is_event and not text.endswith("…"))):
                mark = ledger.fingerprint(f"{entry.project} {when} {title} {label} {text}")
                message = Message("user", redact(text), timestamp=time)
                turns.append(Turn(f"L{line}", message, mark, mark not in done, (label or section).lower()))
        tags = tuple(re.findall(r"#([\w-]++)", labels.get("tags", "")))
        project, task = entry.project or asset.project, labels.get("task", asset.task)
        yield Source(asset, project, task, turns, title if is_event else "", tags)


def _blocks(entry: daily.Entry) -> Iterator[tuple[int, str, str]]:
    """Each heading, paragraph and list item, with its line and its label. A fence stays with what it follows."""
    blocks: list[tuple[int, str, list[str]]] = []
    label, fenced, open_block = "", False, False
    for number, line in enumerate(entry.text.split("\n"), entry.line):
        is_fence = bool(_FENCE.match(line))
        if blocks and (fenced or is_fence):
            fenced ^= is_fence
            blocks[-1][2].append(line)
        elif not line.strip() or line.strip() == ledger.MASK:
            open_block = False
        elif heading := _HEADING.match(line):
            label, open_block = heading[2] if len(heading[1]) > 3 else "", False
            blocks.append((number, "title", [heading[2]]))
        elif labelled := _LABEL.match(line):
            label, open_block = labelled[1], True
            blocks.append((number, label, [labelled[2]]))
        elif (item := _ITEM.match(line)) or not open_block:
            label = label if line[0] == " " or (blocks and not blocks[-1][2][0]) or (item and open_block) else ""
            blocks.append((number, label, [item[1] if item else line]))
            open_block = True
        else:
            blocks[-1][2].append(line)
    return ((number, label, text) for number, label, lines in blocks if (text := "\n".join(lines).strip()))
