"""L0: a conversation as a readable markdown file, which only ever grows."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast
from urllib.parse import unquote

from agentmem_cli.clients.messages import Conversation, Message, Role
from agentmem_cli.workspace import assets, frontmatter, layout, ledger
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.text import code_block, digest, one_line

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

FOLDER = layout.FOLDERS["session"]
SEPARATOR = " · "
# Past this a conversation goes on in `NAME+2.md`, so that adding a turn never costs more than one part.
PART_CHARACTERS = 2_000_000

_HEADING = re.compile(r"^## (m\d++) · (user|assistant|tool)\b(.*+)$", re.M)
_LIKE_HEADING = re.compile(r"^(?=\\*+## m\d++ · )", re.M)
_ESCAPED_HEADING = re.compile(r"^\\(?=\\*+## m\d++ · )", re.M)
_TOOL_BODY = re.compile(r"(?:(`{3,}+)input\n(.*?)\n\1\n*+)?(?:(`{3,}+)output\n(.*)\n\3)?", re.S)


@dataclass(frozen=True, slots=True)
class Turn:
    """A message as it stands in a session file."""

    anchor: str  # `m3`: what a source cites after `#`
    message: Message
    line: int  # of `written`
    written: str  # its lines, verbatim

    @property
    def number(self) -> int:
        return int(self.anchor[1:])


def parse(body: str, first_line: int = 1) -> list[Turn]:
    headings = list(_HEADING.finditer(body))
    turns, line, position = [], first_line, 0
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        block = body[heading.end() : following.start() if following else None]
        start = heading.end() + len(block) - len(block.lstrip("\n"))
        line += body.count("\n", position, start)
        position, written = start, block.strip("\n")
        turns.append(Turn(heading[1], _message(cast(Role, heading[2]), heading[3], written), line, written))
    return turns


def _message(role: Role, details: str, written: str) -> Message:
    words = [word.strip() for word in details.split(SEPARATOR)]
    named = {name: unquote(value) for name, _, value in (word.partition(": ") for word in words)}
    text, target = _ESCAPED_HEADING.sub("", written), ""
    if role == "tool" and (body := _TOOL_BODY.fullmatch(text)):
        target, text = body[2] or "", body[4] or ""
    timestamp = next((word for word in words if word[:1].isdigit()), "")
    return Message(role, text, named.get("id", ""), named.get("name", ""), timestamp, target, "failed" in words)


def _render(number: int, message: Message) -> str:
    words = [f"m{number}", message.role, message.name and f"name: {_escaped(message.name)}"]
    words += ["failed" if message.failed else "", message.timestamp, message.id and f"id: {_escaped(message.id)}"]
    text = message.text
    if message.role == "tool":
        blocks = (("input", message.target), ("output", message.text))
        text = "\n".join(code_block(content, label) for label, content in blocks if content)
    escaped = _LIKE_HEADING.sub(r"\\", text)
    return f"\n## {SEPARATOR.join(filter(None, words))}\n\n{escaped}\n"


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
    fields: dict[str, str],
    only_new: bool = False,
) -> dict[str, int]:
    """Add the messages that the session lacks. Gives how many each file gained, with its last file always last.

    The messages must be clean already. With `only_new` they are known to follow what is stored, so a repeated
    "yes" without an id is a new message.
    """
    parts, known, number = files_of(change, viewer, conversation.id), Counter[str](), 0
    forgotten = ledger.forgotten(change.workspace.root)
    if forgotten_mark(conversation.id) in forgotten:
        return {}
    for path in parts[-1:] if only_new else parts:
        for turn in parse(change.read(path) or ""):
            number = max(number, turn.number)
            known[_identity(turn.message)] += bool(turn.message.id or not only_new)
    added, chunks = dict.fromkeys(parts[-1:], 0), list[str]()
    room = PART_CHARACTERS - len(change.read(parts[-1]) or "") if parts else 0
    for message in _unknown(messages, known, forgotten):
        if room <= 0:
            if chunks:
                change.append(parts[-1], "".join(chunks))
                change.save()
            parts.append(_start_part(change, viewer, conversation, fields, parts, message.timestamp[:10] or today()))
            room, chunks = PART_CHARACTERS, []
        chunks.append(_render(number := number + 1, message))
        room -= len(chunks[-1])
        added[parts[-1]] = added.get(parts[-1], 0) + 1
    if chunks:
        change.append(parts[-1], "".join(chunks))
    return added


def _unknown(messages: Iterable[Message], known: Counter[str], forgotten: set[str]) -> Iterator[Message]:
    """A transcript still holds what was purged from its session, and that must not come back."""
    for message in messages:
        identity = _identity(message)
        if known[identity] <= 0 and (kept := _masked(message, forgotten)) != message:
            if not f"{kept.text}{kept.target}".replace(ledger.MASK, "").strip():
                continue
            message, identity = kept, _identity(kept)
        if known[identity] <= 0:
            yield message
        known[identity] = 1 if message.id else known[identity] - 1


def _masked(message: Message, forgotten: set[str]) -> Message:
    if not forgotten:
        return message
    text, target = (part and ledger.masked(part, forgotten) for part in (message.text, message.target))
    return replace(message, text=text, target=target)


def _start_part(
    change: "Change", viewer: Viewer, conversation: Conversation, fields: dict[str, str], parts: list[str], date: str
) -> str:
    name = file_name(conversation.id, viewer, change.workspace.owner)
    name += f"+{_part_number(parts[-1]) + 1}" if parts else ""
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
    return sorted(sorted(filter(is_part, paths)), key=_part_number)


def _part_number(path: str) -> int:
    return int(number[1]) if (number := re.search(r"\+(\d+)\.md\Z", path)) else 1


def _identity(message: Message) -> str:
    # An id alone is not enough: two exports may number their messages alike.
    said = replace(message, timestamp="") if message.id else message
    return digest(said.role, said.id, said.name, said.timestamp, said.target.strip(), said.text.strip())


def file_name(session: str, viewer: Viewer, workspace_owner: str) -> str:
    """Distinct for distinct ids, users and agents, on a file system that ignores case too."""
    plain = re.sub(r"[^\w-]+", "-", session.lower()).strip("-")[:60]
    user = viewer.user if viewer.user != workspace_owner else ""
    if plain == session and not user and not viewer.named_agent:
        return plain
    return f"{plain}.{digest(session, user, viewer.named_agent, length=8)}".lstrip(".")


def _head(viewer: Viewer, conversation: Conversation, date: str, fields: dict[str, str], name: str) -> str:
    header = {"id": assets.new_id("session", name), "kind": "session", "owner": viewer.user}
    header |= {"agent": viewer.named_agent, **fields, "date": date}
    header |= {"session": conversation.id, "client": conversation.client}
    title = f"# Conversation {one_line(conversation.id, 80)}"
    return frontmatter.compose({key: value for key, value in header.items() if value}, title)


def _ignore_in_git(change: "Change") -> None:
    from agentmem_cli.workspace.root import IGNORE_ALL

    if change.read_bytes(f"{FOLDER}/.gitignore") is None:
        change.write(f"{FOLDER}/.gitignore", IGNORE_ALL)
