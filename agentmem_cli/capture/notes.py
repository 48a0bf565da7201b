"""Memory that another tool keeps as text, copied in as notes: instruction files, rules and memory folders."""

from functools import cache
from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import assets, frontmatter, ledger, limits
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.marked_blocks import GENERATED
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import decode_text, digest, slug

FOLDER = "notes/imported"
# `equip --export` writes between these, and what came from memory must not come back as new.

_RULE_FILES = (".cursorrules", ".clinerules")
_MEMORY_FOLDERS = ("memory", "memory-bank", "rules", ".clinerules")
_KEPT_FIELDS = ("description", "globs")


class NotImportedError(AgentmemError):
    pass


def is_text(file: Path) -> bool:
    return file.suffix.lower() in (".md", ".mdc") or file.name in _RULE_FILES


def is_memory(file: Path) -> bool:
    folders = {folder.name for folder in file.absolute().parents[:2]}
    is_named = file.name.lower() in _memory_file_names() or file.suffix == ".mdc"
    return is_text(file) and (is_named or not folders.isdisjoint(_MEMORY_FOLDERS))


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
    source = frontmatter.read(redact(without_recalled(GENERATED.sub("", decode_text(file.read_bytes())))), file.name)
    body, project = source.body.strip(), workspace.project_at(file.parent) or actor.project
    key = digest(str(file), actor.viewer.user, actor.viewer.named_agent, length=8)
    path = f"{FOLDER}/{slug(f'{file.parent.name} {file.stem}')}-{key}.md".replace("/-", "/")
    fields = {name: source.fields[name] for name in _KEPT_FIELDS if source.fields.get(name)}
    fields |= {"imported_from": file.as_posix(), "imported_hash": ledger.fingerprint(body)}
    with workspace.change(f"Import {file.name}") as change:
        before = change.read(path)
        if before is None:
            if not body:
                return ""
            made = actor.new_fields(assets.new_id("note"), "note", project=project, **fields)
            change.write(path, frontmatter.compose(made, body))
            return path
        copy = frontmatter.read(before, path)
        if str(copy.fields.get("imported_hash")) == fields["imported_hash"] or not body:
            return ""
        if str(copy.fields.get("imported_hash")) != ledger.fingerprint(copy.body):
            raise NotImportedError(f"{file}: both it and {path} have changed; delete that copy to import it again")
        change.edit(path, fields, body)
    return path
