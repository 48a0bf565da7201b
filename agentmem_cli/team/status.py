"""The status of a workspace's teams, and the background sync. Hooks call this, so it runs no git."""

import logging
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.workspace import background, files, merged, roster, user
from agentmem_cli.workspace.roster import ROSTER, Member, Roster
from agentmem_cli.workspace.text import ago

SYNC_MINUTES = 10
STATE = f"{merged.RECORDS}/state.json"
# While one of these commands runs, it has an entry of its name in the clone's state. See recovery.py.
RESUMABLE = ("share", "review", "sync")

log = logging.getLogger("agentmem")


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
    in_repo: bool = False  # It lives in the project's repository, which `url` names, and has no roster.
    fix: str = ""  # for such a team, the command that mends its problem

    @property
    def summary(self) -> str:
        """One line for a status."""
        if self.in_repo:
            return f"in this repository. {self.problem}" if self.problem else "in this repository"
        age = "never synced" if self.age_seconds is None else f"synced {ago(self.age_seconds)}"
        text = f"{self.role or 'not a member'}, {age}"
        return f"{text}. {self.problem}" if self.problem else text


def joined_teams(handle: WorkspaceHandle) -> list[Team]:
    """Those with a repository of their own."""
    root, mirrored = handle.workspace.root, handle.current_mirrors()
    rosters = roster.read_all(root)[0]
    joined = [folder for folder in roster.folders(root) if folder.name not in mirrored]
    return [_team(folder, rosters.get(folder.name, Roster()), handle.user) for folder in joined]


def clone_folders(root: Path) -> list[Path]:
    """A team's folder that is not a git clone is recalled as it is, and cannot be synced or proposed to."""
    return [folder for folder in roster.folders(root) if (folder / ".git").is_dir()]


def _team(folder: Path, team: Roster, viewer: str) -> Team:
    state = files.read_state(folder / STATE)
    synced = state.get("synced")
    failure = f"The last sync failed: {state['error']}" if state.get("error") else ""
    problems = [why_no_access(folder.name, team, viewer), *state.get("notes", []), failure]
    problems += [f"A {command} has not finished: run `agentmem sync`." for command in unfinished(state)]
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


def unfinished(state: dict[str, Any]) -> list[str]:
    return [command for command in RESUMABLE if state.get(command)]


def why_no_access(name: str, team: Roster, viewer: str) -> str:
    if not team.members:
        return f"The {ROSTER} of {name} is missing or broken, so nobody sees its memory until that is mended."
    if viewer in team.members:
        return ""
    admins = ", ".join(member.id for member in team.with_role("admin")) or "an admin"
    return (
        f"You see none of its memory, because {viewer} is not on the roster of {name}:"
        f" `agentmem team add {viewer}` proposes it, for {admins} to accept."
    )


def sync_soon(handle: WorkspaceHandle) -> bool:
    """Start a sync in the background if one is due, and return whether it did. It never raises, and never waits."""
    try:
        states = [files.read_state(folder / STATE) for folder in clone_folders(handle.workspace.root)]
        stamp = handle.workspace.state / "sync.json"
        if not states or not _is_due(states, files.read_state(stamp).get("tried", 0)):
            return False
        files.write_state(stamp, {"tried": time.time()})
        background.start(handle.actor(), "sync", "--background")
    except (AgentmemError, OSError) as error:
        log.warning("could not start a sync: %s", error)
        return False
    return True


def _is_due(states: list[dict[str, Any]], last_tried: float) -> bool:
    setting = str(user.settings("team").get("sync_minutes", ""))
    minutes = int(setting) if setting.isdecimal() else SYNC_MINUTES
    if not minutes:
        return False
    if any(map(unfinished, states)):  # Finish a killed command soon, however lately its clone was synced.
        minutes, last = 1, last_tried
    else:
        last = max(last_tried, min(state.get("synced", 0) for state in states))
    return not 0 <= time.time() - last < 60 * minutes


def new_aside_folder(clone: Path) -> Path:
    """A new folder for what is moved out of a clone. It is not recalled, and not committed."""
    return clone.parent / ".set-aside" / f"{clone.name}-{datetime.now():%Y%m%d-%H%M%S-%f}"
