"""What agentmem needs to know of a client. Most clients follow Claude Code's hooks, so those are the defaults.

Every hook loads this module and its client's, so both import what else they need inside the method that needs it.
A client's names for its tools go into the table in `tools.py`.
"""

from __future__ import annotations

import os
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, Protocol

from agentmem_cli.clients.records import mapping, string

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from pathlib import Path

    from agentmem_cli.clients.messages import Conversation, Message, Rewind
    from agentmem_cli.clients.oneshot import OneShot
    from agentmem_cli.clients.records import Record
    from agentmem_cli.clients.settings import SettingsFile


class Stage(StrEnum):
    """The moments of a conversation at which a hook runs, whatever a client calls them."""

    START = auto()
    PROMPT = auto()
    CALL = auto()  # before a tool
    TOOL = auto()  # after a tool
    FAILURE = auto()  # after a tool that failed, for a client that sends no TOOL then
    STOP = auto()
    SUBAGENT_STOP = auto()
    COMPACT = auto()
    END = auto()


# Seconds after which a hook gives up. Its client is told to wait a little longer than that.
DEADLINES = {
    Stage.START: 10,
    Stage.PROMPT: 5,
    Stage.CALL: 3,
    Stage.TOOL: 3,
    Stage.FAILURE: 3,
    Stage.STOP: 10,
    Stage.SUBAGENT_STOP: 10,
    Stage.COMPACT: 20,
    Stage.END: 2,
}
STANDARD_EVENTS = {
    "SessionStart": Stage.START,
    "SubagentStart": Stage.START,
    "UserPromptSubmit": Stage.PROMPT,
    "PreToolUse": Stage.CALL,
    "PostToolUse": Stage.TOOL,
    "PostToolUseFailure": Stage.FAILURE,
    "Stop": Stage.STOP,
    "SubagentStop": Stage.SUBAGENT_STOP,
    "PreCompact": Stage.COMPACT,
    "SessionEnd": Stage.END,
}
NO_FOLDER = "(no folder)"  # for `is_ours`: the client did not record where a conversation took place


def user_folder(variable: str, in_home: str = "") -> Path:
    """The folder that a variable names, or else this one in the user's home."""
    from pathlib import Path  # it would add a third of Python's start-up to every hook around a tool

    return Path(os.environ.get(variable) or Path.home() / in_home)


class TranscriptFormat(Protocol):
    NAME: str

    def recognises(self, record: Record) -> bool: ...

    def read(
        self, records: Iterable[Record], conversation: Conversation, state: dict[str, Any]
    ) -> Iterator[Message | Rewind]:
        """Yield the messages and the rewinds, and fill in the conversation's usage.

        `state` is saved as JSON and handed back when the transcript has grown, with only the new records.
        Its `id` and `cwd`, where the transcript has them, are set before the first message.
        Its `title` and `branch` may be set at any time, and `branches` if it has been on several.
        """


