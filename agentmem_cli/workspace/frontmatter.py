"""The YAML block at the top of a markdown file: finding it, reading it and changing single fields."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import layout, limits, yamltext
from agentmem_cli.workspace.text import line_end_of, unix_lines

ACCESS_FIELDS = ("owner", "agent", "visibility", "acl")

_OPENING = re.compile(r"---[ \t]*+(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<![^\r\n])(?:---|\.\.\.)[ \t]*+(?:\r\n?|\n|\Z)")
_STARTS_WITH_KEY = re.compile(
    r"(?:[ \t]*+(?:#[^\r\n]*+)?[\r\n])*+[ \t]*+[\"']?(?:[a-z]++ ){0,3}[\w-]++[\"']?[ \t]*+:(?:\s|\Z)"
)
_ACCESS_LINE = re.compile(rf"(?<![^\r\n{{,])[^\w\r\n]{{0,20}}({'|'.join(ACCESS_FIELDS)})[^\w\r\n]{{0,5}}[:=：]", re.I)
# A line that would narrow access, with whatever stands before it. In a list or a table it is prose.
_NARROWING_LINE = re.compile(
    r"^(?![ \t>]*+(?:[-*+][ \t]|\|))[^\w\n]{0,20}"
    r"(?:visibility\W{1,9}(?:priv|restr|agent)|acl\W{1,9}(?:user|role|agent)\W)",
    re.I | re.M,
)
_FIELD_LINE = re.compile(r"\s*+(?:[\"']?[\w-]++[\"']?\s*+[:=：].*|- .*)?")  # or a list's item, or blank
_DELIMITER_LINE = re.compile(r"\W{0,20}?(?:--|[—–]|\+\+\+|<!--|\{)\W{0,100}")
_HEAD_CHARACTERS = 4000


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
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if opening and closing:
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
        is_repeated = len(named) > len(set(named))
        is_lost = not set(named) <= yamltext.lower_keys(fields).keys()
        return Reading(fields, parts.body, body_line, problem, access_unclear=is_repeated or is_lost)


def _misplaced(text: str, path: str) -> BrokenFileError | None:
    """Access fields in a block that is not quite frontmatter must not pass for a file that has none."""
    head = text[:_HEAD_CHARACTERS].replace("\0", "").partition("```")[0]
    for line in _NARROWING_LINE.finditer(head):
        # A personal file is private anyway, so there a doubtful line is taken for prose.
        if layout.team_of(path)[0] or _opens_a_block(head[: line.start()]):
            return BrokenFileError(path, 1, "frontmatter must start on line 1, between two lines of `---`")
    return None


def _opens_a_block(before: str) -> bool:
    """Whether this text is only fields, back to the top of the file or to a line such as `---`."""
    for line in reversed(before.split("\n")):
        if not _FIELD_LINE.fullmatch(line):
            return _DELIMITER_LINE.fullmatch(line) is not None
    return True


def _salvage(block: str) -> dict[str, Any]:
    """The fields that parse when each is read alone."""
    fields: dict[str, Any] = {}
    for entry in re.split(r"(?m)^(?=\w)", block[: limits.YAML_CHARACTERS]):
        with suppress(BrokenFileError):
            fields |= yamltext.load(entry, "")
    return fields


def compose(fields: Mapping[str, object], body: str) -> str:
    return f"---\n{yamltext.dump(fields)}---\n{body.strip()}\n"


def set_fields(text: str, fields: Mapping[str, object], path: str, under: str = "") -> str:
    """Change only the lines of these fields. A value of None removes its field."""
    from agentmem_cli.workspace import yamledit  # it imports PyYAML, which a search does without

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
    body = unix_lines(body).strip("\n") + "\n"
    return "".join(parts._replace(closing=closing, body=body.replace("\n", newline)))
