"""The /skill routes that read."""

import base64
import hashlib
import io
import mimetypes
import stat
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from html import escape
from typing import Annotated, Literal

from pydantic import Field

from agentmem_cli.curate.skill_files import MAIN, SkillFile
from agentmem_cli.curate.skill_versions import SkillVersion
from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.api.bodies import Body, IdentityBody, Name
from agentmem_cli.hub.api.callers import Caller
from agentmem_cli.hub.api.envelope import Data, milliseconds
from agentmem_cli.hub.tenants import safe_name
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.standing import standing_of
from agentmem_cli.workspace.text import one_line

LISTED_BY_SEARCH = 20
SNIPPET_CHARACTERS = 300

_OPENING, _CLOSING = "<available_skills>\n", "</available_skills>"

Number = Annotated[int, Field(ge=1, strict=True)]
SkillName = Annotated[str, Field(min_length=1, max_length=64)]
FilePath = Annotated[str, Field(min_length=1, max_length=512)]
Encoding = Literal["utf-8", "base64"]


class SkillBody(IdentityBody):
    skill_id: Annotated[Name, Field(min_length=1)]


class DetailsBody(IdentityBody):
    version: Number | None = None
    include_content: bool = True
    include_manifest: bool = True


class GetBody(SkillBody, DetailsBody):
    pass


class NameBody(DetailsBody):
    skill_name: SkillName


class FileBody(SkillBody):
    path: FilePath
    version: Number | None = None
    encoding: Encoding = "utf-8"


class ExportBody(SkillBody):
    version: Number | None = None
    format: Literal["zip"] = "zip"


