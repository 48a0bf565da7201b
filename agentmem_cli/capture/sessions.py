"""L0: a conversation as a readable markdown file, which only ever grows."""

import glob
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote

from agentmem_cli.capture.authorship import attribute
from agentmem_cli.capture.known_messages import KnownMessages
from agentmem_cli.clients.messages import OWN_WORDS, Conversation, Message, Origin, Role, Tool
from agentmem_cli.workspace import assets, frontmatter, kinds, ledger
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.root import IGNORE_ALL
from agentmem_cli.workspace.text import digest, one_line

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

FOLDER = kinds.FOLDERS["session"]
SEPARATOR = " · "
# Past this a conversation goes on in `NAME+2.md`, so that adding a turn never costs more than one part.
PART_CHARACTERS = 2_000_000
TITLE_WIDTH = 80
DEFAULT_TITLE = "Conversation "  # and its id
MOST_FILES = 200

_ABANDONED = "abandoned"
_ORIGINS = {str(origin): origin for origin in Origin if origin}
_HEADING = re.compile(r"^## (m\d++) · (user|assistant|tool)\b(.*+)$", re.M)
_LIKE_HEADING = re.compile(r"^(?=\\*+## m\d++ · )", re.M)
_ESCAPED_HEADING = re.compile(r"^\\(?=\\*+## m\d++ · )", re.M)
_TOOL_BODY = re.compile(r"(?:(`{3,}+)input\n(.*?)\n\1\n*+)?(?:(`{3,}+)output\n(.*)\n\3)?", re.S)


@dataclass(frozen=True, slots=True)
class Turn:
    """A message as it stands in a session file, or one part of a message whose parts have different origins."""

    anchor: str  # `m3`: what a source cites after `#`. The parts of one message share it.
    message: Message
    line: int  # of `written`
    written: str  # its lines, verbatim
    gap: str = ""  # the white space between the part before and this one

    @property
    def number(self) -> int:
        return int(self.anchor[1:])


def parse(body: str, first_line: int = 1) -> list[Turn]:
    return list(_turns(body, first_line))


def _turns(body: str, line: int = 1) -> Iterator[Turn]:
    position, last_anchor = 0, ""
    headings = list(_HEADING.finditer(body))
    ends = [heading.start() for heading in headings[1:]] + [len(body)]
    for heading, end in zip(headings, ends, strict=False):
        block = body[heading.end() : end]
        # A later part stands below its heading with the very white space that it had in the message.
        gap = block[1 : len(block) - len(block.lstrip())] if heading[1] == last_anchor else ""
        written = block.strip() if heading[1] == last_anchor else block.strip("\n")
        start = heading.end() + block.find(written)
        line += body.count("\n", position, start)
        position, last_anchor = start, heading[1]
        yield Turn(heading[1], _message(cast(Role, heading[2]), heading[3], written), line, written, gap)


def whole_messages(turns: Iterable[Turn]) -> Iterator[Turn]:
    """One turn for each message, with its parts put together again."""
    for _, group in groupby(turns, lambda turn: turn.anchor):
        first, *others = group
        if others:
            text = first.message.text + "".join(turn.gap + turn.message.text for turn in others)
            origins = [turn.message.origin for turn in (first, *others) if turn.message.origin in OWN_WORDS]
            whole = replace(first.message, text=text, origin=origins[0] if origins else first.message.origin)
            first = replace(first, message=whole, written=text)
        yield first


def message_at(body: str, position: int) -> str:
    """The text of the message that holds this position, with the headings of all its parts."""
    heading = None
    while not heading and (position := body.rfind("## m", 0, position)) >= 0:
        heading = _HEADING.match(body, position)
    if not heading:
        return ""
    start = body.find(f"\n## {heading[1]}{SEPARATOR}") + 1 or position
    later = (other.start() for other in _HEADING.finditer(body, position) if other[1] != heading[1])
    return body[min(start, position) : next(later, None)]


def changed_files(messages: Iterable[Message]) -> Iterator[str]:
    for message in messages:
        if message.role == "tool" and message.name == Tool.EDIT and not message.failed and not message.abandoned:
            yield from message.target.splitlines()


def relative_to(folder: str, file: str) -> str:
    """By their text, since the transcript may come from another machine."""
    file, folder = file.replace("\\", "/"), folder.replace("\\", "/").rstrip("/")
    return file.removeprefix(f"{folder}/") if folder else file


def _message(role: Role, details: str, written: str) -> Message:
    words = [word.strip() for word in details.split(SEPARATOR)]
    named = {name: unquote(value) for name, _, value in (word.partition(": ") for word in words)}
    text, target = _ESCAPED_HEADING.sub("", written), named.get("about", "")
    if role == "tool" and (body := _TOOL_BODY.fullmatch(text)):
        target, text = body[2] or "", body[4] or ""
    return Message(
        role,
        text,
        id=named.get("id", ""),
        name=named.get("name", ""),
        timestamp=next((word for word in words if word[:1].isdigit()), ""),
        target=target,
        failed="failed" in words,
        origin=next((_ORIGINS[word] for word in words if word in _ORIGINS), Origin.TYPED),
        abandoned=_ABANDONED in words,
    )


def _render(number: int, message: Message) -> str:
    if message.role == "tool":
        blocks = (("input", message.target), ("output", message.text))
        text = "\n".join(code_block(content, label) for label, content in blocks if content)
        return _block(number, replace(message, target=""), f"\n{text}")
    blocks_of_parts, position = [], 0
    for part in attribute(message):
        end = message.text.index(part.text, position) + len(part.text)
        blocks_of_parts.append(_block(number, part, message.text[position:end] if position else f"\n{part.text}"))
        position = end
    return "".join(blocks_of_parts)


