"""Gemini CLI."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, Stage, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, Records, first_value, mapping, string, text_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.oneshot import OneShot
    from agentmem_cli.clients.settings import SettingsFile

# A compression adds a summary in the user's name, and then this reply.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
COMPRESSES_AT = 0.5  # of the window, unless its user has chosen otherwise
EVENTS = {
    "SessionStart": Stage.START,
    "BeforeAgent": Stage.PROMPT,
    "BeforeTool": Stage.CALL,
    "AfterTool": Stage.TOOL,
    "AfterAgent": Stage.STOP,
    "PreCompress": Stage.COMPACT,
    "SessionEnd": Stage.END,
}


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    aliases = ("gemini-cli",)
    instructions = "GEMINI.md"
    skills = ".gemini/skills"
    includes_files = True
    events = EVENTS
    largest_context = 50_000
    can_ask = False  # a hook's `ask` overrides its policy, so a call that the user has forbidden would be offered
    takes_context_before_tool = False
    escapes_angle_brackets = True
    reports_compaction = False
    conversation_variable = "GEMINI_SESSION_ID"
    shell_variables = ("GEMINI_CLI",)
    next_step = "Start Gemini CLI and trust this folder: it loads no hooks or servers in an untrusted one."

    def guard_reply(self, event_name: str, decision: str, reason: str, text: str = "") -> Record:
        return {"decision": decision, "reason": reason}

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        response = mapping(payload.get("tool_response"))
        content = string(response.get("llmContent"))
        has_failed = bool(response.get("error") or re.search(r"(?m)^Exit Code: -?[1-9]", content))
        return re.sub(r"(?m)^(?:Output: |</?untrusted_context>|Process Group PGID.*)", "", content), has_failed

    def compacts_at(self, payload: Record) -> float:
        # It sends PreCompress before every call of the model, whether or not it will compress.
        return 0 if payload.get("trigger") == "manual" else COMPRESSES_AT

    def was_compacted(self, transcript: Path | str, offset: int) -> bool:
        with open(transcript, "rb") as stream:  # this runs after every tool, and parsing takes far longer
            stream.seek(offset)
            if AFTER_SUMMARY.encode() not in stream.read():
                return False
        replies = (record for record in Records(transcript, offset) if record.get("type") == "gemini")
        return any(text_of(reply.get("content")) == AFTER_SUMMARY for reply in replies)

    def users_folder(self) -> Path:
        return home()

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.settings import Hooks, JsonFile, Server

        folder = project / ".gemini" if project else home()
        return [JsonFile(folder / "settings.json", Hooks(self.events, units_per_second=1000), Server("mcpServers"))]

    def one_shot(self) -> OneShot:
        from agentmem_cli.clients.gemini import oneshot

        return oneshot

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.gemini import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        import hashlib

        hashed = hashlib.sha256(str(project).encode()).hexdigest()
        for folder in sorted(home().glob("tmp/*/")):
            is_projects = folder.name == hashed or is_ours(project_root(folder))
            for file in sorted(folder.glob("chats/**/*.json*")):
                if is_projects or first_value(file, "projectHash") == hashed:
                    yield file

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        chats = home().glob(f"tmp/*/chats/session-*-{conversation[:8]}.json*")
        return ["gemini", "--resume", conversation] if any(chats) else None


def project_root(folder: Path) -> str:
    """A chat does not say where it took place, but the folder that holds a project's chats does."""
    from agentmem_cli.workspace.text import decode_text

    marker = folder / ".project_root"
    return decode_text(marker.read_bytes()).strip() if marker.is_file() else ""


def home() -> Path:
    return user_folder("GEMINI_CLI_HOME") / ".gemini"


CLIENT = Gemini()