class Pagination(Body):
    limit: Annotated[Number, Field(le=1000)] = 50
    offset: Annotated[int, Field(ge=0, strict=True)] = 0

    @property
    def page(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class Filters(Body):
    owner_agent_id: Name = ""
    name_prefix: Name = ""
    status: tuple[Literal["active", "archived"], ...] = ()


class ListBody(IdentityBody):
    filters: Filters = Filters()
    pagination: Pagination = Pagination()


class VersionsBody(SkillBody):
    pagination: Pagination = Pagination()


class SearchBody(IdentityBody):
    query: Annotated[str, Field(min_length=1, max_length=2048)]
    top_k: Annotated[Number, Field(le=50)] = 10
    mode: Literal["bm25", "embedding", "hybrid"] = "hybrid"  # unused: the workspace has one way of ranking
    scope: Literal["team"] | None = None


class ListingBody(IdentityBody):
    query: Annotated[str, Field(max_length=2048)] = ""
    char_budget: Annotated[int, Field(ge=0, le=64_000, strict=True)] = 8000


def get(caller: Caller, body: GetBody) -> Data:
    return _details(caller, body.skill_id, body)


def get_by_name(caller: Caller, body: NameBody) -> Data:
    return _details(caller, caller.memory().layers.skills.named(body.skill_name).asset.path, body)


def list_skills(caller: Caller, body: ListBody) -> Data:
    filters = body.filters
    found = [skill for skill in caller.memory().layers.skills.list() if skill.name.startswith(filters.name_prefix)]
    found = [skill for skill in found if _status(skill) in (filters.status or ["active"])]
    if filters.owner_agent_id:
        found = [skill for skill in found if _agent(skill) == safe_name(filters.owner_agent_id)]
    return {"items": [summary(caller, skill) for skill in found[body.pagination.page]], "total": len(found)}


def search(caller: Caller, body: SearchBody) -> Data:
    memory = caller.memory()
    if body.scope == "team":
        memory = memory.as_(agent="")
    items = [
        summary(caller, skill) | {"score": hit.score, "snippet": one_line(hit.text, SNIPPET_CHARACTERS)}
        for skill, hit in memory.layers.skills.search(body.query, body.top_k)
    ]
    return {"items": items}


def versions(caller: Caller, body: VersionsBody) -> Data:
    found = caller.memory().layers.skills.versions(body.skill_id)
    items = [summary(caller, version) | {"is_expired": False} for version in found[body.pagination.page]]
    return {"items": items, "total": len(found)}


def read_file(caller: Caller, body: FileBody) -> Data:
    skills = caller.memory().layers.skills
    skill, _ = skills.get(body.skill_id, body.version)
    found = skills.files(body.skill_id, skill.number, only=body.path)
    if not found:
        raise NotFoundError(f"the skill has no resource {body.path!r}")
    described = _described(found[0]) | {"version": skill.number}
    if body.encoding == "utf-8":
        with suppress(UnicodeDecodeError):  # other bytes are sent whole, in base64
            return described | {"content": found[0].data.decode(), "encoding": "utf-8"}
    return described | {"content": base64.b64encode(found[0].data).decode(), "encoding": "base64"}


def export(caller: Caller, body: ExportBody) -> Data:
    skills = caller.memory().layers.skills
    skill, content = skills.get(body.skill_id, body.version)
    files = [SkillFile(MAIN, content.encode()), *skills.files(body.skill_id, skill.number)]
    folder = safe_name(skill.name)
    return {
        "zip_base64": base64.b64encode(_zipped(folder, files)).decode(),
        "filename": f"{folder}.zip",
        "name": skill.name,
        "version": skill.number,
        "file_count": len(files),
        "total_bytes": sum(len(file.data) for file in files),
        "warnings": [],
    }


def listing(caller: Caller, body: ListingBody) -> Data:
    """A block for a prompt, of as many whole lines as fit."""
    skills, query = caller.memory().layers.skills, body.query.strip()
    if query:
        found = [skill for skill, _ in skills.search(query, LISTED_BY_SEARCH)]
    else:
        found = [skill for skill in skills.list() if not skill.is_archived]
    lines = list(map(_line, found))
    shown = _fitting(lines, body.char_budget - len(_OPENING + _CLOSING))
    block = _OPENING + "".join(lines[:shown]) + _ending(len(lines), shown) + _CLOSING
    return {
        "mode": "search" if query else "full",
        "listing": block if len(block) <= body.char_budget else "",
        "hits": [{"skill_id": skill.asset.id, "version": skill.number, "name": skill.name} for skill in found[:shown]],
    }


def summary(caller: Caller, skill: SkillVersion) -> Data:
    asset, created = skill.asset, skill.written
    if asset.date:
        created = min(created, datetime.fromisoformat(asset.date).replace(tzinfo=UTC))
    described = {
        "skill_id": asset.id,
        "name": skill.name,
        "description": skill.description,
        "version": skill.number,
        "is_head": not skill.commit,
        "status": _status(skill),
        "standing": standing_of(asset),
        "owner_user_id": _as_sent(asset.owner, caller.user),
        "owner_agent_id": _as_sent(_agent(skill), caller.agent),
        "team_id": caller.team,
        "task_id": asset.task,
        "created_at_ms": milliseconds(created),
        "updated_at_ms": milliseconds(skill.written),
    }
    return described | ({"metadata": skill.metadata} if skill.metadata else {})


def _details(caller: Caller, reference: str, body: DetailsBody) -> Data:
    skills = caller.memory().layers.skills
    skill, content = skills.get(reference, body.version)
    details = summary(caller, skill) | {"content_hash": hashlib.sha256(content.encode()).hexdigest()}
    if body.include_content:
        details["content"] = content
    if body.include_manifest:
        details["manifest"] = list(map(_described, skills.files(reference, skill.number)))
    return details


def _status(skill: SkillVersion) -> str:
    return "archived" if skill.is_archived else "active"


def _agent(skill: SkillVersion) -> str:
    return skill.asset.agent or DEFAULT_AGENT


def _as_sent(stored: str, sent: str) -> str:
    """An id such as `Ravi` is stored with a hash after it. The caller gets its own spelling back."""
    return sent if safe_name(sent) == stored else stored


def _described(file: SkillFile) -> Data:
    mime_type = file.mime_type or mimetypes.guess_type(file.path)[0] or "application/octet-stream"
    described = {"path": file.path, "size_bytes": len(file.data), "mime_type": mime_type}
    return described | {"is_executable": file.is_executable}


def _zipped(folder: str, files: Sequence[SkillFile]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in files:
            entry = zipfile.ZipInfo(f"{folder}/{file.path}")
            entry.external_attr = (stat.S_IFREG | (0o755 if file.is_executable else 0o644)) << 16
            zipped.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _line(skill: SkillVersion) -> str:
    """Angle brackets are escaped, so that a description cannot close the block."""
    line = f"- id={skill.asset.id}, name={skill.name}, standing={standing_of(skill.asset)}, desc={skill.description}"
    return escape(one_line(line), quote=False) + "\n"


def _fitting(lines: list[str], room: int) -> int:
    count = 0
    for line in lines:
        room -= len(line)
        if room < len(_ending(len(lines), count + 1)):
            break
        count += 1
    return count


def _ending(total: int, shown: int) -> str:
    if not total:
        return "(none)\n"
    return f"({total - shown} more)\n" if shown < total else ""
