"""A SKILL.md in its two forms: the content that an agent sends and reads, and the file, which adds our fields."""

from collections.abc import Mapping
from typing import Any

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import assets, frontmatter
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.frontmatter import ACCESS_FIELDS
from agentmem_cli.workspace.standing import VOUCHING_FIELDS
from agentmem_cli.workspace.yamltext import lower_keys, whole_number

CALLED = "called"  # the name that the agent chose, where the folder could not have it
METADATA = "api_metadata"  # JSON, as is the next
MIME_TYPES = "mime_types"

# These decide who gets a skill, when, and with what authority. In content they are only text, and get a prefix.
_OURS = (
    *("id", "kind", "project", "task", "version", "status", "date", "shared", "sources", "supersedes", "expires"),
    *("pinned", "when", "guard", "retired", "retired_because", CALLED, METADATA, MIME_TYPES),
    *ACCESS_FIELDS,
    *VOUCHING_FIELDS,
)
_GIVEN = "given_"
_LEVELS = ("", "metadata")


def content_of(source: str, path: str) -> str:
    """The file without our fields. One that is broken is shown as it is."""
    if frontmatter.read(source, path).problem:
        return source
    if called := _at(source, path, "metadata").get(CALLED):
        source = frontmatter.set_fields(source, {"name": called}, path)
    for level in _LEVELS:
        fields = _at(source, path, level)
        changes = dict.fromkeys(_ours_in(fields))
        for name in _OURS:
            if _GIVEN + name in fields:
                changes |= {name: fields[_GIVEN + name], _GIVEN + name: None}
        if level and fields and all(value is None for value in (fields | changes).values()):
            source = frontmatter.set_fields(source, {level: None}, path)
        elif changes:
            source = frontmatter.set_fields(source, changes, path, under=level)
    return source


def source_of(content: str, path: str, before: str = "") -> str:
    """The file for this content, with our fields as they are in the file `before`."""
    old, new = frontmatter.split(before), frontmatter.split(content)
    if before and frontmatter.split(content_of(before, path)).yaml == new.yaml:
        return "".join(new._replace(yaml=old.yaml))  # so that no line of the frontmatter moves
    source = content
    for level in _LEVELS:
        changes: dict[str, Any] = {}
        for name, value in _at(source, path, level).items():
            if name in _OURS:
                changes |= {_GIVEN + name: value, name: None}
        changes |= _ours_in(_at(before, path, level))
        if changes:
            source = frontmatter.set_fields(source, changes, path, under=level)
    if CALLED in _at(before, path, "metadata"):
        source = frontmatter.set_fields(source, {"name": _at(before, path, "").get("name")}, path)
    return source


def fields_in(content: str, path: str) -> dict[str, Any]:
    """The frontmatter of content from an agent. It fails unless ours can be added to it."""
    reading = frontmatter.read(content, path)
    if reading.problem:
        raise reading.problem
    fields = lower_keys(reading.fields)
    for name in ("name", "description"):
        if not isinstance(fields.get(name), str) or not fields[name].strip():
            raise BrokenFileError(path, 1, f"a skill starts with frontmatter that has a `{name}`")
    if not isinstance(fields.get("metadata") or {}, dict):
        raise BrokenFileError(path, 1, "`metadata` must be a mapping")
    return fields


def numbering(skill: Asset, number: int) -> dict[str, object]:
    """The fields that give a skill this version, and keep one such as `1.10` that its author gave it."""
    if isinstance(skill.version, int):
        return {"version": number}
    return {"version": number, _GIVEN + "version": skill.version}


def check_readable(source: str, path: str) -> None:
    if problem := assets.parse(path, source, "").problem:
        raise BrokenFileError(path, 1, problem.partition(": ")[2])


def _at(text: str, path: str, level: str) -> dict[str, Any]:
    fields = lower_keys(frontmatter.read(text, path).fields)
    return lower_keys(fields.get(level)) if level else fields


def _ours_in(fields: Mapping[str, Any]) -> dict[str, Any]:
    ours = {name: value for name, value in fields.items() if name in _OURS}
    if whole_number(ours.get("version")) is None:  # `1.10` is its author's own
        ours.pop("version", None)
    return ours
