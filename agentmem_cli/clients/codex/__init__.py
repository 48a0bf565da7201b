"""Codex."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, TranscriptFormat
from agentmem_cli.clients.records import first_value
from agentmem_cli.workspace.text import decode_text

if TYPE_CHECKING:
    from collections.abc import Callable

    from agentmem_cli.clients.settings import SettingsFile


class Codex(Client):
    name = "codex"
    title = "Codex"
    instructions = "AGENTS.md"
    skills = ".agents/skills"
    largest_context = 10_000
    conversation_variable = "CODEX_THREAD_ID"
    request_header = "x-codex-turn-metadata"
    shell_variables = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED")
    next_step = "Codex skips hooks until you approve them: start it, trust this folder, and review them with /hooks."

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.codex.config import ConfigFile
        from agentmem_cli.clients.settings import Hooks, JsonFile

        folder = project / ".codex" if project else _home()
        hooks = Hooks(self.events, file_tools="Bash|apply_patch")
        return [JsonFile(folder / "hooks.json", hooks), ConfigFile(folder / "config.toml")]

    def connection_problem(self, hooks_file: Path) -> tuple[str, str] | None:
        # Codex keeps a hash for each approved hook, under a key that starts with the path of the hook's file.
        config = _home() / "config.toml"
        if config.is_file() and f"{hooks_file}:" in decode_text(config.read_bytes()).replace("\\\\", "\\"):
            return None
        return "its hooks are not approved yet", "start Codex, and review them with /hooks"

    def proxy_arguments(self, base_url: str) -> list[str]:
        return ["-c", f"openai_base_url={json.dumps(base_url)}"]

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.codex import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> list[Path]:
        rollouts = [*_home().glob("sessions/**/*.jsonl"), *_home().glob("archived_sessions/**/*.jsonl")]
        return [file for file in sorted(rollouts) if is_ours(first_value(file, "payload", "cwd"))]


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


CLIENT = Codex()
