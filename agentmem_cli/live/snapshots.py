"""Where a conversation stands, read from its messages with no model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.workspace.text import one_line

WIDTH = 240
MOST = 6
MOST_FILES = 15
MOST_COMMANDS = 10
LAST_COMMANDS = 3  # a failure that lies further back was worked around, or given up

# "Yes" and "go on, please" continue the request before them.
_ASSENT = re.compile(
    r"(?:(?:y|yes|yep|no|ok|okay|sure|go|on|ahead|continue|proceed|next|please|do|it|that|thanks|thank|you|good|great"
    r"|sounds|looks|lgtm|keep|going|again|try|\d+)\b\W*+)++",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_CODE_OR_HEADING = re.compile(r"(?s:```.*?(?:```|\Z))|^#{1,6} .*", re.M)
_ANNOUNCEMENT = re.compile(r"(?:now,? )?let me\b|.*[:?]\**$", re.I)
_DECISION = re.compile(
    r"\b(?:decided?|decision|agreed|chose|settled on|go(?:ing)? with|instead of|rather than|switch(?:ed|ing)? to"
    r"|from now on|let['’]s (?:use|keep|stick|drop|not)|we(?:['’]ll| will) (?:use|keep)|root cause|lesson)\b",
    re.I,
)
_USERS_RULE = re.compile(r"\b(?:never|always|must|do not|don['’]t)\b", re.I)
_BLOCKER = re.compile(
    r"\b(?:blocked|blocker|stuck|waiting (?:on|for)|(?:cannot|can['’]t) (?:proceed|continue))\b", re.I
)
_NEXT = re.compile(r"^(?:next\b|todo\b|remaining\b|still to do)|\b(?:next step|still need to|remains?\W*$)", re.I)
# Looking around and tidying up are no one's achievement, and their failing blocks nothing.
_CHORE = re.compile(
    r"(?:cd [^;&|\n]{1,300}(?:&&|;) *)?(?:ls|cat|head|tail|grep|rg|find|pwd|echo|which|wc|tree|nl|cd|sleep|agentmem"
    r"|sed -n|mkdir|rm|touch|\S+ --version|git (?:-C \S+ )?(?:status|diff|log|show|branch|blame|add))(?:\s|$)"
)
_SETTING = re.compile(r"\w+=\S*")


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

    def filled(self) -> dict[str, str | Sequence[str]]:
        return {part.name: value for part in fields(self) if (value := getattr(self, part.name))}

    def sections(self) -> dict[str, str]:
        """As markdown in which no line of the text can pass for a heading."""
        lists = {name: [value] if isinstance(value, str) else value for name, value in self.filled().items()}
        sections = {name: "\n".join(f"- {one_line(item)}" for item in items) for name, items in lists.items()}
        return sections | {"focus": re.sub(r"(?m)^(?=#|```|~~~)", r"\\", self.focus).replace("<!--", "&lt;!--")}


@dataclass
class Event:
    """One request, and the work that followed it."""

    request: str = ""
    commands: list[str] = field(default_factory=list)  # those that worked
    files: list[str] = field(default_factory=list)
    outcome: str = ""


def read(messages: Sequence[Message]) -> Snapshot:
    work = events(messages)
    requests = [event.request for event in work if event.request]
    plan = next((m.text for m in reversed(messages) if m.name == Tool.PLAN and m.role == "tool" and not m.failed), "")
    reply = work[-1].outcome if work else ""
    wins, failures = _command_results(messages)
    focus = [one_line(request, 2 * WIDTH) for request in requests[-1:]]
    focus += [f"The conversation began with: {one_line(requests[0], WIDTH)}"] if len(requests) > 1 else []
    focus += [f"Last reply: {one_line(reply, WIDTH)}"] if reply else []
    return Snapshot(
        focus="\n\n".join(focus),
        decisions=_last(_decisions(messages)),
        next_actions=_ticked(plan, " ")[: 2 * MOST] or _last(filter(_NEXT.search, _sentences(reply))),
        wins=_last([*_ticked(plan, "x"), *wins]),
        blockers=_last([*failures, *filter(_BLOCKER.search, _sentences(reply))]),
        files=_last((file for event in work for file in event.files), MOST_FILES),
    )


def with_stated(found: Snapshot, stated: Snapshot, is_current: bool) -> Snapshot:
    """What the agent said itself wins until the user asks for something else; its decisions and notes last."""
    lasting = {"decisions": _last([*found.decisions, *stated.decisions], 2 * MOST), "notes": stated.notes}
    return replace(found, **(stated.filled() if is_current else {}) | lasting)  # type: ignore[arg-type]


def events(messages: Iterable[Message]) -> list[Event]:
    found = [Event()]
    for message in messages:
        if is_request(message) or (message.role == "user" and len(found) == 1):
            found.append(Event(message.text))
        elif message.role == "assistant":
            found[-1].outcome = _CODE_OR_HEADING.sub("", message.text).strip()
        elif _is_work(message) and not message.failed:
            found[-1].commands = _last([*found[-1].commands, message.target], MOST_COMMANDS, width=None)
        elif message.role == "tool" and message.name == Tool.EDIT and not message.failed:
            found[-1].files = _last([*found[-1].files, *message.target.split("\n")], MOST_FILES)
    return [event for event in found if event != Event()]


def is_request(message: Message) -> bool:
    return message.role == "user" and not _ASSENT.fullmatch(message.text)


def _is_work(message: Message) -> bool:
    return message.role == "tool" and message.name == Tool.RUN and not _CHORE.match(message.target)


def _command_results(messages: Iterable[Message]) -> tuple[list[str], list[str]]:
    """Commands that worked after a failure, and those of the last few that still fail."""
    wins, failing, latest = [], dict[str, str](), list[str]()
    for message in filter(_is_work, messages):
        words = message.target.rpartition("&&")[2].split()
        program = " ".join([word for word in words if not _SETTING.fullmatch(word) and word[0] != "-"][:2])
        command, latest = f"`{one_line(message.target, WIDTH // 2)}`", [*latest, program][-LAST_COMMANDS:]
        if message.failed:
            said = [line for line in message.text.split("\n") if not line.lower().startswith("exit code")]
            failing[program] = f"{command} fails: {''.join(said[-1:]) or 'no output'}"
        elif failing.pop(program, None):
            wins.append(f"{command} works")
    return wins, [failure for program, failure in failing.items() if program in latest]


def _decisions(messages: Iterable[Message]) -> Iterator[str]:
    for message in messages:
        for sentence in _sentences(message.text) if message.role != "tool" else ():
            is_rule = message.role == "user" and _USERS_RULE.search(sentence)
            if (is_rule or _DECISION.search(sentence)) and not _ANNOUNCEMENT.match(sentence):
                yield f"The user: {sentence}" if message.role == "user" else sentence


def _sentences(text: str) -> list[str]:
    return [
        sentence for part in _SENTENCE_END.split(_CODE_OR_HEADING.sub("", text)) if (sentence := part.strip("-*#> "))
    ]


def _ticked(checklist: str, mark: str) -> list[str]:
    return [line[6:] for line in checklist.split("\n") if line.startswith(f"- [{mark}] ")]


def _last(items: Iterable[str], most: int = MOST, width: int | None = WIDTH) -> list[str]:
    """The latest few, each once."""
    latest = list(dict.fromkeys(reversed(list(filter(None, items)))))[:most]
    return [one_line(item, width) if width else item for item in reversed(latest)]
