"""Our entries in a client's settings files, as edits of their text that leave everyone else's alone."""

import json
import os
import re
import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentmem_cli.clients.protocol import DEADLINES, Stage
from agentmem_cli.clients.records import Record, mappings

SERVER = "agentmem"
MCP_SERVER = "the MCP server"
GRACE_SECONDS = 1
# Copilot denies a call if its hook fails, as it would once agentmem is gone. Cursor may if the hook prints nothing.
OR_NO_VERDICT = " || echo {}"

_AND_SUCCEED = "; exit 0"
_OUR_HOOK = re.compile(r"""\bagentmem(?:_cli|\.exe)?["']? hook [\w-]+""")
_PLUGIN_HOOK = re.compile(r"^(?:const )?HOOK = (.*)", re.M)
_PLUGIN_COMMANDS = re.compile(r"^((?:const )?(HOOK|MCP) = ).*", re.M)


@dataclass(frozen=True)
class Commands:
    """What the client is to run. With neither, an edit takes our entries out."""

    hook: list[str] | None = None
    mcp: list[str] | None = None


class SettingsFile(ABC):
    """Its methods raise ValueError for text that they cannot understand."""

    holds = MCP_SERVER  # what `doctor` says is missing if it has no entries of ours, and is not the file with the hooks

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def edit(self, text: str, commands: Commands) -> str:
        """The text with our entries set to these commands; "" if the file is not needed."""

    def has_entries(self, text: str) -> bool:
        return self.edit(text, Commands()) != text

    def is_outdated(self, text: str) -> bool:
        """Whether it lacks events or tools that our hooks now handle, as the file of an earlier release does."""
        return False

    def hook_command(self, text: str) -> list[str]:
        """Our hook's command, if the text holds it."""
        return []


@dataclass(frozen=True)
class Hooks:
    """The `hooks` object in Claude Code's shape: by event, a list of groups, each with a matcher and its hooks."""

    events: Mapping[str, Stage]
    # The client's names for the tools that run commands, change files and read files. With none, hooks get every tool.
    shell_tools: str = ""
    edit_tools: str = ""
    read_tools: str = ""
    units_per_second: int = 1  # of a time-out
    failure_denies: bool = False  # whether a client that reads these hooks denies a call when its hook fails

    def apply(self, settings: Record, commands: Commands) -> None:
        hooks = dict(table_in(settings, "hooks"))
        for event in dict.fromkeys([*self.events, *hooks]):
            wanted = self._group(event, commands.hook) if commands.hook and event in self.events else None
            groups = hooks.get(event, [])
            if isinstance(groups, list):
                _set_or_remove(hooks, event, _with_group(groups, wanted))
            elif wanted:
                raise ValueError(f"`hooks.{event}` is not a list")
        _set_or_remove(settings, "hooks", hooks)

    def is_outdated(self, settings: Record) -> bool:
        """Only what decides when a hook runs counts: a user may have given one more time, or every tool."""
        hooks = table_in(settings, "hooks")
        for event, stage in self.events.items():
            matchers = {str(group.get("matcher") or "") for group in mappings(hooks.get(event)) if _our_hooks(group)}
            if matchers.isdisjoint(("", "*", self._matcher(stage))):
                return True
        return False

    def _group(self, event: str, hook: list[str]) -> Record:
        stage = self.events[event]
        matcher = self._matcher(stage)
        timeout = (DEADLINES[stage] + GRACE_SECONDS) * self.units_per_second
        entry = {"type": "command", "command": self._command(stage, hook), "timeout": timeout}
        return ({"matcher": matcher} if matcher else {}) | self._around(entry)

    def _command(self, stage: Stage, hook: list[str]) -> str:
        if os.name == "nt":
            return subprocess.list2cmdline(hook)
        return shlex.join(hook) + (OR_NO_VERDICT if self.failure_denies and stage == Stage.CALL else "")

    def _around(self, entry: Record) -> Record:
        return {"hooks": [entry]}

    def _matcher(self, stage: Stage) -> str:
        tools = {
            Stage.CALL: f"{self.shell_tools} {self.edit_tools} .*{SERVER}.*snapshot",
            Stage.TOOL: f"{self.shell_tools} {self.edit_tools} {self.read_tools}",
            Stage.FAILURE: self.shell_tools,
        }
        return f"^({'|'.join(tools[stage].split())})$" if self.shell_tools and stage in tools else ""


class FlatHooks(Hooks):
    """As Cursor and Copilot have them: in no groups, and in a file that has a version."""

    def apply(self, settings: Record, commands: Commands) -> None:
        had_hooks = bool(settings.get("hooks"))
        if commands.hook:
            settings.setdefault("version", 1)
        super().apply(settings, commands)
        if had_hooks and list(settings) == ["version"]:
            settings.clear()

    def _command(self, stage: Stage, hook: list[str]) -> str:
        command = super()._command(stage, hook)
        # On Windows both run it in PowerShell, where a path in quotes needs the `&`.
        return f"& {command}{_AND_SUCCEED}" if os.name == "nt" else command

    def _around(self, entry: Record) -> Record:
        return entry


