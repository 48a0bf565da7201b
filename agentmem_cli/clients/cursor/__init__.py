"""Cursor, as an editor and in a terminal."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, Stage, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, mapping, string
from agentmem_cli.clients.tools import input_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.settings import SettingsFile

# Its event for a subagent's start takes no context.
EVENTS = {
    "sessionStart": Stage.START,
    "beforeSubmitPrompt": Stage.PROMPT,
    "preToolUse": Stage.CALL,
    "postToolUse": Stage.TOOL,
    "postToolUseFailure": Stage.FAILURE,
    "stop": Stage.STOP,
    "preCompact": Stage.COMPACT,
    "sessionEnd": Stage.END,
}
HOOKS_FILE = ".cursor/hooks.json"  # in a project, and in the user's home


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    instructions = "AGENTS.md"
    other_instructions = (".cursorrules", ".cursor/rules")
    skills = ".cursor/skills"
    events = EVENTS
    largest_context = 10_000
    can_hold_stop = False  # it could, but never says how full the window is
    can_ask = False  # it accepts `ask`, and runs the tool
    takes_context_before_tool = False
    reports_compaction = False
    keeps_start_text = True
    waits_for_start = False
    needs_reply = True
    shell_variables = ("CURSOR_AGENT",)
    next_step = "Start a new chat in Cursor, and switch on the agentmem server in its MCP settings."

    def loaded_instructions(self, folders: list[Path]) -> list[Path]:
        # A rule in .cursor/rules is loaded only when its own conditions hold.
        return [folder / name for folder in folders for name in (self.instructions, ".cursorrules")]

    def has_own_hooks(self, payload: Record) -> bool:
        for folder in (*_roots(payload), os.path.expanduser("~")):
            with suppress(OSError), open(os.path.join(folder, HOOKS_FILE), "rb") as file:
                if re.search(rb"agentmem\S* hook cursor", file.read()):
                    return True
        return False

    def standard_payload(self, payload: Record) -> Record:
        conversation = string(payload.get("conversation_id") or payload.get("session_id"))
        roots = _roots(payload)
        transcript = payload.get("transcript_path")
        if not transcript and roots:  # in a terminal it names none
            transcript = _transcript_of(conversation, roots[0])
        return payload | {"session_id": conversation, "cwd": _folder_of(payload, roots), "transcript_path": transcript}

    def reply(self, event_name: str, text: str) -> Record:
        go_on = {"continue": True} if self.events[event_name] == Stage.PROMPT else {}
        return {**go_on, "additional_context": text}

    def guard_reply(self, event_name: str, decision: str, reason: str, text: str = "") -> Record:
        return {"permission": decision, "user_message": reason, "agent_message": reason}

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        if stage == Stage.FAILURE:
            never_ended = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
            return "" if never_ended else string(payload.get("error_message")), True
        result = input_of(payload.get("tool_output"))  # JSON in a string, or in older versions plain text
        output = "\n".join(string(result.get(key)) for key in ("input", "output", "stdout", "stderr"))
        return output, bool(result["exitCode"]) if "exitCode" in result else None

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.settings import FlatHooks, JsonFile, Server

        top = project or user_folder("")
        hooks = FlatHooks(self.events, "Shell", "Write StrReplace ApplyPatch Delete", "Read")
        # It does not start a server in the project, but fills in this variable.
        server = Server("mcpServers", arguments=("--folder", "${workspaceFolder}"))
        return [JsonFile(top / HOOKS_FILE, hooks), JsonFile(top / ".cursor/mcp.json", server)]

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.cursor import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        from pathlib import Path

        for folder in sorted(user_folder("", ".cursor").glob("projects/*/")):
            # A transcript does not say where it was made, and one name stands for both `a-b` and `a/b`.
            places = list(_folders_named(folder.name, Path(project.anchor)))
            if places and all(is_ours(str(place)) for place in places):
                files = {file.stem: file for file in sorted(folder.glob("agent-transcripts/*.jsonl"))}
                files |= {file.stem: file for file in sorted(folder.glob("agent-transcripts/*/*.jsonl"))}
                yield from files.values()

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        # Only a chat that began in a terminal is kept here. The editor's own cannot be opened by a command.
        is_kept = any(user_folder("", ".cursor").glob(f"chats/*/{conversation}"))
        return ["cursor-agent", "--resume", conversation] if is_kept else None


def _roots(payload: Record) -> list[str]:
    """The folders that are open. On Windows they come as `/c:/code`."""
    roots = payload.get("workspace_roots")
    listed = [string(root) for root in roots] if isinstance(roots, list) else []
    return [root[1:] if root[2:3] == ":" else root for root in listed if root]


def _folder_of(payload: Record, roots: list[str]) -> str:
    """Of several open folders, the one that a call works in. The first stands for the conversation."""
    file = string(mapping(payload.get("tool_input")).get("file_path"))
    place = string(payload.get("cwd")) or file
    holders = [root for root in roots if os.path.join(place, "").startswith(os.path.join(root, ""))]
    return next(iter(holders or roots), string(payload.get("cwd")))


def _transcript_of(conversation: str, root: str) -> str:
    folder = os.path.join(os.path.expanduser("~"), ".cursor", "projects", _name_of(root), "agent-transcripts")
    nested = os.path.join(folder, conversation, f"{conversation}.jsonl")
    return nested if os.path.isfile(nested) else os.path.join(folder, f"{conversation}.jsonl")


def _name_of(path: Path | str) -> str:
    """What it calls its folder for a project."""
    return re.sub(r"[^A-Za-z0-9]+", "-", str(path)).strip("-")


def _folders_named(name: str, above: Path) -> Iterator[Path]:
    """The folders at or under `above` that it would give this name."""
    wanted, so_far = _name_of(name).lower(), _name_of(above).lower()
    if so_far == wanted:
        yield above
    elif not so_far or wanted.startswith(f"{so_far}-"):
        with suppress(OSError):
            for child in above.iterdir():
                if _name_of(child.name) and os.path.isdir(child):
                    yield from _folders_named(name, child)


CLIENT = Cursor()
