"""The access rule. Every way in asks here, before ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DEFAULT_AGENT = "default"
VISIBILITIES = ("private", "team", "restricted", "agent")
ACL_KINDS = ("user", "role", "agent")


class Audience(NamedTuple):
    """The fields of an asset that decide who reads it."""

    team: str  # whose repository holds it; "" for a personal file
    owner: str
    visibility: str = "private"
    acl: tuple[str, ...] = ()
    agent: str = ""
    sealed: bool = False  # its access fields could not be parsed


@dataclass(frozen=True)
class Viewer:
    user: str
    agent: str = ""  # "" is a person
    roles: Mapping[str, str] = field(default_factory=dict)  # team name to role, for the teams the user is in

    @property
    def named_agent(self) -> str:
        """What goes into the `agent` field of what this viewer captures."""
        return "" if self.agent == DEFAULT_AGENT else self.agent


def may_read(viewer: Viewer, audience: Audience, equipped: bool = False) -> bool:
    if not grant(viewer, audience):
        return False
    if not viewer.agent or equipped:
        return True
    if viewer.agent == DEFAULT_AGENT:
        return bool(audience.team) or not audience.agent
    return audience.agent == viewer.agent and audience.owner == viewer.user


def grant(viewer: Viewer, audience: Audience) -> str:
    """Why the visibility table lets this viewer in, or "" if it does not."""
    if audience.owner == viewer.user:
        return "" if audience.sealed and viewer.agent else "owner"
    role = viewer.roles.get(audience.team)
    if role is None or audience.sealed:
        return ""
    through = [f"agent:{viewer.agent}"] if viewer.agent else []
    match audience.visibility:
        case "team":
            return f"member of {audience.team}"
        case "restricted":
            subjects = [f"user:{viewer.user}", f"role:{role}", *through]
        case "agent":
            subjects = through
        case _:
            subjects = []
    return next((f"acl names {subject}" for subject in subjects if subject in audience.acl), "")


def parse_subject(entry: object) -> str | None:
    """An ACL entry in its plain form, `user:ravi`. YAML reads `user: ravi` as a mapping, which means the same."""
    if isinstance(entry, dict) and len(entry) == 1:
        [(key, value)] = entry.items()
        entry = f"{key}:{value}" if isinstance(value, str | int) else None
    kind, _, name = (part.strip().lower() for part in entry.partition(":")) if isinstance(entry, str) else ("", "", "")
    return f"{kind}:{name}" if kind in ACL_KINDS and name and len(name.split()) == 1 else None
