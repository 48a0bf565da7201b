"""Changing a YAML key in place: comments, order, spelling and line ends around it survive."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

import yaml

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import yamltext
from agentmem_cli.workspace.text import line_end_of, well_formed

_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


def set_keys(text: str, fields: Mapping[str, object], path: str, first_line: int = 1, under: str = "") -> str:
    """Set keys of the top-level mapping, or of its `under` mapping. A value of None removes its key."""

    def read(source: str) -> dict[str, Any]:
        root = yamltext.lower_keys(yamltext.load(well_formed(source), path, first_line))
        return yamltext.lower_keys(root.get(under)) if under else root

    expected = read(text)
    newline = line_end_of(text)
    # Anchors and unusual layouts could make an edit of the text break it, or change more than was meant.
    with suppress(yaml.YAMLError):
        for key, value in fields.items():
            wanted = yamltext.load(yamltext.dump({key: value}), path).get(key)
            if wanted != expected.get(key):
                text = _set_key(text, key, value, under, newline)
                expected[key] = wanted
        if _without_nulls(read(text)) == _without_nulls(expected):
            return text
    raise BrokenFileError(path, first_line, "this YAML cannot be changed safely: edit it by hand")


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _set_key(text: str, key: str, value: object, under: str, newline: str) -> str:
    mapping = yaml.compose(well_formed(text), yaml.BaseLoader)
    if under:
        parent = _entry(mapping, under)
        if parent is None:
            return _add_lines(text, len(text), yamltext.dump({under: {key: value}}), newline)
        mapping = parent[1]
        if not isinstance(mapping, yaml.MappingNode) or mapping.flow_style:
            # It is empty or written on one line, so it is replaced whole.
            siblings = yamltext.lower_keys(yamltext.load(well_formed(text), ""))[under]
            return _set_key(text, under, _without_nulls(yamltext.lower_keys(siblings) | {key: value}), "", newline)
    entry = _entry(mapping, key)
    if entry is None:
        indent = " " * mapping.value[0][0].start_mark.column if mapping else ""
        position = _line_end(text, _value_end(text, mapping)) if under else len(text)
        return _add_lines(text, position, yamltext.dump({key: value}, indent), newline)
    return _replace_value(text, *entry, value, newline)


def _replace_value(text: str, name: Any, old: Any, value: object, newline: str) -> str:
    """`name` and `old` are the nodes of a key and of its present value."""
    end = _value_end(text, old)
    if value is None:
        return text[: _line_start(name)] + text[_line_end(text, end) :]
    if isinstance(old, yaml.SequenceNode) and not old.flow_style and isinstance(value, list | tuple) and value:
        return _set_block_list(text, old, list(value), newline)
    colon = text.index(":", name.end_mark.index) + 1
    on_same_line = old.start_mark.line == name.end_mark.line and old.start_mark.index > colon
    head = text[: old.start_mark.index] if on_same_line else text[:colon] + " "
    return head + yamltext.inline(value) + text[max(end, colon) :]


def _set_block_list(text: str, old: Any, items: list[object], newline: str) -> str:
    """Items that stay keep their lines, and the comments on them."""
    spans = [(_line_start(node), _line_end(text, _value_end(text, node))) for node in old.value]
    old_lines = {}  # by the item's value
    for start, end in spans:
        for value in yamltext.load("list:\n" + well_formed(text[start:end]), "")["list"]:
            old_lines[yamltext.inline(value)] = text[start:end]
    between = [text[end:start] for (_, end), (start, _) in pairwise(spans)]  # comment lines, which stay too
    bullet = " " * old.start_mark.column + "- "
    pieces = []
    for item in map(yamltext.inline, items):
        pieces.append(old_lines.get(item, bullet + item).rstrip("\r\n") + newline)
        if between:
            pieces.append(between.pop(0))
    return text[: spans[0][0]] + "".join(pieces + between) + text[spans[-1][1] :]


def _entry(mapping: Any, key: str) -> tuple[Any, Any] | None:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next((entry for entry in entries if str(entry[0].value).lower() == key), None)


def _value_end(text: str, node: Any) -> int:
    """Where a value's own text ends. A block's end mark lies past the blank lines and comments after it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _line_start(node: Any) -> int:
    return int(node.start_mark.index - node.start_mark.column)


def _line_end(text: str, position: int) -> int:
    rest = _REST_OF_LINE.match(text, position)
    return rest.end() if rest else len(text)


def _add_lines(text: str, position: int, lines: str, newline: str) -> str:
    head = text[:position]
    if head and not head.endswith(("\n", "\r")):
        head += newline
    return head + lines.replace("\n", newline) + text[position:]
