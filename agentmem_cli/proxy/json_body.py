"""Additions to a JSON body that leave every other byte of it as the client wrote it."""

import json
import re

from agentmem_cli.clients.records import Record

JsonPath = tuple[str | int, ...]

_BLANK = re.compile(r"[ \t\r\n]*+")
_SEPARATOR = re.compile(r"[ \t\r\n]*+[,:]?[ \t\r\n]*+")
_read_value = json.JSONDecoder().raw_decode


class JsonBody:
    """`fields` is the body as it came, and paths and indexes always refer to that."""

    def __init__(self, data: bytes) -> None:
        self._text = data.decode()
        self.fields: Record = json.loads(self._text)
        if not isinstance(self.fields, dict):
            raise ValueError("the body is not a JSON object")
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}
        self._splices: list[tuple[int, int, str]] = []

    def extend(self, path: JsonPath, text: str) -> None:
        """Add to the end of a string."""
        quote = self._span(path)[1] - 1
        self._splices.append((quote, quote, json.dumps(text)[1:-1]))

    def insert(self, path: JsonPath, index: int, value: object) -> None:
        """Add to an array, before what is at `index`, or at its end."""
        start, end = self._span(path)
        items = self._members_at(start)
        if index in items:
            self._splices.append((items[index][0], items[index][0], json.dumps(value) + ","))
        else:
            self._close_with(end, json.dumps(value), is_first=not items)

    def set(self, key: str, value: object) -> None:
        if key in self.fields:
            self._splices.append((*self._span((key,)), json.dumps(value)))
        else:
            self._close_with(self._span(())[1], f"{json.dumps(key)}:{json.dumps(value)}", is_first=not self.fields)

    def spliced(self) -> bytes:
        pieces, position = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[0]):
            pieces += [self._text[position:start], text]
            position = end
        return "".join([*pieces, self._text[position:]]).encode()

    def _close_with(self, end: int, member: str, is_first: bool) -> None:
        """Add a last member to the array or object that ends here."""
        self._splices.append((end - 1, end - 1, member if is_first else f",{member}"))

    def _span(self, path: JsonPath) -> tuple[int, int]:
        span = self._text.index("{"), self._text.rindex("}") + 1
        for step in path:
            span = self._members_at(span[0])[step]
        return span

    def _members_at(self, start: int) -> dict[str | int, tuple[int, int]]:
        """Where each value of the object or array that opens at `start` begins and ends."""
        if start not in self._members:
            text, members = self._text, self._members.setdefault(start, {})
            position = self._past(_BLANK, start + 1)
            while text[position] not in "]}":
                key: str | int = len(members)
                if text[start] == "{":
                    key, position = _read_value(text, position)
                    position = self._past(_SEPARATOR, position)
                members[key] = position, _read_value(text, position)[1]
                position = self._past(_SEPARATOR, members[key][1])
        return self._members[start]

    def _past(self, pattern: re.Pattern[str], position: int) -> int:
        return found.end() if (found := pattern.match(self._text, position)) else position
