"""What we remember about a conversation from one hook to the next. Losing it costs a repeat, never a memory."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import user
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest

KEPT_SECONDS = 30 * 24 * 3600
UNDER_WAY_SECONDS = 6 * 3600


def state_of(conversation: str) -> dict[str, Any]:
    return read_state(_file(conversation)) if conversation else {}


def update(conversation: str, **values: object) -> None:
    """Without a lock: when two hooks of one conversation race, a memory may be given twice, and that is all."""
    if conversation:
        write_state(_file(conversation), state_of(conversation) | values)


def wait_for(conversation: str, flag: str, seconds: float) -> None:
    """Until another hook sets this flag. If none does in time, it is set here, so that no later hook waits again."""
    end = time.monotonic() + seconds
    while conversation and not state_of(conversation).get(flag):
        if time.monotonic() > end:
            update(conversation, **{flag: True})
            return
        time.sleep(0.02)


def place_of(actor: Actor) -> str:
    """Stands for the workspace, user, agent and project that a conversation is served in."""
    return digest(str(actor.workspace.root), actor.viewer.user, actor.viewer.named_agent, actor.project)


def under_way(actor: Actor) -> list[str]:
    """The conversations that hooks have lately served for this actor, the latest first."""
    states = [read_state(file) for age, file in _by_age() if age < UNDER_WAY_SECONDS]
    return [state["id"] for state in states if state.get("place") == place_of(actor) and not state.get("ended")]


def has_ended(conversation: str) -> bool:
    return bool(state_of(conversation).get("ended"))


def prune() -> None:
    for age, file in _by_age():
        if age > KEPT_SECONDS:
            file.unlink(missing_ok=True)


def folder() -> Path:
    return user.state_folder() / "conversations"


def _by_age() -> list[tuple[float, Path]]:
    found = []
    for file in folder().glob("*.json"):
        with suppress(FileNotFoundError):
            found.append((time.time() - file.stat().st_mtime, file))
    return sorted(found)


def _file(conversation: str) -> Path:
    return folder() / f"{digest(conversation)}.json"
