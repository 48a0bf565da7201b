"""Tool calls, which every client names in its own way."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.clients.records import Record, mappings, string
from agentmem_cli.clients.tools import identify, input_of
from agentmem_cli.workspace.text import one_line

_JS_CALL = re.compile(r"\btools\.(exec_command|update_plan|apply_patch)\(")
_JS_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`"""
_JS_FIELD = re.compile(rf"""\b(cmd|step|status)["']?\s*+:\s*+({_JS_STRING})""")
_LONGEST_SCRIPT = 20_000


class Call(NamedTuple):
    tool: str
    target: str
    gist: str = ""  # kept in place of a result that only says "done"

    def answered(self, output: str, call_id: str, timestamp: str = "", failed: bool = False) -> Message:
        text = output if failed or self.tool not in (Tool.EDIT, Tool.PLAN) else self.gist
        return Message("tool", text, call_id, self.tool, timestamp, self.target, failed)


def call(name: str, arguments: object) -> Call:
    given = input_of(arguments)
    if name == "exec" and (scripted := _scripted(string(given.get("input"))[:_LONGEST_SCRIPT])):
        return scripted
    known = identify(name, given)
    if known is None:
        return Call(name, json.dumps(given, ensure_ascii=False))
    tool, target = known
    gist = string(given.get("new_string") or given.get("newString"))
    return Call(tool, target, gist or checklist(mappings(given.get("todos") or given.get("plan"))))


def checklist(todos: Iterable[Record]) -> str:
    lines = []
    for todo in todos:
        text = string(todo.get("content") or todo.get("step") or todo.get("subject") or todo.get("description"))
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
