"""A markdown file read as an asset: its frontmatter, with defaults filled in from its path."""

import re
import secrets
from dataclasses import dataclass, field
from typing import Any

from agentmem_cli.workspace import frontmatter, layout
from agentmem_cli.workspace.access import VISIBILITIES, Audience, parse_subject
from agentmem_cli.workspace.dates import find_date
from agentmem_cli.workspace.text import digest, line_at, one_line, slug
from agentmem_cli.workspace.yamltext import as_list, lower_keys, whole_number

ATOM_TYPES = ("fact", "decision", "constraint", "preference", "lesson", "howto")
RETIRED = ("superseded", "deprecated", "archived")
NOT_CURRENT = ("draft", *RETIRED)  # any other status, known or not, is current
NOT_RECALLED = (*NOT_CURRENT, "expired")  # with the status that a view gives past `expires`

_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_HEADING = re.compile(r"^#{1,6}[ \t]++(.++)", re.M)
_FENCED = re.compile(r"^ {0,3}(`{3,}+|~{3,}+).*?(?:^ {0,3}\1|\Z)", re.M | re.S)
_HASHTAG = re.compile(r"#(?<!\S#)([a-z][a-z0-9-]*+)")
_TAGS_LINE = re.compile(r"\*\*Tags:\*\*(.*+)")  # here a tag may be any word
_TAG_REFERENCE = re.compile(r"^#{1,6} [^\w\n]{0,5}Tag Reference.*?(?=^#{1,2} |\Z)", re.M | re.S)
_LIKE_VISIBILITY = re.compile("vis[a-z]{2,8}ty")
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
        described = _scalar(self.fields.get("description")) or _scalar(self.fields.get("summary"))
        return one_line(self.text[:1000] if self.kind == "atom" else described or self.title or self.text[:1000], 200)

    def list_field(self, name: str) -> list[str]:
        return as_list(self.fields.get(name)) or []

    def to_json(self) -> dict[str, Any]:
        always = ("id", "kind", "owner", "version", "status", "visibility", "acl", "tags", "sources", "supersedes")
        or_null = ("type", "title", "agent", "project", "task", "date", "evidence", "team")
        known = {name: getattr(self, name) for name in always} | {name: getattr(self, name) or None for name in or_null}
        return known | self.fields | known | {"path": self.path, "text": self.text.strip("\n")}


def parse(path: str, text: str, workspace_owner: str) -> Asset:
    reading = frontmatter.read(text, path)
    written = lower_keys(reading.fields)
    fields = lower_keys(written.get("metadata")) | written
    team, kind = layout.team_of(path)[0], layout.kind_of(path)
    if kind == "note" and _scalar(fields.get("kind")).lower() in set(layout.KINDS) - {"session", "loadout"}:
        kind = fields["kind"].strip().lower()
    if team and kind in ("session", "daily", "snapshot", "profile"):  # these would pass for the reader's own
        kind = "note"
    body = reading.body
    prose = "" if kind in ("session", "atom") else _FENCED.sub("", body) if "```" in body or "~~~" in body else body
    heading = _HEADING.search(body[:2000] if kind == "session" else prose)
    title = _scalar(fields.get("title")) or (heading[1].strip() if heading else "")
    acl = _acl(fields.get("acl"))
    visibility = _scalar(fields.get("visibility")).lower() or (
        "private" if not team else "restricted" if acl else "team"
    )
    fault = _access_fault(fields, visibility, acl) or _date_fault(fields)
    problem = str(reading.problem or (f"{path}:{_line_of(text, fault[0])}: {fault[1]}" if fault else ""))
    sealed = reading.access_unclear or bool(team and reading.problem) or bool(_access_fault(fields, visibility, acl))
    agent = _scalar(fields.get("agent")) or (_stem(path) if kind == "profile" and "profiles/" in path else "")
    owner = _scalar(fields.get("owner")).lower()  # in a person's own note, "Platform team" names no user
    deprecated = kind == "procedure" and _KIT_DEPRECATED.search(prose)
    return Asset(
        path=path,
        id=_scalar(fields.get("id")) or _stem(path),
        kind=kind,
        owner=owner if team or (owner and " " not in owner) else workspace_owner,
        text=body,
        team=team,
        type=_scalar(fields.get("type")).lower() or ("fact" if kind == "atom" else ""),
        title=title,
        agent=agent.rpartition("/")[2].lower(),
        project=_scalar(fields.get("project")),
        task=_scalar(fields.get("task")),
        version=whole_number(version := _scalar(fields.get("version")) or "1") or version,
        status=_scalar(fields.get("status")).lower() or ("deprecated" if deprecated else "active"),
        visibility="private" if sealed else visibility,
        acl=acl or [],
        date=find_date(_scalar(fields.get("date"))) or _implied_date(path, fields, title),
        expires=find_date(_scalar(fields.get("expires"))),
        pinned=_scalar(fields.get("pinned")).lower() in ("true", "yes", "y", "on", "1"),
        tags=_tags(fields.get("tags"), prose),
        sources=as_list(fields.get("sources")) or [],
        evidence=_scalar(fields.get("evidence")),
        supersedes=as_list(fields.get("supersedes")) or [],
        fields=fields,
        line=reading.body_line,
        problem=problem,
        sealed=sealed,
    )


