"""The agent clients that have hooks, and how they differ."""

from enum import StrEnum, auto
from typing import NamedTuple

from agentmem_cli.errors import UsageError


class Stage(StrEnum):
    START = auto()
    PROMPT = auto()
    CALL = auto()  # of our own snapshot tool
    TOOL = auto()
    STOP = auto()
    SUBAGENT_STOP = auto()
    COMPACT = auto()
    END = auto()


# Seconds after which a hook gives up. Its client is told to wait a little longer than that.
DEADLINES = dict.fromkeys(Stage, 10.0) | {Stage.PROMPT: 5.0, Stage.CALL: 3.0, Stage.TOOL: 3.0, Stage.END: 2.0}
DEADLINES |= {Stage.COMPACT: 20.0}


class Client(NamedTuple):
    name: str
    title: str
    events: dict[str, Stage]
    largest_context: int  # bytes that one hook can add, and have them arrive whole
    instructions: str  # the file that it reads at the start
    skills: str  # the folder where it looks for them
    file_tools: str = ""  # a matcher for the tools that read or change files; "" is every tool
    can_hold_stop: bool = True


_EVENTS = {
    "SessionStart": Stage.START,
    "SubagentStart": Stage.START,
    "UserPromptSubmit": Stage.PROMPT,
    "PreToolUse": Stage.CALL,
    "PostToolUse": Stage.TOOL,
    "Stop": Stage.STOP,
    "SubagentStop": Stage.SUBAGENT_STOP,
    "PreCompact": Stage.COMPACT,
    "SessionEnd": Stage.END,
}
_GEMINI_EVENTS = {
    "SessionStart": Stage.START,
    "BeforeAgent": Stage.PROMPT,
    "BeforeTool": Stage.CALL,
    "AfterTool": Stage.TOOL,
    "AfterAgent": Stage.STOP,
    "PreCompress": Stage.COMPACT,
    "SessionEnd": Stage.END,
}
_CLAUDE_FILE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit"

CLIENTS = {
    client.name: client
    for client in (
        Client("claude-code", "Claude Code", _EVENTS, 10_000, "CLAUDE.md", ".claude/skills", _CLAUDE_FILE_TOOLS),
        Client("codex", "Codex", _EVENTS, 10_000, "AGENTS.md", ".agents/skills", "Bash|apply_patch"),
        Client("gemini", "Gemini CLI", _GEMINI_EVENTS, 50_000, "GEMINI.md", ".gemini/skills"),
        # Our plugin sends Claude Code's events.
        Client("opencode", "opencode", _EVENTS, 50_000, "AGENTS.md", ".opencode/skills", can_hold_stop=False),
    )
}
_ALIASES = {"claude": "claude-code", "gemini-cli": "gemini"}


def named(name: str) -> Client:
    if client := CLIENTS.get(_ALIASES.get(name.lower(), name.lower())):
        return client
    raise UsageError(f"{name!r} is not a client with hooks: choose from {', '.join(CLIENTS)}")
