"""openclaw.json, which has to let our plugin see conversations, and the manifest that describes the plugin."""

import json
import os
from pathlib import Path

from agentmem_cli.clients.commented import Json5File, value_at
from agentmem_cli.clients.commented.edits import LISTED, Keys
from agentmem_cli.clients.openclaw import folders
from agentmem_cli.clients.records import Record, mapping, mappings, string
from agentmem_cli.clients.settings import SERVER, Commands

# OpenClaw gives a server few variables but those named, and ours must find the same folders as the hooks do.
_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "AGENTMEM_HOME")
_OURS = ("plugins", "entries", SERVER)
# A setting, and the values with which our plugin does not work.
_SWITCHES = {
    ("plugins", "enabled"): (False,),
    (*_OURS, "enabled"): (False, None),
    (*_OURS, "hooks", "allowConversationAccess"): (False, None),
    (*_OURS, "hooks", "allowPromptInjection"): (False,),
}


class ConfigFile(Json5File):
    def __init__(self) -> None:
        super().__init__(folders.settings_file())

    def our_entries(self, settings: Record, commands: Commands) -> dict[Keys, object]:
        # Starting a list of allowed plugins would switch off all the others.
        is_restricted = bool(value_at(settings, "plugins", "allow"))
        return {
            ("plugins", "entries"): {"enabled": True, "hooks": {"allowConversationAccess": True}},
            ("plugins", "allow"): LISTED if is_restricted else None,
        }

    def workspace(self) -> Path:
        """That of its main agent."""
        agents = mapping(self.settings().get("agents"))
        listed = {
            string(agent.get("id")): agent for agent in mappings(agents.get("list"))
        }  # as older releases had them
        entries = mapping(agents.get("entries")) or listed
        main = entries.get("main") or next(iter(entries.values()), None)
        named = string(value_at(main, "workspace") or value_at(agents, "defaults", "workspace"))
        named = os.path.expandvars(named) or os.environ.get("OPENCLAW_WORKSPACE_DIR", "")
        return (folders.expanded(named) if named else folders.state() / "workspace").resolve()

    def problem(self) -> tuple[str, str] | None:
        settings = self.settings()
        for keys, off in _SWITCHES.items():
            if value_at(settings, *keys) in off:
                return f"{self.path} switches our plugin off", f"openclaw config set {'.'.join(keys)} true"
        allowed, denied = (value_at(settings, "plugins", key) for key in ("allow", "deny"))
        if isinstance(denied, list) and SERVER in denied:
            return f"{self.path} switches our plugin off", f"take {SERVER} out of plugins.deny"
        if isinstance(allowed, list) and allowed and SERVER not in allowed:
            return f"{self.path} allows only other plugins", f"add {SERVER} to plugins.allow"
        return None


def manifest(commands: Commands) -> str:
    plugin: Record = {
        "id": SERVER,
        "description": "Team memory in markdown. `agentmem disconnect openclaw` removes it.",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
        "contracts": {"agentToolResultMiddleware": ["openclaw", "codex"]},
    }
    if commands.mcp:
        variables = {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}
        server = {"transport": "stdio", "command": commands.mcp[0], "args": commands.mcp[1:], "env": variables}
        plugin["mcpServers"] = {SERVER: server}
    return json.dumps(plugin, indent=2) + "\n"
