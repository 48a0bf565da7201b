"""Our MCP server in Codex's config.toml. Two comments around it tell it from one that the user wrote."""

import re

import tomlkit

from agentmem_cli.clients.settings import SERVER, Commands, SettingsFile, table_in

_BEGIN, _END = "# agentmem:begin", "# agentmem:end"
_BLOCK = re.compile(rf"\n?{_BEGIN}\n(.*?){_END}(?:\n|\Z)", re.S)
# Codex gives a server few variables but those named, and ours must find the same folders as the hooks do.
_VARIABLES = [
    *(f"XDG_{name}_HOME" for name in ("CONFIG", "CACHE", "STATE")),
    *(f"AGENTMEM_{name}" for name in ("HOME", "WORKSPACE", "USER", "AGENT", "TASK")),
    "PYTHONPATH",
]


class ConfigFile(SettingsFile):
    def edit(self, text: str, commands: Commands) -> str:
        block = ""
        if commands.mcp:
            server = {"command": commands.mcp[0], "args": commands.mcp[1:], "env_vars": _VARIABLES}
            block = f"{_BEGIN}\n{tomlkit.dumps({'mcp_servers': {SERVER: server}})}{_END}\n"
        if block and block in text:
            return text
        rest = _BLOCK.sub(_without_our_server, text)
        if self.has_entries(rest) or not block:
            return rest  # a server of that name which the user wrote is theirs to keep
        edited = f"{rest}\n{block}" if rest else block
        self.has_entries(edited)  # raises if the user's own way of writing `mcp_servers` allows no further table
        return edited

    def has_entries(self, text: str) -> bool:
        try:
            return SERVER in table_in(tomlkit.parse(text).unwrap(), "mcp_servers")
        except tomlkit.exceptions.TOMLKitError as error:
            raise ValueError(error) from None


def _without_our_server(block: re.Match[str]) -> str:
    """Codex adds its own tables at the end of the file, which can be before our closing comment."""
    document = tomlkit.parse(block[1])
    table_in(document, "mcp_servers").pop(SERVER, None)
    others = tomlkit.dumps(document).lstrip("\n")
    return f"\n{others}" if others else ""
