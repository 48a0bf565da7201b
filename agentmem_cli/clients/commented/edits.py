"""Adding a setting to a file's text, and cutting it out. Between brackets, JSON serves for JSON5 and YAML alike."""

import json
import re
from collections.abc import Callable

from agentmem_cli.clients.commented.spans import Span
from agentmem_cli.clients.records import mapping
from agentmem_cli.workspace import yamltext

Keys = tuple[str, ...]
Reader = Callable[[str], Span]

LISTED = object()  # in place of a value: the last key is an item of the list that the others lead to

_COMMA = re.compile(r"\s*+,")


def put(text: str, read: Reader, keys: Keys, value: object, present: object) -> str:
    """`present` is what the keys lead to now. If both are mappings, the keys that only it has stay."""
    if value == present:
        return text
    if isinstance(value, dict) and mapping(present):
        for key, inner in value.items():
            text = put(text, read, (*keys, key), inner, mapping(present).get(key))
        return text

    path = _path(read(text), keys)
    found, missing = path[-1], keys[len(path) - 1 :]
    if value is LISTED and not missing:
        return text if path[-2].kind == "list" else _refuse(keys[:-1], "list")
    if value is LISTED:
        missing, value = missing[:-1], [keys[-1]]
    for key in reversed(missing):
        value = {key: value}
    if len(path) > len(keys) or found.kind == "null":
        return f"{text[: found.start]}{_json(found.name)}: {_json(value)}{text[found.end :]}"
    kind = "list" if isinstance(value, list) else "mapping"
    if found.kind != kind:
        return _refuse(keys[: len(path) - 1], kind)
    if found.bracket is None:
        return _added_as_lines(text, found, value)
    return _added_in_brackets(text, found, found.bracket + 1, value)


def remove(text: str, read: Reader, keys: Keys) -> str:
    """What held only this setting goes with it, unless it has a comment."""
    path = _path(read(text), keys)
    if len(path) <= len(keys):
        return text
    text = _cut(text, *path[-2:])
    if len(keys) > 1 and _is_blank(text, _path(read(text), keys[:-1])[-1]):
        return remove(text, read, keys[:-1])
    return text


def _path(root: Span, keys: Keys) -> list[Span]:
    """The root, and the member for each key as far as there is one."""
    path = [root]
    for key in keys:
        member = path[-1].member(key)
        if member is None:
            break
        path.append(member)
    return path


def _refuse(keys: Keys, kind: str) -> str:
    raise ValueError(f"`{'.'.join(keys)}` is not a {kind}")


def _added_as_lines(text: str, parent: Span, value: object) -> str:
    indent = _indent_at(text, parent.members[0].start) if parent.members else ""
    lines = f"{indent}- {value[0]}\n" if isinstance(value, list) else yamltext.dump(mapping(value), indent)
    if not text:
        return lines
    end = _line_end(text, parent.end if parent.members else len(text.rstrip()))
    return f"{text[:end]}\n{lines.rstrip()}{text[end:]}"


def _added_in_brackets(text: str, parent: Span, inside: int, value: object) -> str:
    """As the first member, which needs no comma added to the person's last."""
    first = parent.members[0].start if parent.members else parent.end
    if "\n" in text[inside:first]:
        indent = _indent_at(text, first) + ("" if parent.members else "  ")
        lines = _json(value, indent=2).split("\n")[1:-1]
        added = "".join(f"\n{indent}{line[2:]}" for line in lines) + ("," if parent.members else "")
    else:
        added = _json(value)[1:-1] + (", " if parent.members else "")
    return text[:inside] + added + text[inside:]


def _cut(text: str, parent: Span, member: Span) -> str:
    line_start = text.rfind("\n", 0, member.start) + 1
    if parent.bracket is None:
        end = _line_end(text, member.end)
        return text[: line_start - 1] + text[end:] if line_start else text[end + 1 :]

    before, after = text[: member.start], text[member.end :]
    if comma := _COMMA.match(after):
        after = after[comma.end() :]
    elif len(parent.members) > 1 and (comma := _COMMA.match(before, parent.members[-2].end)):
        before = before[: comma.end() - 1] + before[comma.end() :].rstrip(" ")
    last_line = before.rpartition("\n")[2]
    if not last_line.strip() and after.startswith("\n"):  # it had its lines to itself
        return before[: -len(last_line) - 1] + after
    return before + after.removeprefix(" ")


def _is_blank(text: str, span: Span) -> bool:
    if span.bracket is None:
        return span.kind == "null" and not text[span.end : _line_end(text, span.end)].strip()
    has_comment_after = text[span.end : _line_end(text, span.end)].lstrip().startswith("#")
    return not text[span.bracket + 1 : span.end - 1].strip() and not has_comment_after


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _line_end(text: str, position: int) -> int:
    return len(text) if (end := text.find("\n", position)) < 0 else end


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)
