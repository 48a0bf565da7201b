"""A markdown file read as an asset: its frontmatter, with defaults filled in from its path."""

import re
import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentmem_cli.workspace import frontmatter, kinds, layout, markdown
from agentmem_cli.workspace.access import VISIBILITIES, Audience, parse_subject
from agentmem_cli.workspace.dates import find_date
from agentmem_cli.workspace.kinds import Trait
from agentmem_cli.workspace.text import Encoding, digest, line_at, one_line, slug
from agentmem_cli.workspace.yamltext import as_list, lower_keys, whole_number

ATOM_TYPES = ("fact", "decision", "constraint", "preference", "lesson", "howto")
RETIRED = ("superseded", "deprecated", "archived")
NOT_CURRENT = ("draft", *RETIRED)  # any other status, known or not, is current
STATUSES = ("active", *NOT_CURRENT)
NOT_RECALLED = (*NOT_CURRENT, "expired")  # with the status that a view gives past `expires`

_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_HASHTAG = re.compile(r"#(?<!\S#)([a-z][a-z0-9-]*+)")
_TAGS_LINE = re.compile(r"\*\*Tags:\*\*(.*+)")  # here a tag may be any word
_TAG_REFERENCE = re.compile(r"^#{1,6} [^\w\n]{0,5}Tag Reference.*?(?=^#{1,2} |\Z)", re.M | re.S)
_YES = ("true", "yes", "y", "on", "1")
_LIKE_VISIBILITY = re.compile("vis[a-z]{2,8}ty")
_REPOSITORY = re.compile(r"(?:[\w-]++(?:\.[\w-]++)++|\w:|)/[^\[\]]++")  # `host.name/path`, or a folder's full path
_KIT_DEPRECATED = re.compile(r"^[*_]{1,2}Status:?[*_: ]{1,5}DEPRECATED[*_ ]*+$", re.M)


@dataclass(frozen=True, slots=True)
class Asset:
    path: str  # relative to the workspace, with forward slashes
    id: str
    kind: str
    owner: str
    text: str = ""  # the body
    team: str = ""
    type: str = ""
    title: str = ""
    agent: str = ""
    project: str = ""
    task: str = ""
    version: int | str = 1
    status: str = "active"
    visibility: str = "private"
    acl: list[str] = field(default_factory=list)
    date: str = ""
    expires: str = ""
    pinned: bool = False
    tags: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    evidence: str = ""
    supersedes: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)  # the frontmatter as written, with keys in lower case
    line: int = 1  # where the body starts
    problem: str = ""  # `path:line: reason`, if the file is broken
    sealed: bool = False

    @property
    def audience(self) -> Audience:
        return Audience(self.team, self.owner, self.visibility, tuple(self.acl), self.agent, self.sealed)

    @property
    def name(self) -> str:
        """The file's stem, or a skill's folder."""
        return _stem(self.path).rpartition("/")[2]

    @property
    def summary(self) -> str:
        """One line for a list."""
        if self.kind == "atom":
            return one_line(self.text[:1000], 200)
        label = _scalar(self.fields.get("description")) or _scalar(self.fields.get("summary")) or self.title
        return one_line(label or markdown.without_comments(self.text[:2000]), 200)

    def list_field(self, name: str) -> list[str]:
        return as_list(self.fields.get(name)) or []

    def to_json(self) -> dict[str, Any]:
        always = ("id", "kind", "owner", "version", "status", "visibility", "acl", "tags", "sources", "supersedes")
        or_null = ("type", "title", "agent", "project", "task", "date", "evidence", "team")
        known = {name: getattr(self, name) for name in always} | {name: getattr(self, name) or None for name in or_null}
        # `known` comes first for the order of the keys, and again so that its values win.
        return known | self.fields | known | {"path": self.path, "text": self.text.strip("\n")}


def encoding_of(path: str, data: bytes) -> Encoding:
    """The files that only agentmem writes are UTF-8. Hooks read them at every turn, and skip the detection."""
    return Encoding() if layout.is_generated(path) else Encoding.of(data)


def decode(path: str, data: bytes) -> str:
    """A workspace file's text, for reading."""
    return encoding_of(path, data).read(data).removeprefix("\ufeff")  # an editor may add the mark to a session


