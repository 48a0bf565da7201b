"""opencode. It has no hooks, so our plugin sends Claude Code's events, with the conversation in their input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, TranscriptFormat, user_folder

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from agentmem_cli.clients.oneshot import OneShot
    from agentmem_cli.clients.settings import SettingsFile


class Opencode(Client):
    name = "opencode"
    title = "opencode"
    instructions = "AGENTS.md"
    skills = ".opencode/skills"
    largest_context = 50_000
    can_hold_stop = False
    can_ask = False
    takes_context_before_tool = False
    request_header = "x-opencode-session-id"
    shell_variables = ("OPENCODE",)
    exports_history = True
    next_step = "Restart opencode."

    def users_folder(self) -> Path:
        return user_folder("XDG_CONFIG_HOME", ".config") / "opencode"

    def settings_files(self, project: Path | None) -> list[SettingsFile]:
        from pathlib import Path

        from agentmem_cli.clients.settings import PluginFile

        folder = project / ".opencode" if project else self.users_folder()
        return [PluginFile(folder / "plugins/agentmem.js", template=Path(__file__).with_name("plugin.js"))]

    def one_shot(self) -> OneShot:
        from agentmem_cli.clients.opencode import oneshot

        return oneshot

    def transcript_format(self) -> TranscriptFormat:
        from agentmem_cli.clients.opencode import transcript

        return transcript

    def history(self, project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
        from agentmem_cli.clients.opencode.export import export_conversations

        return export_conversations(project, is_ours, scratch)

    def resume_command(self, conversation: str, folder: str) -> list[str] | None:
        from agentmem_cli.clients.opencode.export import has_conversation

        return ["opencode", "--session", conversation] if has_conversation(conversation, folder) else None


CLIENT = Opencode()
