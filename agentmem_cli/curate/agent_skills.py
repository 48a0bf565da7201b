"""`Memory.layers.skills`: skills as an agent reads and writes them through the HTTP API."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence

from agentmem_cli.curate import edit, skill_content, skill_files, skill_versions
from agentmem_cli.curate.skill_files import MAIN, SkillFile
from agentmem_cli.curate.skill_versions import SkillVersion, folder_of
from agentmem_cli.curate.skills import LONGEST_DESCRIPTION, LONGEST_NAME
from agentmem_cli.errors import BrokenFileError, ConflictError, DeniedError, NotFoundError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.recall.search import find
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.searcher import Options
from agentmem_cli.workspace import assets, layout, versions
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import line_end_of, slug, unix_lines

LONGEST_CONTENT = 500_000  # characters
PASSAGES_PER_SKILL = 20  # that a search asks for, since one long skill may have many of the best

Versions = list[SkillVersion]  # `AgentSkills.list` hides the builtin inside the class
Files = list[SkillFile]
Found = list[tuple[SkillVersion, Hit]]


class NameTakenError(ConflictError):
    pass


class PatchError(UsageError):
    """The text to replace is not there, or is there more than once."""


class StaleVersionError(ConflictError):
    def __init__(self, skill: str, expected: int, current: int) -> None:
        super().__init__(f"{skill} is at version {current}, not {expected}: read it again")
        self.current = current


class AgentSkills:
    """Reads give all that the agent may see. Writes touch only its own skills, and make a note of a rule."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    # Reading

    def list(self) -> Versions:
        """The present version of each, archived ones included, by name."""
        return sorted(self._handle.read(_listed), key=lambda skill: (skill.name, skill.asset.path))

    def named(self, name: str) -> SkillVersion:
        """The agent's own comes before one that it was given."""
        found = [skill for skill in self.list() if skill.name == name and not skill.is_archived]
        if not found:
            raise NotFoundError(f"no skill is called {name!r}")
        return max(found, key=lambda skill: edit.is_own(self._handle.actor(), skill.asset))

    def search(self, query: str, limit: int) -> Found:
        def search(view: View) -> Found:
            best: dict[str, tuple[SkillVersion, Hit]] = {}
            for hit in find(view, Options(Scope(["skill"]), limit * PASSAGES_PER_SKILL), query):
                if hit.path not in best and (skill := view.find(hit.path)):
                    best[hit.path] = skill_versions.present(view, skill), hit
            return list(best.values())[:limit]

        return self._handle.read(search)

    def versions(self, reference: str) -> Versions:
        """Newest first."""
        return self._handle.read(lambda view: list(skill_versions.every(view, _skill(view, reference))))

    def get(self, reference: str, version: int | None = None) -> tuple[SkillVersion, str]:
        """With its SKILL.md, less our fields. An archived skill is found only by a version's number."""

        def get(view: View) -> tuple[SkillVersion, str]:
            found = _version(view, reference, version)
            return found, skill_versions.content(view, found)

        return self._handle.read(get)

    def files(self, reference: str, version: int | None = None, only: str = "") -> Files:
        """The resource files, or with `only` the one of that path."""
        return self._handle.read(lambda view: skill_versions.resources(view, _version(view, reference, version), only))

    # Writing

    def create(
        self, name: str, content: str, files: Sequence[SkillFile] = (), metadata: Mapping[str, object] = {}
    ) -> SkillVersion:
        if name != slug(name, LONGEST_NAME):
            raise BrokenFileError(MAIN, 1, f"a name is up to {LONGEST_NAME} lower-case letters, digits and hyphens")
        content, files = _checked_content(content, name), skill_files.checked(files)
        extras = {skill_content.METADATA: _as_json(metadata), skill_content.MIME_TYPES: _mime_types({}, files)}

        def create(view: View) -> str:
            own = [skill for skill in _listed(view) if edit.is_own(view.actor, skill.asset)]
            if any(skill.name == name and not skill.is_archived for skill in own):
                raise NameTakenError(f"the agent has a skill called {name!r} already")
            skill_id = assets.new_id("skill")
            folder_name = _free_folder(view, name, skill_id)
            path = layout.path_for("skill", folder_name)
            fields = view.actor.new_fields(skill_id, "skill", **view.actor.authorship, **extras)
            if folder_name != name:  # Agent Skills wants a skill's name to be its folder's.
                fields |= {"name": folder_name, skill_content.CALLED: name}
            source = versions.with_fields(path, skill_content.source_of(content, MAIN), fields)
            skill_content.check_readable(source, path)
            with view.workspace.change(f"Add the skill {folder_name}") as change:
                change.write(path, source)
                skill_files.write(change, path.removesuffix(MAIN), files)
            return path

        return self._written(self._handle.write(create))

    def update(self, reference: str, expected_version: int, content: str) -> SkillVersion:
        return self._rewrite(reference, expected_version, lambda _: content)

    def patch(
        self, reference: str, expected_version: int, old: str, new: str, everywhere: bool = False
    ) -> SkillVersion:
        old = unix_lines(old)

        def patched(content: str) -> str:
            count = content.count(old)
            if count == 0:
                raise PatchError("the text to replace is not in the skill")
            if count > 1 and not everywhere:
                raise PatchError(f"the text to replace is there {count} times: give more of it, or replace all")
            _check_length(len(content) + count * (len(new) - len(old)))
            return content.replace(old, new)

        return self._rewrite(reference, expected_version, patched)

    def write_files(self, reference: str, expected_version: int, files: Sequence[SkillFile]) -> SkillVersion:
        files = skill_files.checked(files)

        def write(change: Change, skill: SkillVersion) -> None:
            folder = _own_folder(skill.asset)
            skill_files.check_room(change.workspace.root / folder, files)
            skill_files.write(change, folder, files)
            known = skill_versions.json_field(skill.asset, skill_content.MIME_TYPES)
            change.edit(skill.asset.path, {skill_content.MIME_TYPES: _mime_types(known, files)})

        return self._change(reference, expected_version, write)

    def remove_files(self, reference: str, expected_version: int, paths: Collection[str]) -> SkillVersion:
        def remove(change: Change, skill: SkillVersion) -> None:
            folder = _own_folder(skill.asset)
            present = set(skill_files.names_in(change.workspace.root / folder)) - {MAIN}
            if missing := set(paths) - present:
                raise NotFoundError(f"the skill has no resource {min(missing)!r}")
            skill_files.remove(change, folder, paths)
            known = skill_versions.json_field(skill.asset, skill_content.MIME_TYPES)
            kept = {path: mime_type for path, mime_type in known.items() if path not in paths}
            change.edit(skill.asset.path, {skill_content.MIME_TYPES: _as_json(kept)})

        return self._change(reference, expected_version, remove)

    def archive(self, reference: str, expected_version: int | None = None) -> SkillVersion:
        """As `agentmem retire`, which `restore` undoes. It is no error if the skill is archived already."""

        def archive(view: View) -> str:
            skill = _own_skill(view, reference)
            if skill.status not in assets.RETIRED:
                with view.workspace.change(f"Retire {skill.id}") as change:
                    _at_version(view, change, skill, expected_version)
                    edit.retire(view, skill.path)
            return skill.path

        return self._written(self._handle.write(archive))

    def _rewrite(self, reference: str, expected_version: int, rewritten: Callable[[str], str]) -> SkillVersion:
        def rewrite(change: Change, skill: SkillVersion) -> None:
            path = skill.asset.path
            before = change.read(path) or ""
            content = _checked_content(rewritten(skill_content.content_of(before, path)), skill.name)
            source = skill_content.source_of(content, path, before)
            skill_content.check_readable(source, path)
            change.rewrite(path, source.replace("\n", line_end_of(change.source(path))))

        return self._change(reference, expected_version, rewrite)

    def _change(
        self, reference: str, expected_version: int, work: Callable[[Change, SkillVersion], None]
    ) -> SkillVersion:
        """Do `work` as the skill's next version."""

        def change_skill(view: View) -> str:
            skill = _own_skill(view, reference)
            _require_current(skill_versions.present(view, skill))
            with view.workspace.change(f"Edit {skill.id}") as change:
                work(change, _at_version(view, change, skill, expected_version))
                fields = skill_content.numbering(edit.as_it_stands(change, skill), expected_version + 1)
                fields |= view.actor.authorship
                if view.actor.is_agent:
                    fields["approved"] = None
                change.edit(skill.path, fields)
            return skill.path

        return self._written(self._handle.write(change_skill))

    def _written(self, path: str) -> SkillVersion:
        return self._handle.read(lambda view: skill_versions.present(view, view.get(path)))


