"""Where a workspace is backed up to, and how that last went. Hooks and `status` read this, so it imports little.

The state is beside the workspace's lock, which no clone or backup carries: a workspace's files never name an address.
"""

import logging
import time
from dataclasses import dataclass
from typing import Any

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import background, files, user
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import ago

log = logging.getLogger("agentmem")

MINUTES = 5  # between runs in the background


def read(workspace: Workspace) -> dict[str, Any]:
    """Empty if there is no backup."""
    return files.read_state(workspace.backup_folder / "state.json")


def update(workspace: Workspace, **facts: object) -> None:
    files.write_state(workspace.backup_folder / "state.json", read(workspace) | facts)


@dataclass(frozen=True, slots=True)
class BackupStatus:
    url: str  # without credentials
    conversations: bool
    age_seconds: int | None  # since the last whole run
    problems: list[str]  # why the last run failed, and what it left for a person

    @property
    def summary(self) -> str:
        """One line for a status."""
        age = "never finished" if self.age_seconds is None else f"last run {ago(self.age_seconds)}"
        return f"{self.url}, {'with' if self.conversations else 'without'} conversations, {age}"


def status(workspace: Workspace) -> BackupStatus | None:
    state = read(workspace)
    if not state:
        return None
    age = max(0, int(time.time() - state["finished"])) if state.get("finished") else None
    problems = [state.get("error"), *state.get("held_back", []), *state.get("notes", [])]
    return BackupStatus(state["shown_url"], state["conversations"], age, list(filter(None, problems)))


def run_soon(actor: Actor, at_once: bool = False) -> None:
    """Start a run in the background if one is due. It never raises, and never waits."""
    stamp = actor.workspace.backup_folder / "tried"
    try:
        if not read(actor.workspace):
            return
        setting = str(user.settings("backup").get("minutes", ""))
        minutes = int(setting) if setting.isdecimal() else MINUTES
        is_recent = stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < 60 * minutes
        if minutes and (at_once or not is_recent):
            stamp.touch()
            background.start(actor, "backup", "--background")
    except (AgentmemError, OSError) as error:
        log.warning("could not start a backup: %s", error)
