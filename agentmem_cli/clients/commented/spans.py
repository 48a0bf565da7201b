"""Where each value stands in a settings file. The text has been parsed already, so it is known to be valid."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import yaml

_JSON5_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?\*/|("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[][{}]|[^][{}\s\ufeff,:/]++)""", re.S
)


@dataclass(frozen=True)
class Span:
    """A value, with the key or the dash before it."""

    kind: Literal["mapping", "list", "null", "scalar"]
    name: str  # its key, or in a list its own text
    start: int
    end: int
    bracket: int | None = None  # where a mapping or a list opens, unless it is one of YAML's indented ones
    members: list["Span"] = field(default_factory=list)

    def member(self, name: str) -> "Span | None":
        """Where a key is given twice, the last one counts."""
        return next((member for member in reversed(self.members) if member.name == name), None)


def of_json5(text: str) -> Span:
    tokens = (token for token in _JSON5_TOKEN.finditer(text) if token[1])
    return _json5_value(next(tokens), tokens)


def _json5_value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Span:
    if first[0] not in ("{", "["):
        return Span("null" if first[0] == "null" else "scalar", first[0].strip("\"'"), *first.span())
    members = []
    while (token := next(tokens))[0] not in ("}", "]"):
        if first[0] == "[":
            members.append(_json5_value(token, tokens))
        else:
            members.append(replace(_json5_value(next(tokens), tokens), name=token[0].strip("\"'"), start=token.start()))
    return Span("mapping" if first[0] == "{" else "list", "", first.start(), token.end(), first.start(), members)


def of_yaml(text: str) -> Span:
    events = (event for event in yaml.parse(text) if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent))
    first = next(events, None)
    root = _yaml_value(first, events, text) if first else None
    if root is None or root.kind == "null":
        return Span("mapping", "", len(text), len(text))
    return root


def _yaml_value(first: yaml.Event, events: Iterator[yaml.Event], text: str) -> Span:
    start, end = _place(first)
    if isinstance(first, yaml.ScalarEvent):
        is_null = not first.style and first.value in ("", "~", "null")
        # A scalar of several lines includes the line ends after it.
        return Span("null" if is_null else "scalar", first.value, start, start + len(text[start:end].rstrip()))
    if not isinstance(first, yaml.CollectionStartEvent):
        return Span("scalar", "", start, end)  # an alias, which is never edited: another setting shares its value
    is_mapping, members = isinstance(first, yaml.MappingStartEvent), []
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        member = _yaml_value(event, events, text)
        if is_mapping:
            member = replace(_yaml_value(next(events), events, text), name=member.name, start=member.start)
        elif not first.flow_style:
            member = replace(member, start=text.rfind("-", 0, member.start))
        members.append(member)
    kind: Literal["mapping", "list"] = "mapping" if is_mapping else "list"
    if first.flow_style:
        return Span(kind, "", start, _place(event)[1], end - 1, members)
    return Span(kind, "", start, members[-1].end, None, members)


def _place(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark  # only an event that is made by hand has none
    return event.start_mark.index, event.end_mark.index