def parse(path: str, text: str, workspace_owner: str) -> Asset:
    reading = frontmatter.read(text, path)
    written = lower_keys(reading.fields)
    fields = lower_keys(written.get("metadata")) | written

    def value(name: str) -> str:
        return _scalar(fields.get(name))

    team = layout.team_of(path)[0]
    kind = _kind(path, value("kind").lower())
    # Where tags and marks are looked for. In a conversation or a fact, `#word` is part of what was said.
    prose = "" if kind in ("session", "atom") else markdown.without_fences(reading.body)
    title = value("title") or first_heading(reading.body[:2000] if kind == "session" else prose)

    is_plain_note = not team and _is_plain_note(path, kind, fields)
    fields_in_force = _without_own_properties(fields) if is_plain_note else fields

    acl = _acl(fields.get("acl"))
    visibility = value("visibility").lower() or _default_visibility(team, acl)
    access_fault = _access_fault(fields_in_force, visibility, acl)
    sealed = bool(reading.access_unclear or access_fault or (team and reading.problem))

    owner = _scalar(fields_in_force.get("owner")).lower()
    if not team and (not owner or " " in owner):  # in a person's own note, "Platform team" names no user
        owner = workspace_owner
    agent = value("agent")
    if not agent and kind == "profile" and "profiles/" in path:
        agent = _stem(path)
    version = value("version") or "1"
    is_deprecated = kind == "procedure" and _KIT_DEPRECATED.search(prose)
    fault = access_fault or _date_fault(fields) or _trigger_fault(kind, fields)

    return Asset(
        path=path,
        id=value("id") or _stem(path),
        kind=kind,
        owner=owner,
        text=reading.body,
        team=team,
        type=value("type").lower() or ("fact" if kind == "atom" else ""),
        title=title,
        agent=agent.rpartition("/")[2].lower(),
        project=_scalar(fields_in_force.get("project")),
        task=value("task"),
        version=whole_number(version) or version,
        status=value("status").lower() or ("deprecated" if is_deprecated else "active"),
        visibility="private" if sealed else visibility,
        acl=acl or [],
        date=_first_date(value("date"), layout.team_of(path)[1], value("updated"), value("created"), title),
        expires=find_date(value("expires")),
        pinned=value("pinned").lower() in _YES,
        tags=_tags(fields.get("tags"), prose),
        sources=as_list(fields.get("sources")) or [],
        evidence=value("evidence"),
        supersedes=as_list(fields.get("supersedes")) or [],
        fields=fields,
        line=reading.body_line,
        problem=str(reading.problem or _problem(path, text, fault)),
        sealed=sealed,
    )


def new_id(kind: str, *seed: str) -> str:
    """An id that needs no coordination: random, or the same in every clone for the same seed."""
    number = int(digest(*seed), 16) if seed else secrets.randbits(64)
    return f"{kind}-" + "".join(_ID_ALPHABET[number >> shift & 31] for shift in range(0, 40, 5))


def atom_path(atom_id: str, text: str) -> str:
    name = "-".join(filter(None, (slug(text), atom_id.removeprefix("atom-"))))
    return f"{kinds.FOLDERS['atom']}/{name}.md"


def without_tag_reference(text: str) -> str:
    """The kit's templates end in a list of every tag, which would make each file match them all."""
    if "Tag Reference" not in text:
        return text
    return _TAG_REFERENCE.sub(lambda section: "\n" * section[0].count("\n"), text)


def _stem(path: str) -> str:
    return path.removesuffix("/SKILL.md") if path.endswith("/SKILL.md") else path.rpartition(".")[0]


