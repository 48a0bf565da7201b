"""A daily log as sources, one for each entry. A log may be written by hand, so it is cleaned here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agentmem_cli.capture import daily
from agentmem_cli.clients.messages import Message
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.workspace import fence, ledger, markdown
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import find_date
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import line_at

_CLOCK = re.compile(r"^\d\d?:\d\d[ \-–—]*+")
_LABEL = re.compile(r"(?:[-*] )?\*\*([^*:：\n]{1,30})(?:[:：]\*\*|\*\*[:：]) ?(.*)")
_ITEM = re.compile(r" *+(?:[-*+]|\d{1,3}[.)]) ++(.*)")
_UNSAID = re.compile(rf"<(private|{fence.TAG})>.*?(?:</\1>|\Z)", re.S | re.I)
_BOOKKEEPING = ("when", "project", "task", "tags", "used", "agent", "who", "status")


@dataclass
class _Block:
    """A heading, a paragraph or a list item."""

    line: int
    label: str
    lines: list[str]


def entries_of(log: Asset, is_new: Callable[[str], bool]) -> Iterator[Source]:
    section, day = "", log.date
    # Atoms cite lines, so what is taken out leaves its line ends behind.
    visible = markdown.without_comments(log.text, keep_lines=True)
    visible = _UNSAID.sub(lambda hidden: "\n" * hidden[0].count("\n"), visible)
    for entry in daily.entries(visible, log.line):
        heading = markdown.HEADING.match(entry.text)
        title = re.sub(r" #[a-z][\w-]*+", "", redact(_title_of(heading))).strip() if heading else ""
        is_event = heading is not None and len(heading["hashes"]) > 2
        if not is_event:
            section, day = title, find_date(title) or day
        labels = entry.labels
        when = labels.get("when", "")
        time = when.replace(" ", "T", 1) if re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", when) else day
        turns = []
        for block in _blocks(entry):
            text = "\n".join(block.lines).strip()
            is_mere_title = block.label == "title" and (not is_event or text.endswith("…"))
            if text and not is_mere_title and block.label.lower() not in _BOOKKEEPING:
                mark = ledger.fingerprint(f"{entry.project} {when} {title} {block.label} {text}")
                message = Message("user", redact(text), timestamp=time)
                turns.append(Turn(f"L{block.line}", message, mark, is_new(mark), (block.label or section).lower()))
        tags = tuple(re.findall(r"#([\w-]++)", labels.get("tags", "")))
        project, task = entry.project or log.project, labels.get("task", log.task)
        yield Source(log, project, task, turns, title if is_event else "", tags)


def _title_of(heading: re.Match[str]) -> str:
    return _CLOCK.sub("", heading["title"])


def _blocks(entry: daily.Entry) -> list[_Block]:
    """A code block stays with what it follows, and a label holds for the lines that are listed under it."""
    fenced_lines: set[int] = set()
    for code in markdown.fences(entry.text):
        fenced_lines.update(range(line_at(entry.text, code.start()), line_at(entry.text, code.end() - 1) + 1))
    blocks: list[_Block] = []
    label, is_open = "", False
    for number, line in enumerate(entry.text.split("\n"), 1):
        start, item = entry.line + number - 1, _ITEM.match(line)
        if blocks and number in fenced_lines:
            blocks[-1].lines.append(line)
        elif line.strip() in ("", ledger.MASK):
            is_open = False
        elif heading := markdown.HEADING.match(line):
            label, is_open = _title_of(heading) if len(heading["hashes"]) > 3 else "", False
            blocks.append(_Block(start, "title", [_title_of(heading)]))
        elif labelled := _LABEL.match(line):
            label, is_open = labelled[1], True
            blocks.append(_Block(start, label, [labelled[2]]))
        elif item or not is_open:
            follows_bare_label = bool(blocks) and not blocks[-1].lines[0]
            if not (line[0] == " " or follows_bare_label or (item and is_open)):
                label = ""
            blocks.append(_Block(start, label, [item[1] if item else line]))
            is_open = True
        else:
            blocks[-1].lines.append(line)
    return blocks