class Client(Protocol):
    """A client subclasses this, and overrides the defaults that do not fit it."""

    name: str
    title: str
    aliases: tuple[str, ...] = ()

    # Its files in a project

    instructions: str  # the file that it reads at the start
    other_instructions: tuple[str, ...] = ()  # further files and folders of that kind
    skills: str  # the folder where it looks for skills
    includes_files: bool = False  # whether `@path` in its instructions loads that file too

    def users_folder(self) -> Path | None:
        """Where it finds the user's own instructions and `skills`, for all projects."""
        return None

    def loaded_instructions(self, folders: list[Path]) -> list[Path]:
        """The files and folders that it reads by itself. `folders` go from where it started up to the project's top."""
        places = [folder / name for folder in folders for name in (self.instructions, *self.other_instructions)]
        users_folder = self.users_folder()
        return [*places, users_folder / self.instructions] if users_folder else places

    def loaded_skills(self, folders: list[Path]) -> list[Path]:
        """The folders whose skills it offers its agent by itself."""
        places = [folder / self.skills for folder in folders]
        users_folder = self.users_folder()
        return [*places, users_folder / "skills"] if users_folder else places

    # Hooks

    events: Mapping[str, Stage] = STANDARD_EVENTS
    largest_context: int  # bytes that one hook can add, and have them arrive whole
    can_hold_stop: bool = True  # whether a hook can make the agent take one more turn
    can_ask: bool = True  # whether a hook can have the user asked about a call; if not, a guard that asks denies
    takes_context_before_tool: bool = True  # if not, what bears on a call is given right after it
    escapes_angle_brackets: bool = False  # whether `<` and `>` in a hook's text reach the agent as `&lt;` and `&gt;`
    reports_compaction: bool = True  # whether an event follows a compaction; if not, see `was_compacted`
    announces_compaction: bool = True  # whether an event comes before each; if not, the flush is made after it
    keeps_start_text: bool = False  # whether that outlives a compaction, so that only the snapshot is given after one
    resumes_with_context: bool = True  # whether a conversation that is reopened still has what hooks gave it
    waits_for_start: bool = True  # if not, the hook for the first prompt may run beside the one for the start
    needs_reply: bool = False  # whether it takes a hook that prints nothing for a broken one
    last_reply_field: str = ""  # of its stop event, if the transcript may not have the reply yet
    conversation_variable: str = ""  # tells a command that the agent runs which conversation it is in
    shell_variables: tuple[str, ...] = ()  # any others that it sets only for its agent's commands
    project_variable: str = ""  # tells a hook where the conversation began, if an event's `cwd` follows the shell

    def runs_this_command(self) -> bool:
        return any(os.environ.get(name) for name in (self.conversation_variable, *self.shell_variables) if name)

    def start_folder(self) -> str:
        """Where the conversation of this hook began, or "" if the client does not say."""
        return os.environ.get(self.project_variable, "") if self.project_variable else ""

    def caller(self, payload: Record) -> Client:
        """The client that sent this event, since some also run the hooks in another's settings."""
        return self

    def has_own_hooks(self, payload: Record) -> bool:
        """For a client that also runs another's hooks: whether it sends this event to one of its own too."""
        return False

    def standard_payload(self, payload: Record) -> Record:
        """An event's input, with Claude Code's names for its fields."""
        return payload

    def conversation_records(self, payload: Record) -> list[Record] | None:
        """For a client that keeps no transcript file: the conversation of this event, for `transcript_format`."""
        return [payload] if "messages" in payload else None

    def reply(self, event_name: str, text: str) -> Record:
        """What a hook prints to give the agent this text."""
        if self.events[event_name] == Stage.STOP:
            return {"decision": "block", "reason": text}
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}

    def guard_reply(self, event_name: str, decision: str, reason: str, text: str = "") -> Record:
        """What a hook prints to `deny` a call, or to `ask` the user. With a question, the agent is given `text`."""
        output = {"hookEventName": event_name, "permissionDecision": decision, "permissionDecisionReason": reason}
        if text:
            output["additionalContext"] = text
        return {"hookSpecificOutput": output}

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        """After a shell command: what it printed, and whether it failed, or None if the client does not say."""
        if stage == Stage.FAILURE:
            return "" if payload.get("is_interrupt") else string(payload.get("error")), True
        response = mapping(payload.get("tool_response"))
        return f"{string(response.get('stdout'))}\n{string(response.get('stderr'))}", False

    def window_limit(self) -> int:
        """The size of the context window in tokens, if the user has set one below the model's; else 0."""
        return 0

    def compacts_at(self, payload: Record) -> float:
        """How full the window must be for a compaction to follow this COMPACT event; 0 if one surely does."""
        return 0

    def was_compacted(self, transcript: Path | str, offset: int) -> bool:
        """Whether the transcript shows a compaction past this offset, for a client that reports none."""
        return False

    # Connecting

    next_step: str  # what the user has left to do after `connect`

    follows_worktrees: bool = False  # whether it reads the main checkout's settings in a worktree
    has_project_settings: bool = True  # if not, `connect` edits the user's own, and only registers the project

    def own_workspace(self) -> Path | None:
        """The folder where its agent works and keeps memory, for a client that is not started in a project."""
        return None

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        """The files that `connect` edits for a project, or with None for all. The one with the hooks comes first."""

    def connection_problem(self, hooks_file: Path) -> tuple[str, str] | None:
        """What keeps the client from running hooks that are in place, and the fix."""
        return None

    # The proxy

    request_header: str = ""  # one that only this client sends to a model

    def proxy_arguments(self, base_url: str) -> list[str]:
        """Arguments that point it at the proxy, if it reads neither ANTHROPIC_BASE_URL nor OPENAI_BASE_URL."""
        return []

    # As a model for distilling

    def one_shot(self) -> OneShot | None:
        """None if its program cannot be made to answer one prompt and do nothing else."""
        return None

    # Past conversations

    exports_history: bool = False  # whether `history` has to export each conversation, and so takes a while

    def transcript_format(self) -> TranscriptFormat: ...

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterable[Path]:
        """The transcripts and memory that it has for a project.

        `is_ours` says whether a conversation's folder belongs to the project. Exports may be written into `scratch`.
        """

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        """The command that reopens a conversation when it is run in its folder. None if the client no longer has it.

        The id has only letters, digits and `_.:-`, and starts with neither `-` nor `.`. The folder exists.
        """
        return None
