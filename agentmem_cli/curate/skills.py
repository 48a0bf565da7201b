"""Agent Skills folders: starting one, importing one, and making one from a procedure."""

import logging
import re
from pathlib import Path

from agentmem_cli.curate import create, skill_files
from agentmem_cli.curate.skill_files import MOST_BYTES, SkillFile, names_in
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, layout, limits, versions
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.text import decode_text, one_line, slug

log = logging.getLogger("agentmem")

LONGEST_NAME, LONGEST_DESCRIPTION = 64, 1024  # by the Agent Skills specification

_OURS = ("id", "kind", "owner", "agent", "project", "task", "version", "status", "visibility", "acl", "date", "shared")

Assets = list[Asset]  # `Skills.list` hides the builtin inside the class
Names = list[str]


class Skills:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def list(self, *, all: bool = False, all_projects: bool = False) -> Assets:
        return self._handle.read(lambda view: view.assets(Scope(["skill"], all=all, all_projects=all_projects)))

    def resources(self, reference: str) -> Names:
        """The files beside a skill's SKILL.md, relative to its folder."""
        skill = self._get(reference)
        if not skill.path.endswith("/SKILL.md"):
            return []
        return [name for name in names_in((self._handle.workspace.root / skill.path).parent) if name != "SKILL.md"]

    def new(self, name: str, description: str = "") -> Asset:
        """Start a skill from the template."""
        described = _checked_description(description or name)

        def start(view: View) -> str:
            with view.workspace.change("") as change:
                path = create.new(view, "skill", name)
                change.edit(path, {"description": described})
            return path

        return self._get(self._handle.write(start))

    def add(self, folder: str | Path, *, name: str = "") -> Asset:
        """Import a skill's folder with its resource files. Importing it again makes a new version."""
        self._handle.actor().require_person("import a skill")
        source = Path(folder).expanduser()
        source = source.parent if source.name == "SKILL.md" else source
        files = _read_folder(source)
        return self._get(self._handle.write(lambda view: _add(view, source, files, name)))

    def promote(self, reference: str, *, name: str = "", description: str = "") -> Asset:
        """Make a skill of a procedure, which it then supersedes."""
        self._handle.actor().require_person("promote a procedure")
        return self._get(self._handle.write(lambda view: _promote(view, reference, name, description)))

    def _get(self, reference: str) -> Asset:
        return self._handle.read(lambda view: view.get(reference))


def _checked_name(name: str) -> str:
    if not name or name != slug(name, LONGEST_NAME):
        raise UsageError(
            f"{name!r} cannot name a skill: give --name up to {LONGEST_NAME} lower-case letters, digits and hyphens"
        )
    return name


def _checked_description(description: object) -> str:
    text = one_line(storable(description)) if isinstance(description, str) else ""
    if not 0 < len(text) <= LONGEST_DESCRIPTION:
        raise UsageError(f"a skill needs a `description` of up to {LONGEST_DESCRIPTION:,} characters")
    return text


def _read_folder(folder: Path) -> dict[str, SkillFile]:
    names = names_in(folder) if (folder / "SKILL.md").is_file() else []
    if "SKILL.md" not in names:
        raise AgentmemError(f"{folder} has no SKILL.md: name a skill's folder")
    if sum((folder / name).stat().st_size for name in names) > MOST_BYTES:
        raise AgentmemError(f"{folder} is larger than {MOST_BYTES // limits.MIB} MiB, which is too much for a skill")
    files = {}
    for name in names:
        original = SkillFile(name, (folder / name).read_bytes(), skill_files.is_executable(folder / name))
        files[name] = skill_files.without_secrets(original)
        if files[name] != original:
            log.warning("%s held a secret, which was left out of the copy", name)
    return files


def _add(view: View, source: Path, files: dict[str, SkillFile], name: str) -> str:
    text = decode_text(files["SKILL.md"].data)
    reading = frontmatter.read(text, str(source / "SKILL.md"))
    if reading.problem:
        raise reading.problem
    _checked_description(reading.fields.get("description"))
    name = _checked_name(name or str(reading.fields.get("name") or source.resolve().name))
    path = layout.path_for("skill", name)
    folder = path.removesuffix("SKILL.md")
    with view.workspace.change(f"Add the skill {name}") as change:
        exists = change.read_bytes(path) is not None
        fields = view.own(path).fields if exists else view.actor.new_fields(assets.new_id("skill"), "skill")
        # Whose it is and who may read it is ours to say, whatever the folder claims.
        text = frontmatter.set_fields(text, {"name": name, **dict.fromkeys(_OURS)}, path)
        text = versions.with_fields(path, text, {key: fields.get(key) for key in _OURS})
        before = {file: change.read_bytes(folder + file) for file in names_in(view.workspace.root / folder)}
        resources = {file.path: file.data for file in files.values() if file.path != "SKILL.md"}
        for gone in before.keys() - files.keys():
            change.delete(folder + gone)
        change.rewrite(path, text)
        old_version = versions.version_of(decode_text(before.pop("SKILL.md", None) or b"")) or 0
        if exists and resources != before:  # A changed resource makes a new version, even if SKILL.md is the same.
            change.edit(path, {"version": old_version + 1})
        skill_files.write(change, folder, [files[resource] for resource in resources])
    return path


def _promote(view: View, reference: str, name: str, description: str) -> str:
    procedure = view.own(reference)
    if procedure.kind != "procedure" or procedure.status in RETIRED:
        raise UsageError(f"{procedure.id} is no current procedure: `agentmem list --kind procedure --all` shows them")
    title = re.sub(r"(?i)^procedure: *", "", procedure.title) or procedure.name
    name = _checked_name(name or slug(title))
    path = layout.path_for("skill", name)
    inherited = {field: getattr(procedure, field) for field in ("agent", "project", "task", "tags", "sources")}
    inherited |= {"supersedes": [procedure.id], "last_tested": procedure.fields.get("last_tested")}
    fields = view.actor.new_fields(assets.new_id("skill"), "skill", **inherited)
    head = {
        "name": name,
        "description": _checked_description(description or procedure.fields.get("description") or title),
        "metadata": {key: versions.skill_value(value) for key, value in fields.items()},
    }
    with view.workspace.change(f"Promote {procedure.id} to the skill {name}") as change:
        if change.read_bytes(path) is not None:
            raise AgentmemError(f"{path} exists already: choose another name with --name")
        change.write(path, frontmatter.compose(head, re.sub(r"(?im)\A\s*+# procedure: *", "# ", procedure.text)))
        change.edit(procedure.path, {"status": "superseded"})
    return path
