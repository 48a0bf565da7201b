"""Hermes's config.yaml: it loads only the plugins that are listed there."""

from pathlib import Path

from agentmem_cli.clients.commented import YamlFile, value_at
from agentmem_cli.clients.commented.edits import LISTED, Keys
from agentmem_cli.clients.records import Record
from agentmem_cli.clients.settings import SERVER, Commands


class ConfigFile(YamlFile):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "config.yaml")

    def our_entries(self, settings: Record, commands: Commands) -> dict[Keys, object]:
        server = {"command": commands.mcp[0], "args": commands.mcp[1:]} if commands.mcp else None
        return {("plugins", "enabled"): LISTED, ("mcp_servers",): server}

    def problem(self) -> tuple[str, str] | None:
        settings = self.settings()
        enabled, disabled = (value_at(settings, "plugins", key) for key in ("enabled", "disabled"))
        if isinstance(enabled, list) and SERVER in enabled and not (isinstance(disabled, list) and SERVER in disabled):
            return None
        return f"{self.path} does not enable our plugin", f"hermes plugins enable {SERVER}"