def _block(number: int, message: Message, text: str) -> str:
    words = [
        f"m{number}",
        message.role,
        _ABANDONED if message.abandoned else "",
        message.origin,
        message.name and f"name: {_escaped(message.name)}",
        "failed" if message.failed else "",
        message.timestamp,
        message.id and f"id: {_escaped(message.id)}",
        message.target and f"about: {_escaped(message.target)}",
    ]
    escaped = _LIKE_HEADING.sub(r"\\", text)
    return f"\n## {SEPARATOR.join(filter(None, words))}\n{escaped}\n"


def _escaped(value: str) -> str:
    return re.sub(r"[%·]|[^\S ]|^ | $", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), value)


def forgotten_mark(session: str) -> str:
    """What the ledger holds for a conversation that was forgotten whole."""
    return digest("session", session)


def store(
    change: "Change",
    viewer: Viewer,
    conversation: Conversation,
    messages: Iterable[Message],
    fields: dict[str, Any],
    only_new: bool = False,
    has_unique_ids: bool = False,
) -> dict[str, int]:
    """Add the messages that the session lacks. Gives how many each file gained, with its last file always last.

    The messages must be clean already. With `only_new` they are known to follow what is stored, so a repeated
    "yes" without an id is a new message.
    """
    forgotten = ledger.forgotten(change.workspace.root)
    if forgotten_mark(conversation.id) in forgotten:
        return {}
    files = files_of(change, viewer, conversation.id)
    known, number = KnownMessages(forgotten, has_unique_ids and not only_new, not only_new), 0
    for path in files[-1:] if only_new else files:
        for turn in whole_messages(_turns(change.read(path) or "")):
            number = max(number, turn.number)
            if turn.message.id or not only_new:
                known.add(turn.message)
    added, chunks = dict.fromkeys(files[-1:], 0), list[str]()
    room = PART_CHARACTERS - len(change.read(files[-1]) or "") if files else 0
    for message in known.missing(messages):
        if room <= 0:
            if chunks:
                change.append(files[-1], "".join(chunks))
                change.save()
            files.append(_start_part(change, viewer, conversation, fields, files, message.day or today()))
            room, chunks = PART_CHARACTERS, []
        number += 1
        chunks.append(_render(number, message))
        room -= len(chunks[-1])
        added[files[-1]] = added.get(files[-1], 0) + 1
    if chunks:
        change.append(files[-1], "".join(chunks))
    return added


def mark_abandoned(change: "Change", path: str, is_abandoned: Callable[[Message], bool]) -> bool:
    """Say so in the headings of these messages, if there are any. Their anchors and their text stay as they are."""
    turns = whole_messages(_turns(change.read(path) or ""))
    anchors = {turn.anchor for turn in turns if not turn.message.abandoned and is_abandoned(turn.message)}

    def marked(heading: re.Match[str]) -> str:
        if heading[1] not in anchors:
            return heading[0]
        return f"## {SEPARATOR.join([heading[1], heading[2], _ABANDONED])}{heading[3]}"

    if anchors:
        change.rewrite(path, _HEADING.sub(marked, change.source(path)))
    return bool(anchors)


def _start_part(
    change: "Change", viewer: Viewer, conversation: Conversation, fields: dict[str, Any], parts: list[str], date: str
) -> str:
    name = file_name(conversation.id, viewer, change.workspace.owner)
    name += f"+{part_number(parts[-1]) + 1}" if parts else ""
    path = f"{FOLDER}/{date[:4]}/{date[5:7]}/{date[8:]}-{name}.md"
    _ignore_in_git(change)
    change.write(path, _head(viewer, conversation, date, fields, name))
    return path


def files_of(change: "Change", viewer: Viewer, session: str) -> list[str]:
    """This viewer's files for a conversation, in order."""
    name = file_name(session, viewer, change.workspace.owner)
    found = glob.glob(f"{FOLDER}/*/*/[0-9][0-9]-{name}[.+]*", root_dir=change.workspace.root)
    is_part = re.compile(rf".*/\d\d-{re.escape(name)}(?:\+\d+)?\.md").fullmatch
    paths = {path.replace("\\", "/") for path in found}
    return sorted(sorted(filter(is_part, paths)), key=part_number)


def part_number(path: str) -> int:
    number = re.search(r"\+(\d+)\.md\Z", path)
    return int(number[1]) if number else 1


def file_name(session: str, viewer: Viewer, workspace_owner: str) -> str:
    """Distinct for distinct ids, users and agents, on a file system that ignores case too."""
    plain = re.sub(r"[^\w-]+", "-", session.lower()).strip("-")[:60]
    user = viewer.user if viewer.user != workspace_owner else ""
    if plain == session and not user and not viewer.named_agent:
        return plain
    return f"{plain}.{digest(session, user, viewer.named_agent, length=8)}".lstrip(".")


def _head(viewer: Viewer, conversation: Conversation, date: str, fields: dict[str, Any], name: str) -> str:
    header = {"id": assets.new_id("session", name), "kind": "session", "owner": viewer.user}
    header |= {"agent": viewer.named_agent, **fields, "date": date}
    header |= {"session": conversation.id, "client": conversation.client}
    title = f"# {DEFAULT_TITLE}{one_line(conversation.id, 80)}"
    return frontmatter.compose({key: value for key, value in header.items() if value != ""}, title)


def _ignore_in_git(change: "Change") -> None:
    if change.read_bytes(f"{FOLDER}/.gitignore") is None:
        change.write(f"{FOLDER}/.gitignore", IGNORE_ALL)
