"""Our entries in each client's settings files, as edits of their text that leave everyone else's alone."""

import json
import os
import re
import shlex
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from agentmem_cli.live.clients import DEADLINES, Client, Stage

SERVER = "agentmem"
GRACE_SECONDS = 1

_OUR_HOOK = re.compile(r"""\bagentmem(?:_cli|\.exe)?["']? hook [\w-]+""")
_BEGIN, _END = "# agentmem:begin", "# agentmem:end"
_TOML_BLOCK = re.compile(rf"(?s)(?:\r?\n)?{_BEGIN}\r?\n(.*?){_END}(?:\r?\n|\Z)")
# Codex starts a server with few variables but those named, and it must find the same folders as the hooks do.
_PASSED_ON = [f"XDG_{name}_HOME" for name in ("CONFIG", "CACHE", "STATE")]
_PASSED_ON += [f"AGENTMEM_{name}" for name in ("HOME", "WORKSPACE", "USER", "AGENT", "TASK")] + ["PYTHONPATH"]
_TOML_TABLE = re.compile(r"(?m)^(?=\[)")
_PLUGIN_HOOK = re.compile(r"^const HOOK = (.*)", re.M)


@dataclass(frozen=True)
class Commands:
    """What the client is to run. With neither, an edit takes our entries out."""

    hook: list[str] | None = None
    mcp: list[str] | None = None


Edit = Callable[[str, Commands], str]  # raises ValueError for text that it cannot understand