def _scalar(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""


def _kind(path: str, declared: str) -> str:
    kind = layout.kind_of(path)
    if kind == "note" and declared and declared in kinds.lacking(Trait.BY_PATH):
        kind = declared
    if layout.team_of(path)[0] and kind in kinds.having(Trait.PERSONAL):
        return "note"  # or a team's file would pass for the reader's own
    return kind


def _is_plain_note(path: str, kind: str, fields: dict[str, Any]) -> bool:
    """Whether a person wrote this file with no thought of agentmem, as in a vault that they have adopted."""
    is_ours = "visibility" in fields or "acl" in fields or re.fullmatch(rf"{kind}-\w+", _scalar(fields.get("id")))
    is_named_for_owner = f"~{_scalar(fields.get('owner'))}." in path  # as another user's daily log is
    return kind in ("note", "wiki", "daily") and not is_ours and not is_named_for_owner


def _without_own_properties(fields: dict[str, Any]) -> dict[str, Any]:
    """There, `owner` says who looks after the subject, and `project` names a topic unless it names a repository."""
    is_repository = _REPOSITORY.fullmatch(_scalar(fields.get("project")))
    own = ("owner",) if is_repository else ("owner", "project")
    return {name: value for name, value in fields.items() if name not in own}


def first_heading(text: str) -> str:
    return next((heading.title for heading in markdown.headings(text)), "")


def _first_date(*texts: str) -> str:
    return next(filter(None, map(find_date, texts)), "")


def _default_visibility(team: str, acl: list[str] | None) -> str:
    if not team:
        return "private"
    return "restricted" if acl else "team"


def _acl(value: object) -> list[str] | None:
    """None if any entry cannot be read."""
    if isinstance(value, dict):
        value = [value]
    entries = value if isinstance(value, list) else as_list(value) or []
    subjects = list(filter(None, map(parse_subject, entries)))
    return subjects if len(subjects) == len(entries) else None


class _Fault(NamedTuple):
    field: str
    reason: str


def _access_fault(fields: dict[str, Any], visibility: str, acl: list[str] | None) -> _Fault | None:
    if visibility not in VISIBILITIES or ("visibility" in fields and not _scalar(fields["visibility"])):
        return _Fault("visibility", f"visibility must be one of {', '.join(VISIBILITIES)}")
    typos = list(filter(_LIKE_VISIBILITY.fullmatch, fields))
    if typos and "visibility" not in fields:
        return _Fault(typos[0], f"`{typos[0]}` is not a field: write `visibility`")
    if set(_nested_visibilities(fields.get("metadata"))) - {visibility}:
        return _Fault("visibility", "visibility is given twice, or too deep under `metadata`")
    if acl is None:
        return _Fault("acl", "acl must list entries such as user:NAME, role:NAME or agent:NAME")
    for name in ("owner", "agent"):
        if isinstance(fields.get(name), list | dict):
            return _Fault(name, f"{name} must be one name")
    return None


def _nested_visibilities(value: object) -> list[str]:
    fields = lower_keys(value)
    own = [_scalar(fields["visibility"]).lower()] if "visibility" in fields else []
    return own + [found for inner in fields.values() for found in _nested_visibilities(inner)]


def _date_fault(fields: dict[str, Any]) -> _Fault | None:
    date = _scalar(fields.get("date"))
    if re.search(r"\d", date) and not find_date(date):  # with no digit it is a template's placeholder
        return _Fault("date", "date is unclear: write it as YYYY-MM-DD")
    expires = _scalar(fields.get("expires"))
    if expires.lower() not in ("", "never") and not find_date(expires):
        return _Fault("expires", "expires is unclear: write it as YYYY-MM-DD")
    return None


def _trigger_fault(kind: str, fields: dict[str, Any]) -> _Fault | None:
    """Outside an atom, `when` and `guard` may be a person's own fields, with other meanings."""
    has_patterns = not lower_keys(fields.get("when")).keys().isdisjoint(("commands", "paths"))
    if not has_patterns and not (kind == "atom" and ("when" in fields or "guard" in fields)):
        return None
    from agentmem_cli.triggers.fields import fault_in  # a search that reads no such file is spared the import

    fault = fault_in(fields)
    return _Fault(*fault) if fault else None


def _problem(path: str, text: str, fault: _Fault | None) -> str:
    if "\0" in text[:100]:
        return f"{path}:1: this is not text, or it is UTF-16 with no byte order mark: save it as UTF-8"
    if fault is None:
        return ""
    found = re.search(rf"(?im)^[ \t]*+{fault.field}\b", text)
    return f"{path}:{line_at(text, found.start()) if found else 1}: {fault.reason}"


def _tags(listed: object, prose: str) -> list[str]:
    tags = [tag.lstrip("#").lower() for tag in as_list(listed) or []]
    for line in _TAGS_LINE.findall(prose):
        tags += re.findall(r"#([^\s,]++)", line.lower())
    tags += _HASHTAG.findall(without_tag_reference(prose))
    return list(dict.fromkeys(tags))
