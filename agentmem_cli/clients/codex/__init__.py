"""Codex."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import STANDARD_EVENTS, Client, Stage, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, first_value, string

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from agentmem_cli.clients.oneshot import OneShot
    from agentmem_cli.clients.settings import SettingsFile

EVENTS = {name: stage for name, stage in STANDARD_EVENTS.items() if stage != Stage.FAILURE}


class Codex(Client):
    name = "codex"
    title = "Codex"
    instructions = "AGENTS.md"
    skills = ".agents/skills"
    events = EVENTS
    largest_context = 10_000
    can_ask = False  # it takes `ask` for a broken hook, and runs the tool
    conversation_variable = "CODEX_THREAD_ID"
    request_header = "x-codex-turn-metadata"
    shell_variables = ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED")
    next_step = "Codex skips hooks until you approve them: start it, trust this folder, and review them with /hooks."

    def command_result(self, stage: Stage, payload: Record) -> tuple[str, bool | None]:
        return string(payload.get("tool_response")), None

    def users_folder(self) -> Path:
        return home()

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from agentmem_cli.clients.codex.config import ConfigFile
        from agentmem_cli.clients.settings import Hooks, JsonFile

        folder = project / ".codex" if project else home()
        hooks = Hooks(self.events, shell_tools="Bash", edit_tools="apply_patch")
        return [JsonFile(folder / "hooks.json", hooks), ConfigFile(folder / "config.toml")]

    def connection_problem(self, hooks_file: Path) -> tuple[str, str] | None:
        from agentmem_cli.workspace.text import decode_text

        # Codex keeps a hash for each approved hook, under a key that starts with the path of the hook's file.
        config = home() / "config.toml"
        if config.is_file() and f"{hooks_file}:" in decode_text(config.read_bytes()).replace("\\\\", "\\"):
            return None
        return "its hooks are not approved yet", "start Codex, and review them with /hooks"

    def proxy_arguments(self, base_url: str) -> list[str]:
        return ["-c", f"openai_base_url={json.dumps(base_url)}"]

    def one_shot(self) -> OneShot:
        from agentmem_cli.clients.codex import oneshot

        return oneshot

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.codex import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> list[Path]:
        from agentmem_cli.clients.codex import rollouts

        folders = {file: first_value(file, "payload", "cwd") for file in rollouts.under(home())}
        # A compressed one that tells no folder is damaged. Trying to import it is what says so.
        return [file for file, cwd in folders.items() if is_ours(cwd) or (not cwd and file.suffix == ".zst")]

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        is_kept = any(home().glob(f"sessions/**/rollout-*-{conversation}.jsonl"))
        return ["codex", "resume", conversation] if is_kept else None


def home() -> Path:
    return user_folder("CODEX_HOME", ".codex")


CLIENT = Codex()
