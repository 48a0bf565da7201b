"""A stored conversation in parts: each request, with the work and the reply that followed it."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from agentmem_cli.capture import requests, sessions
from agentmem_cli.capture.sessions import Turn
from agentmem_cli.clients.messages import Message
from agentmem_cli.distill.decisions import prose
from agentmem_cli.errors import UsageError
from agentmem_cli.index.view import View
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import counted

NO_REQUEST = "(no request was recorded)"


@dataclass(frozen=True, slots=True)
class Part:
    number: int  # from 1
    path: str  # these two say where it starts
    line: int
    time: str  # local, as `2026-02-03 14:05`; "" if the transcript has none
    request: str  # "" for work that came before any request
    reply: str  # the agent's last, without code blocks
    files: list[str]  # those that it changed
    messages: list[Message] = field(repr=False)
    text: str = field(repr=False)  # as it is stored

    def to_json(self) -> dict[str, Any]:
        names = ("number", "path", "line", "time", "request", "reply", "files")
        return {name: getattr(self, name) for name in names} | {"messages": len(self.messages)}


@dataclass(frozen=True, slots=True)
class Outline:
    conversation: Asset
    parts: list[Part]
    memories: list[Asset]  # what was distilled from it, whatever has become of that

    @property
    def outcome(self) -> str:
        """The agent's last reply."""
        return next((part.reply for part in reversed(self.parts) if part.reply), "")

    def part(self, number: int) -> Part:
        if not 1 <= number <= len(self.parts):
            raise UsageError(f"there is no part {number}: the conversation has {counted(len(self.parts), 'part')}")
        return self.parts[number - 1]

    def to_json(self) -> dict[str, Any]:
        return without_text(self.conversation) | {
            "parts": [part.to_json() for part in self.parts],
            "outcome": self.outcome,
            "memories": [memory.to_json() for memory in self.memories],
        }


class _Stored(NamedTuple):
    """One message, and the file that holds it."""

    file: Asset
    turns: list[Turn]
    request: str


def outline(view: View, asset: Asset) -> Outline:
    if asset.kind != "session":
        raise UsageError(f"{asset.id} is not a conversation: `agentmem list --kind session` lists those")
    files = _files_of(view, asset)
    derived = {memory.path: memory for file in files for memory in view.citing(file.path)}
    memories = [memory for memory in derived.values() if memory.kind in kinds.having(kinds.Trait.ADVICE)]
    return Outline(files[0], parts_of(files), memories)


def parts_of(files: list[Asset]) -> list[Part]:
    runs: list[list[_Stored]] = []
    for file in files:
        for _, group in groupby(sessions.parse(file.text, file.line), lambda turn: turn.anchor):
            turns = list(group)
            is_users = turns[0].message.role == "user"
            message = _Stored(file, turns, requests.request_in(turn.message for turn in turns) if is_users else "")
            if not runs or (message.request and _has_begun(runs[-1])):
                runs.append([])
            runs[-1].append(message)
    lines = {file.path: file.text.split("\n") for file in files}
    return [_part(number, run, lines) for number, run in enumerate(runs, 1)]


def without_text(conversation: Asset) -> dict[str, Any]:
    return {name: value for name, value in conversation.to_json().items() if name != "text"}


def _files_of(view: View, asset: Asset) -> list[Asset]:
    """A very long conversation is stored in several files."""
    namesakes = view.sessions_with_id(str(asset.fields.get("session") or asset.name))
    own = {file.path: file for file in (*namesakes, asset) if (file.owner, file.agent) == (asset.owner, asset.agent)}
    return sorted(own.values(), key=lambda file: sessions.part_number(file.path))


def _has_begun(run: list[_Stored]) -> bool:
    """A greeting or a wrapper's preamble is no part by itself."""
    return any(message.request or message.turns[0].message.role == "tool" for message in run)


def _part(number: int, run: list[_Stored], lines: dict[str, list[str]]) -> Part:
    messages = [turn.message for message in run for turn in sessions.whole_messages(message.turns)]
    replies = (prose(message.text) for message in reversed(messages) if _is_reply(message))
    moment = next(filter(None, (message.moment for message in messages)), None)
    file = run[0].file
    folder = str(file.fields.get("folder") or "")
    changed = [sessions.relative_to(folder, path) for path in sessions.changed_files(messages)]
    return Part(
        number=number,
        path=file.path,
        line=run[0].turns[0].line,
        time=f"{moment:%Y-%m-%d %H:%M}" if moment else "",
        request=next((message.request for message in run if message.request), ""),
        reply=next(filter(None, replies), ""),
        files=list(dict.fromkeys(changed)),
        messages=messages,
        text="\n\n".join(_as_stored(message, lines[message.file.path]) for message in run),
    )


def _is_reply(message: Message) -> bool:
    return message.role == "assistant" and not message.abandoned


def _as_stored(message: _Stored, lines: list[str]) -> str:
    first, last = message.turns[0], message.turns[-1]
    start = first.line - message.file.line
    while start and not lines[start].startswith(f"## {first.anchor}{sessions.SEPARATOR}"):
        start -= 1
    return "\n".join(lines[start : last.line - message.file.line + last.written.count("\n") + 1])
