"""GitHub Copilot, in a terminal and in VS Code. The two read the same hooks and write the same kind of transcript."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import STANDARD_EVENTS, Client, Stage, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, Records, first_value, mapping, string
from agentmem_cli.clients.tools import PATCH_TOOL, input_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.settings import SettingsFile

# A command that fails is no failure of its tool, and a subagent's turns are in its parent's transcript.
EVENTS = {name: stage for name, stage in STANDARD_EVENTS.items() if stage not in (Stage.FAILURE, Stage.SUBAGENT_STOP)}
HOOKS_FILE = "hooks/agentmem.json"  # under a project's .github, or under its own folder
COMPACTED = "session.compaction_complete"
COMPACTS_FROM = 0.5  # of the window; it begins at about 0.8
EXIT_CODE = r"(?m)^<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$"


class Copilot(Client):
    name = "copilot"
    title = "GitHub Copilot"
    aliases = ("copilot-cli", "vscode")
    instructions = ".github/copilot-instructions.md"
    other_instructions = (".github/instructions", "AGENTS.md")
    skills = ".github/skills"
    events = EVENTS
    largest_context = 10_000
    reports_compaction = False
    waits_for_start = False
    conversation_variable = "COPILOT_AGENT_SESSION_ID"
    shell_variables = ("COPILOT_CLI", "COPILOT_AGENT")
    project_variable = "COPILOT_PROJECT_DIR"
    next_step = "Start Copilot, in a terminal or in VS Code, and trust this folder: it loads nothing from it before."

    def users_folder(self) -> Path:
        return _home()

    def loaded_instructions(self, folders: list[Path]) -> list[Path]:
        # A file in .github/instructions is loaded only for the paths that it names.
        places = [folder / name for folder in folders for name in (self.instructions, "AGENTS.md")]
        return [*places, _home() / "copilot-instructions.md"]

    def caller(self, payload: Record) -> Client:
        return _IN_VS_CODE if _is_from_vs_code(payload) else self

    def has_own_hooks(self, payload: Record) -> bool:
        project = self.start_folder() or string(payload.get("cwd"))
        folders = (os.path.join(project, ".github"), _home_path())
        return any(os.path.isfile(os.path.join(folder, HOOKS_FILE)) for folder in folders)

    def standard_payload(self, payload: Record) -> Record:
        name = payload.get("hook_event_name") or payload.get("hookEventName")
        if not name and "agentName" in payload:
            name = "SubagentStart"  # the one event that comes without its name
        if name == "Stop" and payload.get("parent_agent_id"):
            name = "SubagentStop"
        # In a subagent's events, the session is the subagent's own.
        conversation = string(payload.get("parent_agent_id") or payload.get("session_id") or payload.get("sessionId"))
        transcript = payload.get("transcript_path") or _transcript_of(conversation)
        standard = {"hook_event_name": name, "session_id": conversation, "transcript_path": transcript}
        return (
            payload | standard | {"tool_name": tool_name(string(payload.get("tool_name")), payload.get("tool_input"))}
        )

    def reply(self, event_name: str, text: str) -> Record:
        if self.events[event_name] == Stage.STOP:
            return super().reply(event_name, text)
        return {"additionalContext": text}

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        return without_exit_code(string(mapping(payload.get("tool_result")).get("text_result_for_llm")))

    def compacts_at(self, payload: Record) -> float:
        # It begins a compaction in the background while the agent works on, and may call it off.
        return 0 if payload.get("trigger") == "manual" else COMPACTS_FROM

    def was_compacted(self, transcript: Path | str, offset: int) -> bool:
        with open(transcript, "rb") as stream:  # this runs after every tool, and parsing takes far longer
            stream.seek(offset)
            if COMPACTED.encode() not in stream.read():
                return False
        endings = (record for record in Records(transcript, offset) if record.get("type") == COMPACTED)
        return any(mapping(ending.get("data")).get("success") for ending in endings)

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.settings import FlatHooks, JsonFile, Server

        # The names are Claude Code's, which it matches for events with these names. VS Code ignores matchers.
        hooks = FlatHooks(self.events, "Bash", "Edit Write", "Read", failure_denies=True)
        if project:
            return [
                JsonFile(project / ".github" / HOOKS_FILE, hooks),
                JsonFile(project / ".github/mcp.json", Server("mcpServers")),
                JsonFile(project / ".vscode/mcp.json", Server("servers")),
            ]
        return [
            JsonFile(_home() / HOOKS_FILE, hooks),
            JsonFile(_home() / "mcp-config.json", Server("mcpServers")),
            *(JsonFile(profile / "mcp.json", Server("servers")) for profile in _vs_code_profiles()),
        ]

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.copilot import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        for file in sorted(_home().glob("session-state/*/events.jsonl")):
            if is_ours(first_value(file, "data", "context", "cwd")):
                yield file
        for profile in _vs_code_profiles():
            for file in sorted(profile.glob("workspaceStorage/*/*opilot-chat/transcripts/*.jsonl")):
                if is_ours(first_value(file, "data", "context", "cwd") or vs_code_folder_of(file)):
                    yield file

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        return ["copilot", f"--resume={conversation}"] if os.path.isfile(_transcript_of(conversation)) else None


class _InVsCode(Copilot):
    waits_for_start = True
    can_hold_stop = False  # it could, but never says how full the window is
    project_variable = ""

    def compacts_at(self, payload: Record) -> float:
        return 0

    def reply(self, event_name: str, text: str) -> Record:
        return Client.reply(self, event_name, text)

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        return string(payload.get("tool_response")), None


def has_sent(payload: Record) -> bool:
    """Whether an event for Claude Code's hooks is Copilot's. Each of Claude Code's names a transcript of its own."""
    transcript = string(payload.get("transcript_path"))
    return not transcript or os.path.basename(transcript) == "events.jsonl" or _is_from_vs_code(payload)


