"""The /skill routes that write. Each makes a new version."""

import base64
import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from agentmem_cli.curate.skill_files import SkillFile
from agentmem_cli.curate.skill_versions import SkillVersion
from agentmem_cli.errors import UsageError
from agentmem_cli.hub.api.bodies import Body, IdentityBody
from agentmem_cli.hub.api.callers import Caller
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.hub.api.skill_reading import Encoding, FilePath, Number, SkillBody, SkillName, summary
from agentmem_cli.workspace.redaction import collecting

MOST_FILES = 100  # in one request
METADATA_CHARACTERS = 16_000


def _short(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(metadata, ensure_ascii=False)) > METADATA_CHARACTERS:
        raise ValueError(f"must be at most {METADATA_CHARACTERS:,} characters as JSON")
    return metadata


Content = Annotated[str, Field(min_length=1)]


class Resource(Body):
    path: FilePath
    content: str
    encoding: Encoding = "utf-8"
    mime_type: Annotated[str, Field(max_length=128)] = ""
    is_executable: bool = False


class CreateBody(IdentityBody):
    name: SkillName
    content: Content
    resources: Annotated[tuple[Resource, ...], Field(max_length=MOST_FILES)] = ()
    metadata: Annotated[dict[str, Any], AfterValidator(_short)] = Field(default_factory=dict)


class ChangeBody(SkillBody):
    expected_version: Number


class UpdateBody(ChangeBody):
    content: Content


class PatchBody(ChangeBody):
    old_string: Content
    new_string: str
    replace_all: bool = False


class DeleteBody(SkillBody):
    expected_version: Number | None = None  # later versions of the SDK do not send it


class WriteFilesBody(ChangeBody):
    files: Annotated[list[Resource], Field(min_length=1, max_length=MOST_FILES)]


class RemoveFilesBody(ChangeBody):
    paths: Annotated[list[FilePath], Field(min_length=1, max_length=MOST_FILES)]


def create(caller: Caller, body: CreateBody) -> Data:
    files = list(map(_decoded, body.resources))
    with collecting() as secrets:
        skill = caller.memory(create=True).layers.skills.create(body.name, body.content, files, body.metadata)
    return _saved(caller, skill, secrets)


def update(caller: Caller, body: UpdateBody) -> Data:
    with collecting() as secrets:
        skill = caller.memory().layers.skills.update(body.skill_id, body.expected_version, body.content)
    return _saved(caller, skill, secrets)


def patch(caller: Caller, body: PatchBody) -> Data:
    skills = caller.memory().layers.skills
    with collecting() as secrets:
        skill = skills.patch(body.skill_id, body.expected_version, body.old_string, body.new_string, body.replace_all)
    return _saved(caller, skill, secrets)


def delete(caller: Caller, body: DeleteBody) -> Data:
    skill = caller.memory().layers.skills.archive(body.skill_id, body.expected_version)
    return {"skill_id": skill.asset.id, "archived": True}


def write_files(caller: Caller, body: WriteFilesBody) -> Data:
    files = list(map(_decoded, body.files))
    with collecting() as secrets:
        skill = caller.memory().layers.skills.write_files(body.skill_id, body.expected_version, files)
    return _saved(caller, skill, secrets)


def remove_files(caller: Caller, body: RemoveFilesBody) -> Data:
    return summary(caller, caller.memory().layers.skills.remove_files(body.skill_id, body.expected_version, body.paths))


def _decoded(resource: Resource) -> SkillFile:
    data = resource.content.encode()
    if resource.encoding == "base64":
        try:
            data = base64.b64decode(b"".join(data.split()), validate=True)
        except ValueError:
            raise UsageError(f"{resource.path}: the content is not base64") from None
    return SkillFile(resource.path, data, resource.is_executable, resource.mime_type)


def _saved(caller: Caller, skill: SkillVersion, secrets: Mapping[str, str]) -> Data:
    """`secrets` are the values that were taken out, with their kinds."""
    return summary(caller, skill) | {"redacted": sorted(set(secrets.values()))}
