"""OpenClaw. Our plugin sends Claude Code's events, and the workspace that OpenClaw already has becomes ours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, TranscriptFormat
from agentmem_cli.clients.records import Record, string

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.settings import SettingsFile

_LOADED = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")


class OpenClaw(Client):
    name = "openclaw"
    title = "OpenClaw"
    instructions = "AGENTS.md"
    skills = ".agents/skills"
    largest_context = 50_000
    can_hold_stop = False  # before a compaction it asks its agent for memories by itself
    takes_context_before_tool = False
    shell_variables = ("OPENCLAW_SHELL",)
    has_project_settings = False
    exports_history = True
    next_step = "Restart its gateway: `openclaw gateway restart`."

    def users_folder(self) -> Path:
        from agentmem_cli.clients.openclaw import folders

        return folders.state()

    def own_workspace(self) -> Path:
        from agentmem_cli.clients.openclaw.config import ConfigFile

        return ConfigFile().workspace()

    def loaded_instructions(self, folders: list[Path]) -> list[Path]:
        return [folders[0] / name for name in _LOADED]

    def loaded_skills(self, folders: list[Path]) -> list[Path]:
        return [folders[0] / "skills", folders[0] / self.skills, self.users_folder() / "skills"]

    def standard_payload(self, payload: Record) -> Record:
        if "prompt" not in payload:
            return payload
        from agentmem_cli.clients.openclaw.transcript import without_envelope

        return payload | {"prompt": without_envelope(string(payload["prompt"]))}

    def conversation_records(self, payload: Record) -> list[Record] | None:
        from agentmem_cli.clients.openclaw import store

        return store.conversation(string(payload.get("session_id"))) or None

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from pathlib import Path

        from agentmem_cli.clients.openclaw.config import ConfigFile, manifest
        from agentmem_cli.clients.settings import Manifest, PluginFile

        plugin = self.users_folder() / "extensions/agentmem"
        return [
            PluginFile(plugin / "index.js", template=Path(__file__).with_name("plugin.js")),
            Manifest(plugin / "openclaw.plugin.json", manifest),
            ConfigFile(),
        ]

    def connection_problem(self, hooks_file: Path) -> tuple[str, str] | None:
        from agentmem_cli.clients.openclaw.config import ConfigFile

        return ConfigFile().problem()

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.openclaw import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        from agentmem_cli.clients.openclaw import store

        return store.history(is_ours, scratch)

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        from agentmem_cli.clients.openclaw import store

        key = store.key_of_current(conversation)
        return ["openclaw", "tui", f"--session={key}"] if key else None


CLIENT = OpenClaw()
