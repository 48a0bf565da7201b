"""Memory that another tool keeps as text, copied in as notes: instruction files, rules and memory folders."""

from functools import cache
from pathlib import Path
from typing import Any

from agentmem_cli import clients
from agentmem_cli.capture.rule_globs import globs_of
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import assets, frontmatter, ledger, limits
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.marked_blocks import GENERATED
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import decode_text, digest, slug
from agentmem_cli.workspace.yamltext import lower_keys

FOLDER = "notes/imported"

_RULE_FILES = (".cursorrules", ".clinerules")
_MEMORY_FOLDERS = ("memory", "memory-bank", "rules", ".clinerules")
_RULE_TREES = (
    ".claude/rules/",
    ".cursor/rules/",
    "/.clinerules/",
    ".github/instructions/",
)  # rules may be at any depth in these


class NotImportedError(AgentmemError):
    pass


def is_text(file: Path) -> bool:
    return file.suffix.lower() in (".md", ".mdc") or file.name in _RULE_FILES


def is_memory(file: Path) -> bool:
    folders = {folder.name for folder in file.absolute().parents[:2]}
    is_named = file.name.lower() in _memory_file_names() or file.suffix == ".mdc"
    is_rule = any(tree in file.absolute().as_posix() for tree in _RULE_TREES)
    return is_text(file) and (is_named or is_rule or not folders.isdisjoint(_MEMORY_FOLDERS))


@cache
def _memory_file_names() -> set[str]:
    paths = [path for client in clients.every() for path in (client.instructions, *client.other_instructions)]
    return {"memory.md", *_RULE_FILES, *(Path(path).name.lower() for path in paths)}


def store(actor: Actor, file: Path) -> str:
    """Copy a file in, or bring its copy up to date. Gives the note's path, or "" if there was nothing new."""
    file, workspace = file.resolve(), actor.workspace
    if file.is_relative_to(workspace.root):
        raise NotImportedError(f"{file}: it is in the workspace, and so is memory already")
    if file.stat().st_size > limits.FILE_BYTES:
        raise NotImportedError(f"{file}: larger than {limits.FILE_BYTES // limits.MIB} MiB")
    text = redact(without_recalled(GENERATED.sub("", decode_text(file.read_bytes()))))
    source, globs = frontmatter.read(text, file.name), globs_of(text, file)
    body, project = source.body.strip(), workspace.project_at(file.parent) or actor.project
    key = digest(str(file), actor.viewer.user, actor.viewer.named_agent, length=8)
    path = f"{FOLDER}/{slug(f'{file.parent.name} {file.stem}')}-{key}.md".replace("/-", "/")
    fields: dict[str, object] = {"description": source.fields.get("description") or None}
    fields |= {"imported_from": file.as_posix(), "imported_hash": ledger.fingerprint(body)}
    properties = _properties(assets.parse(file.name, text, workspace.owner))
    with workspace.change(f"Import {file.name}") as change:
        before = change.read(path)
        if before is None:
            if not body:
                return ""
            fields |= _changed(properties, {})
            made = actor.new_fields(assets.new_id("note"), "note", project=project, **fields, **_scope({}, globs))
            change.write(path, frontmatter.compose(made, body))
            return path
        copy = frontmatter.read(before, path)
        is_same, scope = str(copy.fields.get("imported_hash")) == fields["imported_hash"], _scope(copy.fields, globs)
        changed = _changed(properties, copy.fields)
        if (is_same and not scope and not changed) or not body:
            return ""
        was_edited = str(copy.fields.get("imported_hash")) != ledger.fingerprint(copy.body)
        if copy.fields.get("guard") or (was_edited and not is_same):  # an import never changes a guard
            raise NotImportedError(f"{file}: both it and {path} have changed; delete that copy to import it again")
        change.edit(path, fields | scope | changed, None if is_same else body)
    return path


def _properties(source: Asset) -> dict[str, object]:
    """What its author has said of a note, apart from who may read it."""
    written = {name: source.fields.get(name) for name in ("title", "status", "expires")}
    also_called = [*source.list_field("aliases"), *source.list_field("alias")]
    properties = written | {"date": source.date, "tags": source.list_field("tags"), "aliases": also_called}
    return {name: value for name, value in properties.items() if value and isinstance(value, str | list)}


def _changed(properties: dict[str, object], copy: dict[str, Any]) -> dict[str, object]:
    """The fields that a copy must change. Only a change at the source sets them, so a person's edit lasts."""
    mark = f"p{digest(repr(properties))}" if properties else None
    if copy.get("imported_properties") == mark:
        return {}
    changed = {"status": "active", "expires": None} | properties | {"imported_properties": mark}
    if copy.get("retired"):
        del changed["status"]
    return changed


def _scope(copy: dict[str, Any], globs: list[str]) -> dict[str, object]:
    """The fields that a copy must change. `globs` records the source's, so a person's own `when` outlasts an import."""
    when = lower_keys(copy.get("when"))
    if copy.get("globs", []) == globs and (when or not globs):
        return {}
    when = {name: patterns for name, patterns in (when | {"paths": globs}).items() if patterns}
    return {"globs": globs or None, "when": when or None}
