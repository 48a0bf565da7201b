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
    other_projects_teams: frozenset[str] = frozenset()  # those that live in the repository of another project

    @property
    def named_agent(self) -> str:
        """What goes into the `agent` field of what this viewer captures."""
        return "" if self.agent == DEFAULT_AGENT else self.agent


def may_read(viewer: Viewer, audience: Audience, equipped: bool = False) -> bool:
    """The visibility table decides what the user may read, and an agent narrows that to its own and its equipment."""
    if not grant(viewer, audience):
        return False
    if not viewer.agent or equipped:
        return True
    if viewer.agent == DEFAULT_AGENT:
        return bool(audience.team) or not audience.agent
    return audience.agent == viewer.agent and audience.owner == viewer.user


def grant(viewer: Viewer, audience: Audience) -> str:
    """Why the visibility table lets this viewer in, or "" if it does not."""
    if audience.team in viewer.other_projects_teams:
        return ""
    if audience.owner == viewer.user:
        return "" if audience.sealed and viewer.agent else "owner"  # a person must see a broken file to mend it
    role = viewer.roles.get(audience.team)
    if role is None or audience.sealed:
        return ""
    agent_subjects = [f"agent:{viewer.agent}"] if viewer.agent else []
    match audience.visibility:
        case "team":
            return f"member of {audience.team}"
        case "restricted":
            subjects = [f"user:{viewer.user}", f"role:{role}", *agent_subjects]
        case "agent":
            subjects = agent_subjects
        case _:
            subjects = []
    return next((f"acl names {subject}" for subject in subjects if subject in audience.acl), "")


def parse_subject(entry: object) -> str | None:
    """An ACL entry in its plain form, `user:ravi`. YAML reads `user: ravi` as a mapping, which means the same."""
    if isinstance(entry, dict) and len(entry) == 1:
        [(key, value)] = entry.items()
        entry = f"{key}:{value}" if isinstance(value, str | int) else None
    if not isinstance(entry, str):
        return None
    kind, _, name = entry.lower().partition(":")
    if kind.strip() not in ACL_KINDS or len(name.split()) != 1:
        return None
    return f"{kind.strip()}:{name.strip()}"
