"""Hermes Agent. Its shell hooks can add nothing after a tool, so our plugin sends Claude Code's events."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, TranscriptFormat, user_folder
from agentmem_cli.clients.records import Record, string

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.settings import SettingsFile

_OWN_INSTRUCTIONS = (".hermes.md", "HERMES.md")
_MANIFEST = "name: agentmem\ndescription: Team memory in markdown. `agentmem disconnect hermes` removes it.\n"


class Hermes(Client):
    name = "hermes"
    title = "Hermes"
    aliases = ("hermes-agent",)
    instructions = "AGENTS.md"
    other_instructions = _OWN_INSTRUCTIONS
    skills = ".agents/skills"  # once `skills.external_dirs` names it: Hermes has no folder for a project's skills
    largest_context = 10_000
    can_hold_stop = False
    takes_context_before_tool = False
    conversation_variable = "HERMES_SESSION_ID"
    has_project_settings = False
    exports_history = True
    next_step = "Restart Hermes, and its gateway if you run one."

    def users_folder(self) -> Path:
        return user_folder("HERMES_HOME", "AppData/Local/hermes" if os.name == "nt" else ".hermes")

    def loaded_instructions(self, folders: list[Path]) -> list[Path]:
        """Of a project's files it loads only the first that it finds, and it looks upward only for its own kind."""
        found = [folder / name for folder in folders for name in _OWN_INSTRUCTIONS]
        found += [folders[0] / name for name in ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")]
        first = [file for file in found if file.is_file()][:1]
        return [*first, self.users_folder() / "SOUL.md", *self._memory_files()]

    def loaded_skills(self, folders: list[Path]) -> list[Path]:
        skills = self.users_folder() / "skills"
        return [skills, *skills.glob("*/")]  # most are in a folder for their category

    def conversation_records(self, payload: Record) -> list[Record] | None:
        from pathlib import Path

        from agentmem_cli.clients.hermes import store

        # A subagent has a session of its own, and a conversation from a chat has no folder in the database.
        session = string(payload.get("agent_id") or payload.get("session_id"))
        records = store.conversation(Path(string(payload.get("database")) or self._database()), session)
        if not records:
            return None
        records[0]["cwd"] = records[0]["cwd"] or payload.get("cwd")
        return records

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from pathlib import Path

        from agentmem_cli.clients.hermes.config import ConfigFile
        from agentmem_cli.clients.settings import Manifest, PluginFile

        plugin = self.users_folder() / "plugins/agentmem"
        return [
            PluginFile(plugin / "__init__.py", template=Path(__file__).with_name("plugin.py")),
            Manifest(plugin / "plugin.yaml", lambda commands: _MANIFEST),
            ConfigFile(self.users_folder()),
        ]

    def connection_problem(self, hooks_file: Path) -> tuple[str, str] | None:
        from agentmem_cli.clients.hermes.config import ConfigFile

        return ConfigFile(self.users_folder()).problem()

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.hermes import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        from agentmem_cli.clients.hermes import store

        return store.history(self._database(), self._memory_files(), is_ours, scratch)

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        from agentmem_cli.clients.hermes import store

        return ["hermes", "--resume", conversation] if store.session(self._database(), conversation) else None

    def _database(self) -> Path:
        return self.users_folder() / "state.db"

    def _memory_files(self) -> list[Path]:
        return [self.users_folder() / "memories" / name for name in ("MEMORY.md", "USER.md")]


CLIENT = Hermes()
