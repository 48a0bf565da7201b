"""How much the model has been used today, and how long background runs wait after it has failed.

Both belong to the user and not to a workspace, as the model's account does.
"""

import time
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.distill.llm.replies import CapError
from agentmem_cli.workspace import user
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.files import locked, read_state, write_state

FIRST_PAUSE, LONGEST_PAUSE = 15 * 60, 12 * 3600  # seconds; each failure in a row doubles it


class Failure(NamedTuple):
    reason: str
    times: int  # in a row
    retry_at: float


def spent_today() -> int:
    return int(read_state(_usage_file()).get(today(), 0))


def require(tokens: int, daily_cap: int) -> None:
    if spent_today() + tokens > daily_cap:
        raise CapError(f"stopped at today's cap of {daily_cap:,} tokens: raise llm.daily_tokens for more")


def spend(tokens: int) -> None:
    with locked(_usage_file().with_suffix(".lock")):
        write_state(_usage_file(), {today(): spent_today() + tokens})


def last_failure() -> Failure | None:
    """None if the model has answered since."""
    state = read_state(_failure_file())
    return Failure(**state) if state else None


def is_paused() -> bool:
    failure = last_failure()
    return failure is not None and time.time() < failure.retry_at


def note_failure(reason: str) -> None:
    earlier = last_failure()
    times = earlier.times + 1 if earlier else 1
    pause = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** (times - 1))
    write_state(_failure_file(), Failure(reason, times, time.time() + pause)._asdict())


def note_success() -> None:
    _failure_file().unlink(missing_ok=True)


def _usage_file() -> Path:
    return user.state_folder() / "model-usage.json"


def _failure_file() -> Path:
    return user.state_folder() / "model-failure.json"