class Server:
    """Our MCP server, in the object that these keys lead to, with any further `arguments` that a client needs."""

    def __init__(self, *keys: str, arguments: Sequence[str] = ()) -> None:
        self.keys, self.arguments = keys, arguments

    def apply(self, settings: Record, commands: Commands) -> None:
        key, *deeper = self.keys
        inner = dict(table_in(settings, key))
        if deeper:
            Server(*deeper, arguments=self.arguments).apply(inner, commands)
        elif commands.mcp:
            program, *arguments = *commands.mcp, *self.arguments
            inner[SERVER] = table_in(inner, SERVER) | {"command": program, "args": arguments}
        else:
            inner.pop(SERVER, None)
        _set_or_remove(settings, key, inner)


class JsonFile(SettingsFile):
    def __init__(self, path: Path, *entries: Hooks | Server) -> None:
        super().__init__(path)
        self.entries = entries

    def edit(self, text: str, commands: Commands) -> str:
        settings = _parse(text)
        for entry in self.entries:
            entry.apply(settings, commands)
        if settings == _parse(text):
            return text
        if not settings:
            return ""
        indent = re.search(r"\n([ \t]+)\S", text)
        return json.dumps(settings, indent=indent[1] if indent else "  ", ensure_ascii=False) + "\n"

    def is_outdated(self, text: str) -> bool:
        return any(entry.is_outdated(_parse(text)) for entry in self.entries if isinstance(entry, Hooks))

    def hook_command(self, text: str) -> list[str]:
        for groups in table_in(_parse(text), "hooks").values():
            for group in mappings(groups):
                for hook in _our_hooks(group):
                    command = hook["command"].removeprefix("& ").removesuffix(_AND_SUCCEED).removesuffix(OR_NO_VERDICT)
                    return [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]
        return []


class PluginFile(SettingsFile):
    """A script that is all ours: a template, with the commands on the lines that set `HOOK` and `MCP`."""

    def __init__(self, path: Path, template: Path) -> None:
        super().__init__(path)
        self.template = template

    def edit(self, text: str, commands: Commands) -> str:
        if text and not self.hook_command(text):
            raise ValueError("it is not the plugin that agentmem wrote")
        if not commands.hook:
            return ""
        values = {"HOOK": commands.hook, "MCP": commands.mcp}
        template = self.template.read_text("utf-8")
        return _PLUGIN_COMMANDS.sub(lambda line: line[1] + json.dumps(values[line[2]], ensure_ascii=False), template)

    def is_outdated(self, text: str) -> bool:
        return _PLUGIN_COMMANDS.sub("", text) != _PLUGIN_COMMANDS.sub("", self.template.read_text("utf-8"))

    def hook_command(self, text: str) -> list[str]:
        found = _PLUGIN_HOOK.search(text)
        return list(json.loads(found[1])) if found else []


class Manifest(SettingsFile):
    """The file beside our plugin that describes it to the client."""

    holds = "the plugin's description"

    def __init__(self, path: Path, render: Callable[[Commands], str]) -> None:
        super().__init__(path)
        self.render = render

    def edit(self, text: str, commands: Commands) -> str:
        return self.render(commands) if commands.hook else ""


def table_in(parent: Record, key: str) -> Record:
    value = parent.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"`{key}` is not an object")
    return value


def _parse(text: str) -> Record:
    settings = json.loads(text) if text.strip() else {}
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def _set_or_remove(parent: Record, key: str, value: object) -> None:
    """What we have emptied goes. What was empty already is the user's, and stays."""
    if value:
        parent[key] = value
    elif parent.get(key):
        del parent[key]


def _our_hooks(group: object) -> list[Record]:
    """A hook that is in no group counts as a group of one."""
    hooks = mappings(group.get("hooks", [group])) if isinstance(group, dict) else []
    return [hook for hook in hooks if _OUR_HOOK.search(str(hook.get("command")))]


def _with_group(groups: list[Any], wanted: Record | None) -> list[Any]:
    """An event's groups, with `wanted` as the only one of ours."""
    kept = []
    for group in groups:
        ours = _our_hooks(group)
        # One that is already right stays in its place, because Codex knows an approved hook by its position.
        if not ours or group == wanted:
            kept.append(group)
        elif len(ours) < len(group.get("hooks", [])):
            kept.append(group | {"hooks": [hook for hook in group["hooks"] if hook not in ours]})
    if wanted and wanted not in kept:
        kept.append(wanted)
    return kept
