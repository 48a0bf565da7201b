"""A conversation, in the one shape that every client's transcript is read into."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal

from agentmem_cli.clients.tools import Tool as Tool

Role = Literal["user", "assistant", "tool"]

LONGEST_TARGET = 1500


class Origin(StrEnum):
    """Where a message in the user's role really came from."""

    # The person's own words
    TYPED = ""
    QUEUED = "queued"  # typed while the agent was working
    REJECTION = "rejection"  # typed on refusing a tool call
    ANSWER = "answer"  # to a question that the agent asked in a dialog
    ARGUMENTS = "arguments"  # of a slash command
    # Not theirs
    OTHER_PERSON = "other-person"  # someone else in the same chat
    PASTED = "pasted"  # a review, a log or a diff
    SHELL = "shell"  # a shell escape, or its output
    NOTICE = "notice"  # from a hook or a task
    PREAMBLE = "preamble"  # of a wrapper or an editor
    SELECTION = "selection"  # in an editor
    TOOL_RESULT = "tool-result"
    PLAN = "plan"  # approved, and echoed back by the client
    TEMPLATE = "template"  # repeated word for word across conversations
    FORKED = "forked"  # copied from the conversation that this one is a fork of


OWN_WORDS = (Origin.TYPED, Origin.QUEUED, Origin.REJECTION, Origin.ANSWER, Origin.ARGUMENTS)


@dataclass(frozen=True, slots=True)
class Message:
    """One turn, or one tool call together with its result."""

    role: Role
    text: str  # for a tool: its output
    id: str = ""  # as the source gave it
    name: str = ""  # the speaker, or the tool
    timestamp: str = ""  # ISO 8601
    # The command, path or query that a tool was given. For a person's words: the question that they answer, the call
    # that they refuse, or the slash command that they are the arguments of.
    target: str = ""
    failed: bool = False
    origin: Origin = Origin.TYPED
    abandoned: bool = False  # on a branch that the person left by rewinding

    @property
    def is_own_words(self) -> bool:
        """Whether the person wrote this themselves, and has not taken it back."""
        return self.role == "user" and self.origin in OWN_WORDS and not self.abandoned

    @property
    def moment(self) -> datetime | None:
        """When it was said, in the user's time zone. Compare these: timestamps may have different offsets."""
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(self.timestamp).astimezone()
        return None

    @property
    def day(self) -> str:
        """The user's local day on which it was said, in ISO form; "" if that is not known."""
        moment = self.moment
        return moment.date().isoformat() if moment else ""


@dataclass(frozen=True, slots=True)
class Rewind:
    """The person went back: a message, and all that followed it, no longer count. One of the fields says which."""

    to: str = ""  # the id of that message
    prompts: int = 0  # how many prompts ago it was


@dataclass(slots=True)
class Conversation:
    id: str
    client: str = "plain"
    cwd: str = ""
    messages: list[Message] = field(default_factory=list)
    skipped: int = 0  # records that could not be understood
    tokens: int = 0  # in the context window at the last reply, where the transcript says
    window: int = 0
    subagents: list[str] = field(default_factory=list)  # the tasks of those that are still running
    title: str = ""  # as the client gave it
    branch: str = ""
    is_whole: bool = False  # the client deletes what is rewound, and has handed over all that is left
    branches: list[str] = field(default_factory=list)  # all that it has been on, if the client records each
    file: str = ""  # the one that it is read from, if any