def _listed(view: View) -> Versions:
    return [skill_versions.present(view, skill) for skill in view.assets(Scope(["skill"], all=True))]


def _skill(view: View, reference: str) -> Asset:
    skill = view.find(reference)
    if skill is None or skill.kind != "skill":
        raise NotFoundError(f"no skill has the id {reference!r}")
    return skill


def _own_skill(view: View, reference: str) -> Asset:
    skill = _skill(view, reference)
    if not edit.is_own(view.actor, skill):
        raise DeniedError(f"{skill.id} belongs to a team, or to another user or agent")
    edit.require_unprotected(view.actor, skill)
    return skill


def _own_folder(skill: Asset) -> str:
    if not folder_of(skill):
        raise UsageError(f"{skill.path} is a single file, and has no folder for resources")
    return folder_of(skill)


def _version(view: View, reference: str, number: int | None) -> SkillVersion:
    skill = _skill(view, reference)
    if number is None:
        return _require_current(skill_versions.present(view, skill))
    for version in skill_versions.every(view, skill):
        if version.number == number:
            return version
    raise NotFoundError(f"{skill.id} has no version {number}")


def _require_current(skill: SkillVersion) -> SkillVersion:
    if skill.is_archived:
        raise NotFoundError(f"{skill.asset.id} is archived")
    return skill


