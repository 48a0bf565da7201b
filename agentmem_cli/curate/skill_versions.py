"""A skill as it is and as it was. The present version is the folder, and the earlier ones are in git."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from agentmem_cli.curate import skill_content, skill_files
from agentmem_cli.curate.history import repository_of
from agentmem_cli.curate.skill_files import MAIN, SkillFile
from agentmem_cli.index.view import View
from agentmem_cli.workspace import assets, ledger, merged, scan
from agentmem_cli.workspace.access import may_read
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset
from agentmem_cli.workspace.standing import WRITTEN_BY
from agentmem_cli.workspace.text import decode_text

_MODES = {"100644": False, "100755": True}  # git's modes for a regular file, and whether each is executable


@dataclass(frozen=True, slots=True)
class SkillVersion:
    asset: Asset
    written: datetime
    commit: str = ""  # "" for the present version

    @property
    def number(self) -> int:
        return self.asset.version if isinstance(self.asset.version, int) else 1

    @property
    def name(self) -> str:
        fields = self.asset.fields
        return str(fields.get(skill_content.CALLED) or fields.get("name") or self.asset.name)

    @property
    def description(self) -> str:
        return str(self.asset.fields.get("description") or self.asset.summary)

    @property
    def is_archived(self) -> bool:
        return self.asset.status in NOT_RECALLED

    @property
    def metadata(self) -> dict[str, Any]:
        return json_field(self.asset, skill_content.METADATA)


def json_field(skill: Asset, name: str) -> dict[str, Any]:
    """Empty if a hand edit has spoilt it."""
    with suppress(ValueError):
        if isinstance(value := json.loads(str(skill.fields.get(name))), dict):
            return value
    return {}


def folder_of(skill: Asset) -> str:
    """With a slash at the end; "" for a note elsewhere that only says `kind: skill`."""
    return skill.path.removesuffix(MAIN) if skill.path.endswith(f"/{MAIN}") else ""


def present(view: View, skill: Asset) -> SkillVersion:
    written = datetime.now(UTC)
    with suppress(FileNotFoundError):  # deleted since it was read
        written = datetime.fromtimestamp((view.workspace.root / skill.path).stat().st_mtime, UTC)
    return SkillVersion(skill, written)


def every(view: View, skill: Asset) -> Iterator[SkillVersion]:
    """Newest first. A version that the viewer could not have read then is left out."""
    newer = present(view, skill)
    yield newer
    repository = repository_of(view, skill)
    if repository is None:
        return
    git, path, revisions = repository
    for commit in git.log(*revisions, paths=[path.removesuffix(f"/{MAIN}")]):
        data = git.file_at(commit.id, path)
        if data is None:  # what lies further back is a skill that was forgotten, and had the same folder
            return
        asset = assets.parse(skill.path, decode_text(data), view.workspace.owner)
        version = SkillVersion(asset, datetime.fromisoformat(commit.committed), commit.id)
        if version.number < newer.number and may_read(view.viewer, asset.audience, equipped=True):
            newer = version
            yield version


def content(view: View, version: SkillVersion) -> str:
    skill = version.asset
    repository = repository_of(view, skill) if version.commit else None
    if repository:
        data = repository.git.file_at(version.commit, repository.path) or b""
    else:
        data = merged.read(view.workspace.root, skill.path)
    return skill_content.content_of(_without_forgotten(view, skill, decode_text(data)), skill.path)


def resources(view: View, version: SkillVersion, only: str = "") -> list[SkillFile]:
    """The files beside SKILL.md, or with `only` the one of that name."""
    skill = version.asset
    if not folder_of(skill):
        return []
    stored = _committed(view, version, only) if version.commit else _on_disk(view, skill, only)
    mime_types = json_field(skill, skill_content.MIME_TYPES)
    files = []
    for file in stored:
        shown = _as_shown(view, skill, file) if scan.is_markdown(file.path) else file
        if shown:
            files.append(replace(shown, mime_type=str(mime_types.get(file.path, ""))))
    return files


def _on_disk(view: View, skill: Asset, only: str) -> Iterator[SkillFile]:
    root, folder = view.workspace.root, folder_of(skill)
    for name in skill_files.names_in(root / folder):
        if _is_wanted(name, only) and merged.holds(root, folder + name):
            yield SkillFile(name, merged.read(root, folder + name), skill_files.is_executable(root / folder / name))


def _committed(view: View, version: SkillVersion, only: str) -> Iterator[SkillFile]:
    repository = repository_of(view, version.asset)
    if repository is None:
        return
    folder = repository.path.removesuffix(MAIN)
    entries = {path.removeprefix(folder): entry for path, entry in repository.git.tree(version.commit, folder).items()}
    wanted = {name: entry for name, entry in entries.items() if _is_wanted(name, only) and entry.mode in _MODES}
    blobs = repository.git.blobs(entry.blob for entry in wanted.values())
    for name, entry in sorted(wanted.items()):
        yield SkillFile(name, blobs[entry.blob], _MODES[entry.mode])


def _is_wanted(name: str, only: str) -> bool:
    return name != MAIN and only in ("", name) and skill_files.is_part_of_skill(name)


def _as_shown(view: View, skill: Asset, file: SkillFile) -> SkillFile | None:
    """A markdown page is memory too: its own frontmatter may deny it, and a forgotten sentence is hidden in it."""
    text = decode_text(file.data)
    page = assets.parse(folder_of(skill) + file.path, text, view.workspace.owner)
    has_own_access = page.fields and (skill.team or WRITTEN_BY not in skill.fields)
    if has_own_access and not may_read(view.viewer, page.audience, equipped=page.agent in ("", skill.agent)):
        return None
    shown = _without_forgotten(view, skill, text)
    return file if shown == text else replace(file, data=shown.encode())


def _without_forgotten(view: View, skill: Asset, text: str) -> str:
    return text if skill.team else ledger.masked(text, ledger.forgotten(view.workspace.root))