def tool_name(name: str, arguments: object) -> str:
    """It reports a patch as `Edit`, and has an editing tool that also only reads."""
    if name not in ("Edit", "str_replace_editor"):
        return name
    given = input_of(arguments)
    if "path" not in given:
        return PATCH_TOOL
    return "Read" if given.get("command") == "view" else "Edit"


def without_exit_code(output: str) -> tuple[str, bool | None]:
    """What a command printed, and whether it failed. That is None while it is still running."""
    codes = re.findall(EXIT_CODE, output)
    return re.sub(EXIT_CODE, "", output), codes[-1] != "0" if codes else None


def vs_code_folder_of(transcript: Path) -> str:
    """VS Code keeps a transcript in its storage for a folder, along with a file that names the folder."""
    from urllib.parse import unquote

    from agentmem_cli.clients.records import document

    marker = transcript.parent.parent.parent / "workspace.json"
    addresses = [string(record.get("folder")) for record in document(marker)] if marker.is_file() else []
    if not addresses or not addresses[0].startswith("file:///"):
        return ""
    return unquote(addresses[0]).removeprefix("file:///" if os.name == "nt" else "file://")


def _is_from_vs_code(payload: Record) -> bool:
    return os.path.basename(os.path.dirname(string(payload.get("transcript_path")))) == "transcripts"


def _transcript_of(conversation: str) -> str:
    return os.path.join(_home_path(), "session-state", conversation, "events.jsonl")


def _home_path() -> str:
    """As a string, for the hooks around a tool, which do not import pathlib."""
    return os.environ.get("COPILOT_HOME") or os.path.join(os.path.expanduser("~"), ".copilot")


def _home() -> Path:
    return user_folder("COPILOT_HOME", ".copilot")


def _vs_code_profiles() -> list[Path]:
    """The user's folders of those editions that are installed."""
    if sys.platform == "darwin":
        top = user_folder("", "Library/Application Support")
    else:
        top = user_folder("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", ".config")
    profiles = [top / "Code/User", top / "Code - Insiders/User", user_folder("", ".vscode-server/data/User")]
    return [profile for profile in profiles if profile.is_dir()]


CLIENT = Copilot()
_IN_VS_CODE = _InVsCode()
