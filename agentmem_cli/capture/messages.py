"""A conversation, in the one shape that every client's transcript is read into."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Role = Literal["user", "assistant", "tool"]


class Tool(StrEnum):
    """What a tool call did, whatever the client calls it. Any other tool keeps its own name."""

    RUN = "run"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    FETCH = "fetch"
    PLAN = "plan"
    SUBAGENT = "subagent"


@dataclass(frozen=True, slots=True)
class Message:
    """One turn, or one tool call together with its result."""

    role: Role
    text: str  # for a tool: its output
    id: str = ""  # as the source gave it
    name: str = ""  # the speaker, or the tool
    timestamp: str = ""  # ISO 8601
    target: str = ""  # the command, path or query that a tool was given
    failed: bool = False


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
