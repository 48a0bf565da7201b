"""Tool calls, which every client names in its own way."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from agentmem_cli.clients.messages import LONGEST_TARGET, Message, Tool
from agentmem_cli.clients.records import Record, mappings, string
from agentmem_cli.clients.tools import identify, input_of
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line, shortened

UNCHECKED_RUN = "command"

_JS_CALL = re.compile(r"\btools\.(exec_command|update_plan|apply_patch)\(")
_JS_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`"""
_JS_FIELD = re.compile(rf"""\b(cmd|step|status)["']?\s*+:\s*+({_JS_STRING})""")
_LONGEST_SCRIPT = 20_000
_TODO_KEYS = ("content", "step", "subject", "title", "description")


class Call(NamedTuple):
    tool: str
    target: str
    gist: str = ""  # kept in place of a result that only says "done"

    def answered(self, output: str, call_id: str, timestamp: str = "", failed: bool = False) -> Message:
        text = output if failed or self.tool not in (Tool.EDIT, Tool.PLAN) else self.gist
        return Message("tool", text, call_id, self.tool, timestamp, self.target, failed)

    def without_result(self, call_id: str, timestamp: str = "") -> Message:
        """For a client that does not record how a call went. Such a command must not pass for one that worked."""
        unchecked = self._replace(tool=UNCHECKED_RUN) if self.tool == Tool.RUN else self
        return unchecked.answered("", call_id, timestamp)


def call(name: str, arguments: object) -> Call:
    given = input_of(arguments)
    if name == "exec" and (scripted := _scripted(string(given.get("input"))[:_LONGEST_SCRIPT])):
        return scripted
    known = identify(name, given)
    if known is None:
        return Call(name, json.dumps(given, ensure_ascii=False))
    tool, target = known
    gist = string(given.get("new_string") or given.get("newString") or given.get("new_str"))
    todos = given.get("todos") or given.get("plan") or given.get("todoList")
    return Call(tool, target, gist or checklist(mappings(todos)))


def redacted_call(name: str, arguments: object) -> Call:
    """A call that waits for its result in a reader's state, which is saved."""
    tool, target, gist = call(name, arguments)
    return Call(tool, redact(target), shortened(redact(gist), LONGEST_TARGET))


def checklist(todos: Iterable[Record]) -> str:
    lines = []
    for todo in todos:
        text = string(next((todo[key] for key in _TODO_KEYS if todo.get(key)), ""))
        if text and todo.get("status") not in ("cancelled", "deleted"):
            lines.append(f"- [{'x' if todo.get('status') == 'completed' else ' '}] {one_line(text)}")
    return "\n".join(lines)


def _scripted(source: str) -> Call | None:
    """In Codex's code mode a call exists only as JavaScript. Its plan counts first: nothing else records that."""
    called = set(_JS_CALL.findall(source))
    fields = [(key, _unescaped(literal[1:-1])) for key, literal in _JS_FIELD.findall(source)]
    if "update_plan" in called:
        steps: list[Record] = []
        for key, value in fields:
            if not steps or key in steps[-1]:
                steps.append({})
            steps[-1][key] = value
        return Call(str(Tool.PLAN), "", checklist(steps))
    if commands := [value for key, value in fields if key == "cmd" and "exec_command" in called]:
        return Call(str(Tool.RUN), "\n".join(commands))
    return call("apply_patch", {"input": _unescaped(source)}) if "apply_patch" in called else None


def _unescaped(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)