def _at_version(view: View, change: Change, skill: Asset, expected: int | None) -> SkillVersion:
    change.source(skill.path)  # This gives a person's hand edit its own version, which the caller has not seen.
    now = skill_versions.present(view, edit.as_it_stands(change, skill))
    if expected is not None and expected != now.number:
        raise StaleVersionError(skill.id, expected, now.number)
    return now


def _free_folder(view: View, name: str, skill_id: str) -> str:
    """Another agent's skill may have the name, or an archived one. Refusing it would give the first away."""
    path = layout.path_for("skill", name)
    folder = (view.workspace.root / path).parent
    is_taken = folder.is_symlink() or folder.is_file() or bool(skill_files.names_in(folder))
    if not is_taken and layout.is_memory(path) and skill_files.is_part_of_skill(name):
        return name
    suffix = skill_id.removeprefix("skill")
    return slug(name, LONGEST_NAME - len(suffix)) + suffix


def _checked_content(content: str, name: str) -> str:
    _check_length(len(content))
    content = redact(without_recalled(unix_lines(content).replace("\0", ""))).removeprefix("\ufeff")
    fields = skill_content.fields_in(content, MAIN)
    if len(fields["description"]) > LONGEST_DESCRIPTION:
        raise BrokenFileError(MAIN, 1, f"the description is longer than {LONGEST_DESCRIPTION:,} characters")
    if fields["name"] != name:
        raise UsageError(f"the frontmatter's name is {fields['name']!r}, and the skill's is {name!r}")
    return content


def _check_length(characters: int) -> None:
    if characters > LONGEST_CONTENT:
        raise skill_files.TooLargeError(f"{MAIN} is longer than {LONGEST_CONTENT:,} characters: move some to a file")


def _mime_types(known: Mapping[str, object], files: Sequence[SkillFile]) -> str | None:
    given = {**known, **{file.path: file.mime_type for file in files}}
    return _as_json({path: mime_type for path, mime_type in given.items() if mime_type})


def _as_json(values: Mapping[str, object]) -> str | None:
    """One string, as Agent Skills wants under `metadata`. It is redacted whole: a key can mark a secret."""
    if not values:
        return None
    text = redact(json.dumps(values, ensure_ascii=False))
    try:
        json.loads(text)
    except ValueError:
        raise UsageError("the metadata holds a secret or private text that cannot be taken out") from None
    return text
