"""Version numbers. Only a whole number is ours to raise: a file with `1.10`, or with none, keeps what it has."""

from collections.abc import Mapping

from agentmem_cli.workspace import frontmatter, layout
from agentmem_cli.workspace.text import unix_lines, well_formed
from agentmem_cli.workspace.yamltext import lower_keys, whole_number


def version_of(text: str) -> int | None:
    if "version" not in frontmatter.split(text).yaml.lower():
        return None  # a session has none, and the stop hook is spared PyYAML's import
    reading = frontmatter.read(unix_lines(well_formed(text)), "")
    fields = lower_keys(reading.fields)
    written = fields.get("version", lower_keys(fields.get("metadata")).get("version"))
    return None if reading.problem else whole_number(written)


def bumped(path: str, before: str, after: str) -> str:
    """`after`, one version past `before` if it differs and has not been raised already."""
    old, new = version_of(before), version_of(after)
    if old is None or new is None or new > old or unix_lines(before) == unix_lines(after):
        return after
    return with_fields(path, after, {"version": old + 1})


def unversioned(path: str, text: str) -> str:
    """For comparing two states of a file. Recording a hand edit raises its version, and changes nothing else."""
    return text if version_of(text) is None else with_fields(path, text, {"version": 0})


def with_fields(path: str, text: str, fields: Mapping[str, object]) -> str:
    """Set an asset's fields where it keeps them. Agent Skills wants ours under `metadata`, and as strings."""
    written = lower_keys(frontmatter.read(unix_lines(well_formed(text)), path).fields)
    is_skill = layout.kind_of(path) == "skill"
    top: dict[str, object] = {}
    nested: dict[str, object] = {}
    for key, value in fields.items():
        belongs_in_metadata = is_skill and key not in ("name", "description")
        if key not in written and (belongs_in_metadata or key in lower_keys(written.get("metadata"))):
            nested[key] = skill_value(value) if is_skill else value
        else:
            top[key] = value
    text = frontmatter.set_fields(text, top, path)
    return frontmatter.set_fields(text, nested, path, under="metadata") if nested else text


def skill_value(value: object) -> str | None:
    if isinstance(value, list | tuple):
        return ", ".join(value) or None
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
