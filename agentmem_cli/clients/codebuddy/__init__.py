"""CodeBuddy. Its hooks follow Claude Code's, but its transcripts do not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import STANDARD_EVENTS, Client, Stage, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, mapping, string, transcripts_in, unreadable_in

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.settings import SettingsFile

# A failed command comes as any other, and what a hook says at a subagent's start does not reach the subagent.
EVENTS = {name: stage for name, stage in STANDARD_EVENTS.items() if name not in ("PostToolUseFailure", "SubagentStart")}


class CodeBuddy(Client):
    name = "codebuddy"
    title = "CodeBuddy"
    aliases = ("codebuddy-code",)
    instructions = "CODEBUDDY.md"
    other_instructions = ("CODEBUDDY.local.md", ".codebuddy/CODEBUDDY.md", ".codebuddy/rules")
    skills = ".codebuddy/skills"
    includes_files = True
    events = EVENTS
    largest_context = 10_000
    can_hold_stop = False  # it could, but never says how large the window is
    can_ask = False  # with `-y` it takes `ask` for a yes, and with `-p` it waits for ever
    resumes_with_context = False
    takes_context_before_tool = False
    announces_compaction = False  # not one that it makes in the middle of a turn
    last_reply_field = "last_assistant_message"
    conversation_variable = "CODEBUDDY_SESSION_ID"
    project_variable = "CODEBUDDY_PROJECT_DIR"
    next_step = "Start a new CodeBuddy conversation. It asks before it first uses a memory tool."

    def users_folder(self) -> Path:
        return _home()

    def standard_payload(self, payload: Record) -> Record:
        if string(payload.get("transcript_path")).endswith(".jsonl"):
            return payload
        return payload | {"transcript_path": ""}  # its editor keeps conversations in a form that we do not read

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        response = mapping(payload.get("tool_response"))
        output = "\n".join(string(response.get(key)) for key in ("error", "stdout", "stderr"))
        return output, bool(response.get("exitCode") or response.get("is_error"))

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.settings import Hooks, JsonFile, Server

        # The names in lower case are those of its editor.
        edit_tools = "Edit MultiEdit Write NotebookEdit write_to_file replace_in_file"
        hooks = Hooks(self.events, "Bash PowerShell execute_command", edit_tools, "Read read_file")
        if project is None:
            return [JsonFile(_home() / "settings.json", hooks), JsonFile(_servers_file(), Server("mcpServers"))]
        # A project's .mcp.json is meant to be committed, so its private servers are kept in the user's file.
        server = Server("projects", project.as_posix(), "mcpServers")
        return [JsonFile(project / ".codebuddy/settings.local.json", hooks), JsonFile(_users_file(), server)]

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.codebuddy import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        for folder in sorted(_home().glob("projects/*/")):
            if transcripts := transcripts_in(folder, is_ours):
                yield from [*transcripts, *unreadable_in(folder)]

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        is_kept = any(_home().glob(f"projects/*/{conversation}.jsonl"))
        return ["codebuddy", "--resume", conversation] if is_kept else None


def _servers_file() -> Path:
    """It reads only the first of these that exists, so making a new one would hide the user's servers."""
    files = [_home() / ".mcp.json", _home() / "mcp.json", _users_file()]
    return next((file for file in files if file.is_file()), files[0])


def _users_file() -> Path:
    return user_folder("", ".codebuddy.json")


def _home() -> Path:
    return user_folder("CODEBUDDY_CONFIG_DIR", ".codebuddy")


CLIENT = CodeBuddy()
