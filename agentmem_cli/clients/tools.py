"""What each client's tools do. A hook loads this before every tool call, so it imports nothing slow."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING

from agentmem_cli.clients.records import Record, mappings, string

if TYPE_CHECKING:
    from pathlib import Path

    from agentmem_cli.triggers.action import Action


class Tool(StrEnum):
    """What a tool call did, whatever the client calls it. Any other tool keeps its own name."""

    RUN = "run"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    FETCH = "fetch"
    PLAN = "plan"
    SUBAGENT = "subagent"


PATCH_TOOL = "apply_patch"

# What a tool does, the clients' names for it, and their names for the input that says to what.
_TOOLS = {
    Tool.RUN: (
        "Bash PowerShell bash run_shell_command exec_command shell shell_command container.exec terminal "
        "Shell powershell run_in_terminal execute_command",
        "command cmd",
    ),
    Tool.READ: ("Read read read_file ReadFile view", "file_path filePath path"),
    Tool.EDIT: (
        "Edit MultiEdit Write NotebookEdit edit write write_file replace patch StrReplace Delete create create_file "
        "replace_string_in_file insert_edit_into_file edit_notebook_file write_to_file replace_in_file",
        "file_path filePath notebook_path path",
    ),
    Tool.SEARCH: ("Grep Glob grep glob grep_search search_file_content search_files rg", "pattern glob_pattern query"),
    Tool.FETCH: ("WebFetch WebSearch webfetch websearch web_fetch web_search google_web_search", "url query prompt"),
    Tool.SUBAGENT: (
        "Task Agent task invoke_agent spawn_agent sessions_spawn delegate_task runSubagent",
        "description prompt message task goal",
    ),
    Tool.PLAN: (
        "TodoWrite TaskCreate TaskUpdate todowrite write_todos update_plan todo progress_card manage_todo_list",
        "",
    ),
}
_BY_NAME = {name: (str(tool), keys.split()) for tool, (names, keys) in _TOOLS.items() for name in names.split()}


def input_of(arguments: object) -> Record:
    """`arguments` is a mapping, its JSON, or the free text that a patch or a script comes as."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    return arguments if isinstance(arguments, dict) else {"input": string(arguments)}


def action_of(name: str, arguments: object, folder: Path | str, cwd: str = "") -> Action:
    """What a call does, for a conversation in this folder. It is empty unless it runs a command or opens a file.

    `cwd` is where the agent is now, if that is elsewhere.
    """
    given = input_of(arguments)
    tool, target = identify(name, given) or ("", "")
    workdir = given.get("workdir") or given.get("dir_path") or given.get("working_directory") or given.get("cwd")
    start = os.path.join(cwd, string(workdir)) if tool == Tool.RUN else cwd
    return action_on(tool, target, folder, start)


def action_on(tool: str, target: str, folder: Path | str, start: str = "") -> Action:
    from agentmem_cli.triggers.action import Action  # only the hooks around a tool need it

    if tool == Tool.RUN:
        return Action(folder, target, changed=patched_files(target) if PATCH_TOOL in target else [], start=start)
    files = target.split("\n")
    if tool == Tool.EDIT:
        return Action(folder, changed=files, start=start)
    return Action(folder, read=files if tool == Tool.READ else (), start=start)


def identify(name: str, given: Record) -> tuple[str, str] | None:
    """What a known tool does, and to what: a command, a query, or files, one on each line."""
    if name == "exec" and "command" in given:  # Codex has a tool of this name too, which takes a script
        return str(Tool.RUN), string(given["command"])
    if name == "multi_replace_string_in_file":
        files = (string(edit.get("filePath")) for edit in mappings(given.get("replacements")))
        return str(Tool.EDIT), "\n".join(dict.fromkeys(files))
    if name in (PATCH_TOOL, "ApplyPatch") or (name == "patch" and given.get("patch")):
        return str(Tool.EDIT), "\n".join(patched_files("\n".join(map(string, given.values()))))
    if name not in _BY_NAME:
        return None
    tool, keys = _BY_NAME[name]
    return tool, command_line(next((given[key] for key in keys if given.get(key)), ""))


def patched_files(patch: str) -> list[str]:
    return re.findall(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch, re.M)


def command_line(argv: object) -> str:
    if not isinstance(argv, list):
        return string(argv)
    words = [string(word) for word in argv]
    if len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command"):
        return words[-1]
    import shlex

    return shlex.join(words)
