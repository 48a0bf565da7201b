"""Claude Code."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, count, transcripts_in, unreadable_in

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.oneshot import OneShot
    from agentmem_cli.clients.settings import SettingsFile


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    aliases = ("claude",)
    instructions = "CLAUDE.md"
    other_instructions = ("CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules")
    skills = ".claude/skills"
    includes_files = True
    largest_context = 10_000
    last_reply_field = "last_assistant_message"
    conversation_variable = "CLAUDE_CODE_SESSION_ID"
    request_header = "x-claude-code-session-id"
    shell_variables = ("CLAUDE_CODE_CHILD_SESSION",)
    project_variable = "CLAUDE_PROJECT_DIR"
    follows_worktrees = True
    next_step = "Start a new Claude Code conversation. It asks before it first uses a memory tool."

    def runs_this_command(self) -> bool:
        # Its IDE extensions set CLAUDECODE in the person's own terminal too, and its agent's shell has no terminal.
        return super().runs_this_command() or ("CLAUDECODE" in os.environ and not sys.stderr.isatty())

    def caller(self, payload: Record) -> Client:
        """Going by the event alone: one client inherits the variables of another in whose shell it was started."""
        if "cursor_version" in payload:
            from agentmem_cli.clients import cursor

            return cursor.CLIENT
        if "timestamp" in payload:
            from agentmem_cli.clients import copilot

            return copilot.CLIENT.caller(payload) if copilot.has_sent(payload) else self
        return self

    def window_limit(self) -> int:
        return count(os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"))

    def users_folder(self) -> Path:
        return _home()

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.settings import Hooks, JsonFile, Server

        # Cursor and Copilot run these hooks too, and `Shell` is Cursor's name for `Bash`.
        edit_tools = "Edit MultiEdit Write NotebookEdit"
        hooks = Hooks(self.events, "Bash Shell PowerShell", edit_tools, "Read", failure_denies=True)
        users_file = user_folder("CLAUDE_CONFIG_DIR") / ".claude.json"
        if project is None:
            return [JsonFile(_home() / "settings.json", hooks), JsonFile(users_file, Server("mcpServers"))]
        # A project's .mcp.json is meant to be committed, so its private servers are kept in the user's file.
        server = Server("projects", project.as_posix(), "mcpServers")
        return [JsonFile(project / ".claude/settings.local.json", hooks), JsonFile(users_file, server)]

    def one_shot(self) -> OneShot:
        from agentmem_cli.clients.claude_code import oneshot

        return oneshot

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.claude_code import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        for folder in sorted(_home().glob("projects/*/")):
            transcripts = transcripts_in(folder, is_ours)
            yield from transcripts
            is_projects = transcripts or folder.name == re.sub(r"[^A-Za-z0-9]", "-", str(project))
            if is_projects:
                yield from unreadable_in(folder)
            if is_projects and (folder / "memory").is_dir():
                yield folder / "memory"

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        is_kept = any(_home().glob(f"projects/*/{conversation}.jsonl"))
        return ["claude", "--resume", conversation] if is_kept else None


def _home() -> Path:
    return user_folder("CLAUDE_CONFIG_DIR", ".claude")


CLIENT = ClaudeCode()
