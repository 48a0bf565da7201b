"""The YAML block at the top of a markdown file: finding it, reading it and changing single fields."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import limits, yamledit, yamltext
from agentmem_cli.workspace.text import line_end_of, unix_lines

ACCESS_FIELDS = ("owner", "agent", "visibility", "acl")

_OPENING = re.compile(r"---[ \t]*+(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<![^\r\n])(?:---|\.\.\.)[ \t]*+(?:\r\n?|\n|\Z)")
_STARTS_WITH_KEY = re.compile(
    r"(?:[ \t]*+(?:#[^\r\n]*+)?[\r\n])*+[ \t]*+[\"']?(?:[a-z]++ ){0,3}[\w-]++[\"']?[ \t]*+:(?:\s|\Z)"
)
_ACCESS_LINE = re.compile(rf"(?<![^\r\n{{,])[^\w\r\n]{{0,20}}({'|'.join(ACCESS_FIELDS)})[^\w\r\n]{{0,5}}[:=：]", re.I)
_CLOSED_ACCESS = re.compile(
    r"^[^\w\n]{0,20}(?:visibility\W{1,9}(?:priv|restr|agent)|acl\W{1,9}(?:user|role|agent)\W)", re.I | re.M
)


class Parts(NamedTuple):
    """A file's text is these four, joined."""

    opening: str
    yaml: str
    closing: str
    body: str


class Reading(NamedTuple):
    fields: dict[str, Any]
    body: str
    body_line: int
    problem: BrokenFileError | None = None
    access_unclear: bool = False


def split(text: str) -> Parts:
    """A leading `---` opens frontmatter only if `key: value` lines follow. Otherwise it is a rule."""
    if (opening := _OPENING.match(text)) and (closing := _CLOSING.search(text, opening.end())):
        block = text[opening.end() : closing.start()]
        if not block.strip() or _STARTS_WITH_KEY.match(block) or _ACCESS_LINE.search(block):
            return Parts(opening[0], block, closing[0], text[closing.end() :])
    return Parts("", "", "", text)


def read(text: str, path: str) -> Reading:
    """Never fails: what is broken is reported, and what still parses is kept."""
    parts = split(text)
    if not parts.opening:
        problem = _misplaced(text, path)
        return Reading({}, text, 1, problem, access_unclear=problem is not None)
    body_line = parts.yaml.count("\n") + 3
    try:
        return Reading(yamltext.load(parts.yaml, path, first_line=2), parts.body, body_line)
    except BrokenFileError as problem:
        fields = _salvage(parts.yaml)
        named = [name.lower() for name in _ACCESS_LINE.findall(parts.yaml)]
        clear = len(named) == len(set(named)) and set(named) <= yamltext.lower_keys(fields).keys()
        return Reading(fields, parts.body, body_line, problem, access_unclear=not clear)


def _misplaced(text: str, path: str) -> BrokenFileError | None:
    """Access fields in a block that is not quite frontmatter must not pass for a file that has none."""
    head = text[:4000].replace("\0", "").partition("```")[0]
    if _CLOSED_ACCESS.search(head):
        return BrokenFileError(path, 1, "frontmatter must start on line 1, between two lines of `---`")
    return None


def _salvage(block: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in re.split(r"(?m)^(?=\w)", block[: limits.YAML_CHARACTERS]):
        with suppress(BrokenFileError):
            fields |= yamltext.load(entry, "")
    return fields


def compose(fields: Mapping[str, object], body: str) -> str:
    return f"---\n{yamltext.dump(fields)}---\n{body.strip()}\n"


def set_fields(text: str, fields: Mapping[str, object], path: str, under: str = "") -> str:
    """Change only the lines of these fields. A value of None removes its field."""
    parts, newline = split(text), line_end_of(text)
    if not parts.opening:
        if problem := _misplaced(unix_lines(text), path):
            raise problem
        block = yamledit.set_keys("", fields, path, under=under)
        return f"---\n{block}---\n".replace("\n", newline) + text if block else text
    block = yamledit.set_keys(parts.yaml, fields, path, first_line=2, under=under)
    return "".join(parts._replace(yaml=block if parts.yaml else block.replace("\n", newline)))


def set_body(text: str, body: str) -> str:
    parts, newline = split(text), line_end_of(text)
    closing = parts.closing.rstrip("\r\n") + newline if parts.closing else ""
    return "".join(parts._replace(closing=closing, body=(unix_lines(body).strip("\n") + "\n").replace("\n", newline)))
