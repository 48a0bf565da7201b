"""Where a conversation stands, read from its messages with no model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agentmem_cli.capture.command_output import has_failed
from agentmem_cli.capture.requests import is_request
from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.distill.decisions import decisions_in, prose, prose_sentences
from agentmem_cli.workspace.text import one_line

WIDTH = 240
MOST_ITEMS = 6
MOST_FILES = 15
MOST_COMMANDS = 10
LAST_COMMANDS = 3  # a failure that lies further back was worked around, or given up

_BLOCKER = re.compile(
    r"\b(?:blocked|blocker|stuck|waiting (?:on|for)|(?:cannot|can['’]t) (?:proceed|continue))\b", re.I
)
_NEXT = re.compile(r"^(?:next\b|todo\b|remaining\b|still to do)|\b(?:next step|still need to|remains?\W*$)", re.I)
# Commands that only look around or tidy up. They are not worth logging, and their failure blocks nothing.
_CHORE = re.compile(
    r"(?:cd [^;&|\n]{1,300}(?:&&|;) *)?(?:ls|cat|head|tail|grep|rg|find|pwd|echo|which|wc|tree|nl|cd|sleep|agentmem"
    r"|sed -n|mkdir|rm|touch|\S+ --version|git (?:-C \S+ )?(?:status|diff|log|show|branch|blame|add))(?:\s|$)"
)
_SETTING_OR_FLAG = re.compile(r"\w+=|-")


@dataclass(frozen=True)
class Snapshot:
    focus: str = ""
    decisions: Sequence[str] = ()
    subagents: Sequence[str] = ()
    next_actions: Sequence[str] = ()
    wins: Sequence[str] = ()
    blockers: Sequence[str] = ()
    files: Sequence[str] = ()
    notes: Sequence[str] = ()

    def filled(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def sections(self) -> dict[str, str]:
        """As markdown in which no line of the text can pass for a heading."""
        sections = {"focus": re.sub(r"(?m)^(?=#|```|~~~)", r"\\", self.focus).replace("<!--", "&lt;!--")}
        for name, items in self.filled().items():
            if name != "focus":
                sections[name] = "\n".join(f"- {one_line(item)}" for item in items)
        return sections


@dataclass
class Episode:
    """One request, and the work that followed it."""

    request: str = ""
    commands: list[str] = field(default_factory=list)  # those that worked
    files: list[str] = field(default_factory=list)
    outcome: str = ""
    timestamp: str = ""  # of its last message that has one

    @property
    def has_work(self) -> bool:
        return bool(self.commands or self.files)


def read(messages: Sequence[Message]) -> Snapshot:
    work = episodes(messages)
    reply = work[-1].outcome if work else ""
    sentences = prose_sentences(reply)
    plans = [message.text for message in messages if _is_call(message, Tool.PLAN) and not message.failed]
    plan = plans[-1] if plans else ""
    wins, failures = _command_results(messages)
    return Snapshot(
        focus=_focus([episode.request for episode in work if episode.request], reply),
        decisions=_last_lines(decisions_in(messages)),
        next_actions=_checklist_items(plan, " ")[: 2 * MOST_ITEMS] or _last_lines(filter(_NEXT.search, sentences)),
        wins=_last_lines([*_checklist_items(plan, "x"), *wins]),
        blockers=_last_lines([*failures, *filter(_BLOCKER.search, sentences)]),
        files=_last_lines((file for episode in work for file in episode.files), MOST_FILES),
        notes=_commands_that_worked(work),
    )


def with_stated(found: Snapshot, stated: Snapshot, is_current: bool) -> Snapshot:
    """What the agent said itself wins until the user asks for something else; its decisions and notes last."""
    decisions = _last_lines([*found.decisions, *stated.decisions], 2 * MOST_ITEMS)
    notes = [*stated.notes, *found.notes]
    if is_current:
        found = replace(found, **stated.filled())
    return replace(found, decisions=decisions, notes=notes)


def episodes(messages: Iterable[Message]) -> list[Episode]:
    found = [Episode()]
    for message in messages:
        is_first_request = message.is_own_words and len(found) == 1  # even a bare "go on" has to stand for it
        if is_request(message) or is_first_request:
            found.append(Episode(message.text))
        episode = found[-1]
        episode.timestamp = message.timestamp or episode.timestamp
        if message.role == "assistant":
            episode.outcome = prose(message.text)
        elif _is_work(message) and not has_failed(message):
            episode.commands = _last([*episode.commands, message.target], MOST_COMMANDS)
        elif _is_call(message, Tool.EDIT) and not message.failed:
            episode.files = _last_lines([*episode.files, *message.target.split("\n")], MOST_FILES)
    return [episode for episode in found if episode.request or episode.outcome or episode.has_work]


def _focus(requests: list[str], reply: str) -> str:
    paragraphs = []
    if requests:
        paragraphs.append(one_line(requests[-1], 2 * WIDTH))
    if len(requests) > 1:
        paragraphs.append(f"The conversation began with: {one_line(requests[0], WIDTH)}")
    if reply:
        paragraphs.append(f"Last reply: {one_line(reply, WIDTH)}")
    return "\n\n".join(paragraphs)


def _is_call(message: Message, tool: Tool) -> bool:
    return message.role == "tool" and message.name == tool


def _is_work(message: Message) -> bool:
    return _is_call(message, Tool.RUN) and not _CHORE.match(message.target)


def _command_results(messages: Iterable[Message]) -> tuple[list[str], list[str]]:
    """Commands that worked after a failure, and those of the last few that still fail."""
    wins, programs = [], []
    failing: dict[str, str] = {}
    for message in filter(_is_work, messages):
        words = [word for word in message.target.rpartition("&&")[2].split() if not _SETTING_OR_FLAG.match(word)]
        program = " ".join(words[:2])
        programs.append(program)
        command = f"`{one_line(message.target, WIDTH // 2)}`"
        if has_failed(message):
            output = [line for line in message.text.split("\n") if not line.lower().startswith("exit code")]
            failing[program] = f"{command} fails: {''.join(output[-1:]) or 'no output'}"
        elif failing.pop(program, None):
            wins.append(f"{command} works")
    return wins, [failure for program, failure in failing.items() if program in programs[-LAST_COMMANDS:]]


def _commands_that_worked(work: list[Episode]) -> list[str]:
    """A summary loses their exact words. A long one is left to the log, since a part of it is of no use."""
    commands = [command for episode in work for command in episode.commands]
    short = [f"`{command}`" for command in commands if len(command) <= WIDTH // 2 and "\n" not in command]
    return [f"Commands that worked: {', '.join(_last(short, MOST_ITEMS))}"] if short else []


def _checklist_items(checklist: str, mark: str) -> list[str]:
    box = f"- [{mark}] "
    return [line.removeprefix(box) for line in checklist.split("\n") if line.startswith(box)]


def _last(items: Iterable[str], most: int) -> list[str]:
    """The latest few, each once."""
    latest_first = dict.fromkeys(reversed([item for item in items if item]))
    return list(latest_first)[:most][::-1]


def _last_lines(items: Iterable[str], most: int = MOST_ITEMS) -> list[str]:
    return [one_line(item, WIDTH) for item in _last(items, most)]
