"""The parser behind `yamltext.load`: PyYAML's events, built into values within the limits."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import limits

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# What the parser's own message would not make plain.
_CAUSES = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "it has a non-breaking space where a plain one belongs",
    "```": "remove the code fence around it",
    "<<<<<<< ": "it has a conflict marker from an unfinished merge",
}


def parse(text: str, path: str, first_line: int) -> dict[str, Any]:
    if len(text) > limits.YAML_CHARACTERS:
        raise BrokenFileError(path, first_line, f"YAML is longer than {limits.YAML_CHARACTERS:,} characters")
    try:
        value = _Builder(yaml.parse(text, _Loader)).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        lines = text.rstrip().split("\n")[: mark.line + 1 if mark else 1]
        cause = next((cause for sign, cause in _CAUSES.items() if sign in "\n".join(lines[-2:])), error.problem)
        raise BrokenFileError(path, first_line + len(lines) - 1, f"not valid YAML: {cause}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise BrokenFileError(path, first_line, "not valid YAML: it holds a control character") from error
    if value is not None and not isinstance(value, dict):
        raise BrokenFileError(path, first_line, "expected `key: value` lines")
    return value or {}


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._nodes = 0

    def document(self) -> Any:
        roots = [self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        filled = [root for root in roots if root is not None]
        return filled if len(filled) > 1 else next(iter(filled), None)

    def _value(self, event: Any, depth: int) -> Any:
        before = self._nodes
        self._nodes += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _typed(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _fault(event, "an alias has no anchor; quote a value that starts with *")
            value, size = self._anchors[event.anchor]
            self._nodes += size
        elif depth >= limits.YAML_DEPTH:
            raise _fault(event, f"nested deeper than {limits.YAML_DEPTH} levels")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth + 1)
        if self._nodes > limits.YAML_NODES:
            raise _fault(event, f"more than {limits.YAML_NODES:,} values")
        if event.anchor:
            self._anchors.setdefault(event.anchor, (value, self._nodes - before))
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping, seen = {}, set()
        for event in self._children():
            key = str(self._value(event, depth))
            if key.lower() in seen:
                raise _fault(event, "a key is given twice")
            seen.add(key.lower())
            mapping[key] = self._value(next(self._events), depth)
        return mapping

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _typed(text: str) -> Any:
    return int(text) if _INTEGER.fullmatch(text) else _CONSTANTS.get(text.lower(), text)
