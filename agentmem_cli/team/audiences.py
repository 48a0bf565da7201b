"""Who can read an asset, worked out with `access.grant`."""

from dataclasses import dataclass

from agentmem_cli.index.view import View
from agentmem_cli.workspace.access import Viewer, grant
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.roster import ROLES, Roster


@dataclass(frozen=True, slots=True)
class Reader:
    user: str
    agent: str  # "" unless they read it only through this agent
    reason: str

    def __str__(self) -> str:
        return f"{self.user} through {self.agent}" if self.agent else self.user


def viewer_in(team: str, roster: Roster, user: str, agent: str = "") -> Viewer:
    role = roster.role_of(user)
    return Viewer(user, agent, {team: role} if role else {})


def readers(asset: Asset, roster: Roster) -> list[Reader]:
    found = []
    for user in dict.fromkeys(filter(None, (asset.owner, *roster.members))):
        for agent in _agents(asset):
            if reason := grant(viewer_in(asset.team, roster, user, agent), asset.audience):
                found.append(Reader(user, agent, reason))
                if not agent:
                    break  # They read it directly, so the agents add nothing.
    return found


def merged_copies(view: View, asset: Asset) -> list[Asset]:
    """The teams' copies of a personal asset. They are recalled in its place."""
    if asset.team:
        return []
    found = (view.find(f"{team}/{asset.id}") for team in asset.list_field("shared"))
    return [copy for copy in found if copy and copy.team]


def reaches_beyond(asset: Asset, other: Asset, roster: Roster) -> bool:
    """Whether a member of today, or one who joins later, may read `asset` and not `other`."""
    roles = {member.id: member.role for member in roster.members.values()} | {f"a new {role}": role for role in ROLES}
    viewers = [Viewer(user, agent, {asset.team: role}) for user, role in roles.items() for agent in _agents(asset)]
    return any(grant(viewer, asset.audience) and not grant(viewer, other.audience) for viewer in viewers)


def lost_readers(old: Asset, new: Asset, roster: Roster) -> list[Reader]:
    """Who can read `old`, and cannot read `new` in the same way."""
    return [
        reader
        for reader in readers(old, roster)
        if not grant(viewer_in(new.team, roster, reader.user, reader.agent), new.audience)
    ]


def describe(asset: Asset, roster: Roster) -> str:
    if asset.visibility == "team":
        return f"everyone in {asset.team}"
    names = map(str, readers(asset, roster))
    return f"{', '.join(names) or 'nobody'} ({asset.visibility}: {', '.join(asset.acl) or 'the owner alone'})"


def _agents(asset: Asset) -> list[str]:
    """First "", for a person with no agent, and then each agent that the ACL names."""
    return ["", *(subject.removeprefix("agent:") for subject in asset.acl if subject.startswith("agent:"))]
