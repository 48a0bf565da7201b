"""How a workspace stands with its teams. Hooks call this, so it starts no git and reads only small files."""

import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agentmem_cli.workspace import background, files, merged, roster, user
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.roster import ROSTER, Member, Roster
from agentmem_cli.workspace.text import counted

SYNC_MINUTES = 10
STATE = f"{merged.RECORDS}/state.json"


@dataclass(frozen=True, slots=True)
class Team:
    name: str
    id: str
    url: str
    role: str  # "" for someone who is not on the roster
    members: list[Member]
    synced: str  # when, or "" if never
    age_seconds: int | None
    problem: str  # why the user sees nothing, or why the last sync failed

    @property
    def summary(self) -> str:
        """One line for a status."""
        age = "never synced" if self.age_seconds is None else f"synced {_ago(self.age_seconds)}"
        standing = f"{self.role or 'not a member'}, {age}"
        return f"{standing}. {self.problem}" if self.problem else standing


def _ago(seconds: int) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if count := seconds // length:
            return f"{counted(count, unit)} ago"
    return "just now"


def teams(root: Path, viewer: str) -> list[Team]:
    rosters = roster.read_all(root)[0]
    return [_team(folder, rosters.get(folder.name, Roster()), viewer) for folder in roster.folders(root)]


def cloned(root: Path) -> list[Path]:
    """A team's folder that is no clone is recalled as it is, and there is nothing more to do with it."""
    return [folder for folder in roster.folders(root) if (folder / ".git").is_dir()]


def _team(folder: Path, team: Roster, viewer: str) -> Team:
    state = files.read_state(folder / STATE)
    synced = state.get("synced")
    failure = f"The last sync failed: {state['error']}" if state.get("error") else ""
    problems = (why_nothing(folder.name, team, viewer), *state.get("notes", []), failure)
    return Team(
        name=folder.name,
        id=team.id,
        url=state.get("url", ""),
        role=team.role_of(viewer) or "",
        members=list(team.members.values()),
        synced=datetime.fromtimestamp(synced).astimezone().isoformat(timespec="seconds") if synced else "",
        age_seconds=max(0, int(time.time() - synced)) if synced else None,
        problem=" ".join(filter(None, problems)),
    )


def why_nothing(name: str, team: Roster, viewer: str) -> str:
    if not team.members:
        return f"The {ROSTER} of {name} is missing or broken, so nobody sees its memory until that is mended."
    if viewer in team.members:
        return ""
    admins = ", ".join(member.id for member in team.with_role("admin")) or "an admin"
    return (
        f"You see none of its memory, because {viewer} is not on the roster of {name}:"
        f" `agentmem team add {viewer}` proposes it, for {admins} to accept."
    )


def sync_soon(actor: Actor) -> bool:
    """Start a sync in the background, unless one was tried lately. Gives whether it did."""
    clones = cloned(actor.workspace.root)
    if not clones:
        return False
    minutes = str(user.settings("team").get("sync_minutes", ""))
    interval = 60 * (int(minutes) if minutes.isdecimal() else SYNC_MINUTES)
    stamp = actor.workspace.state / "sync.json"
    oldest = min(files.read_state(clone / STATE).get("synced", 0) for clone in clones)
    tried = max(files.read_state(stamp).get("tried", 0), oldest)
    if not interval or 0 <= time.time() - tried < interval:
        return False
    files.write_state(stamp, {"tried": time.time()})
    background.start(actor, "sync", "--background")
    return True


def aside(clone: Path) -> Path:
    """A new folder for what is moved out of a clone. It is not recalled, and not committed."""
    return clone.parent / ".set-aside" / f"{clone.name}-{datetime.now():%Y%m%d-%H%M%S-%f}"