def new_id(kind: str, *seed: str) -> str:
    """An id that needs no coordination: random, or the same in every clone for the same seed."""
    number = int(digest(*seed), 16) if seed else secrets.randbits(64)
    return f"{kind}-" + "".join(_ID_ALPHABET[number >> shift & 31] for shift in range(0, 40, 5))


def atom_path(atom_id: str, text: str) -> str:
    name = "-".join(filter(None, (slug(text), atom_id.removeprefix("atom-"))))
    return f"{layout.FOLDERS['atom']}/{name}.md"


def without_tag_reference(text: str) -> str:
    """The kit's templates end in a list of every tag, which would make each file match them all."""
    return _TAG_REFERENCE.sub(lambda section: "\n" * section[0].count("\n"), text) if "Tag Ref" in text else text


def _stem(path: str) -> str:
    return path.removesuffix("/SKILL.md") if path.endswith("/SKILL.md") else path.rpartition(".")[0]


def _scalar(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""


def _acl(value: object) -> list[str] | None:
    entries = value if isinstance(value, list) else [value] if isinstance(value, dict) else as_list(value) or []
    subjects = [subject for entry in entries if (subject := parse_subject(entry))]
    return subjects if len(subjects) == len(entries) else None


def _access_fault(fields: dict[str, Any], visibility: str, acl: list[str] | None) -> tuple[str, str] | None:
    if visibility not in VISIBILITIES or ("visibility" in fields and not _scalar(fields["visibility"])):
        return "visibility", f"visibility must be one of {', '.join(VISIBILITIES)}"
    if "visibility" not in fields and (typo := next(filter(_LIKE_VISIBILITY.fullmatch, fields), None)):
        return typo, f"`{typo}` is not a field: write `visibility`"
    if set(_nested_visibilities(fields.get("metadata"))) - {visibility}:
        return "visibility", "visibility is given twice, or too deep under `metadata`"
    if acl is None:
        return "acl", "acl must list entries such as user:NAME, role:NAME or agent:NAME"
    for name in ("owner", "agent"):
        if isinstance(fields.get(name), list | dict):
            return name, f"{name} must be one name"
    return None


def _nested_visibilities(value: object) -> list[str]:
    fields = lower_keys(value)
    own = [_scalar(fields["visibility"]).lower()] if "visibility" in fields else []
    return own + [found for inner in fields.values() for found in _nested_visibilities(inner)]


def _date_fault(fields: dict[str, Any]) -> tuple[str, str] | None:
    for name in ("date", "expires"):
        value = _scalar(fields.get(name))
        if re.search(r"\d" if name == "date" else r"^(?!(?i:never)$).", value) and not find_date(value):
            return name, f"{name} is unclear: write it as YYYY-MM-DD"
    return None


def _line_of(text: str, name: str) -> int:
    found = re.search(rf"(?im)^[ \t]*+{name}\b", text)
    return line_at(text, found.start()) if found else 1


def _implied_date(path: str, fields: dict[str, Any], title: str) -> str:
    spellings = (layout.team_of(path)[1], _scalar(fields.get("updated")), _scalar(fields.get("created")), title)
    return next(filter(None, map(find_date, spellings)), "")


def _tags(listed: object, prose: str) -> list[str]:
    tags = [tag.lstrip("#").lower() for tag in as_list(listed) or []]
    tags += [tag.lower() for line in _TAGS_LINE.findall(prose) for tag in re.findall(r"#([^\s,]++)", line)]
    return list(dict.fromkeys(tags + _HASHTAG.findall(without_tag_reference(prose))))