def home_of(client: Client) -> Path:
    variables, home = os.environ, Path.home()
    match client.name:
        case "claude-code":
            return Path(variables.get("CLAUDE_CONFIG_DIR") or home / ".claude")
        case "codex":
            return Path(variables.get("CODEX_HOME") or home / ".codex")
        case "gemini":
            return Path(variables.get("GEMINI_CLI_HOME") or home) / ".gemini"
        case _:
            return Path(variables.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"


def files_of(client: Client, folder: Path | None) -> dict[Path, Edit]:
    """A project's files, or without one the user's. The one with the hooks comes first."""
    own = folder / f".{client.name.removesuffix('-code')}" if folder else home_of(client)
    hooks = partial(_set_hooks, client)
    match client.name:
        case "claude-code":
            # A project's .mcp.json is meant to be committed; its private servers are kept in the user's file.
            servers = partial(_set_server, ["projects", folder.as_posix()] if folder else [])
            users = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
            return {own / ("settings.local.json" if folder else "settings.json"): _json(hooks), users: _json(servers)}
        case "codex":
            return {own / "hooks.json": _json(hooks), own / "config.toml": _toml_server}
        case "gemini":
            return {own / "settings.json": _json(hooks, partial(_set_server, []))}
        case _:
            return {own / "plugins" / "agentmem.js": _plugin}


def hook_in(text: str) -> list[str]:
    """The hook command that a settings file holds, or none."""
    if in_plugin := _PLUGIN_HOOK.search(text):
        return list(json.loads(in_plugin[1]))
    groups = (group for groups in _object(_parsed(text), "hooks").values() for group in _groups(groups))
    command = next((hook["command"] for group in groups for hook in group.get("hooks", []) if _is_ours(hook)), "")
    return [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]


def _json(*changes: Callable[[dict[str, Any], Commands], None]) -> Edit:
    def edit(text: str, commands: Commands) -> str:
        settings = _parsed(text)
        for change in changes:
            change(settings, commands)
        if settings == _parsed(text):
            return text
        indent = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
        return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n" if settings else ""

    return edit


def _parsed(text: str) -> dict[str, Any]:
    if not isinstance(settings := json.loads(text) if text.strip() else {}, dict):
        raise ValueError("it is not a JSON object")
    return settings


def _object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(value := parent.get(key, {}), dict):
        raise ValueError(f"`{key}` is not an object")
    return value


def _groups(value: object) -> list[dict[str, Any]]:
    groups = value if isinstance(value, list) else []
    return [group for group in groups if isinstance(group, dict) and isinstance(group.get("hooks"), list)]


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def _set_hooks(client: Client, settings: dict[str, Any], commands: Commands) -> None:
    hooks = _object(settings, "hooks")
    was_empty = not hooks
    for event in dict.fromkeys([*client.events, *hooks]):
        wanted = _group(client, event, commands.hook) if commands.hook and event in client.events else None
        groups = hooks.get(event, [])
        if wanted and not isinstance(groups, list):
            raise ValueError(f"`hooks.{event}` is not a list")
        # One that is already right stays in its place: Codex knows an approved hook by its position.
        for group in _groups(groups):
            if group != wanted and any(map(_is_ours, group["hooks"])):
                group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
                groups = [other for other in groups if other is not group or group["hooks"]]
                hooks[event] = groups
                if not groups:
                    del hooks[event]
        if wanted and wanted not in groups:
            hooks[event] = [*groups, wanted]
    if hooks:
        settings["hooks"] = hooks
    elif not was_empty:
        del settings["hooks"]


def _group(client: Client, event: str, hook: list[str]) -> dict[str, Any]:
    stage = client.events[event]
    matcher = {Stage.TOOL: client.file_tools, Stage.CALL: f".*{SERVER}.*snapshot"}.get(stage)
    timeout = int(DEADLINES[stage] + GRACE_SECONDS) * (1000 if client.name == "gemini" else 1)
    command = subprocess.list2cmdline(hook) if os.name == "nt" else shlex.join(hook)
    entry = {"type": "command", "command": command, "timeout": timeout}
    return {"matcher": matcher, "hooks": [entry]} if matcher else {"hooks": [entry]}


def _set_server(under: list[str], settings: dict[str, Any], commands: Commands) -> None:
    key, *deeper = under or ["mcpServers"]
    inner = _object(settings, key)
    was_empty = not inner
    if under:
        _set_server(deeper, inner, commands)
    elif commands.mcp:
        inner[SERVER] = _object(inner, SERVER) | {"command": commands.mcp[0], "args": commands.mcp[1:]}
    else:
        inner.pop(SERVER, None)
    if inner:
        settings[key] = inner
    elif not was_empty:
        del settings[key]


def _toml_server(text: str, commands: Commands) -> str:
    block = ""
    if commands.mcp:
        command, args = (json.dumps(value, ensure_ascii=False) for value in (commands.mcp[0], commands.mcp[1:]))
        block = f"{_BEGIN}\n[mcp_servers.{SERVER}]\ncommand = {command}\nargs = {args}\n"
        block += f"env_vars = {json.dumps(_PASSED_ON)}\n{_END}\n"
    if block and block in text:
        return text
    rest = _TOML_BLOCK.sub(_others_tables, text)
    if SERVER in _object(tomllib.loads(rest), "mcp_servers") or not block:
        return rest  # a server of that name which the user wrote is theirs to keep
    tomllib.loads(edited := f"{rest}\n{block}" if rest else block)
    return edited


def _others_tables(block: re.Match[str]) -> str:
    """Codex adds its own tables at the end of the file, which can be before our closing comment."""
    ours = re.compile(rf"\[mcp_servers\.{SERVER}[\].]")
    kept = "".join(table for table in _TOML_TABLE.split(block[1]) if not ours.match(table))
    return f"\n{kept}" if kept.strip() else ""


def _plugin(text: str, commands: Commands) -> str:
    if text and not _PLUGIN_HOOK.search(text):
        raise ValueError("it is not the plugin that agentmem wrote")
    source = Path(__file__).with_name("opencode.js").read_text(encoding="utf-8")
    values = {"__HOOK__": commands.hook, "__MCP__": commands.mcp}
    return re.sub("__HOOK__|__MCP__", lambda name: json.dumps(values[name[0]]), source) if commands.hook else ""
