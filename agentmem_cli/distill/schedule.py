"""Asking for a distill in the background. Hooks, the proxy and the Hub all ask here, however often they like."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

from agentmem_cli.workspace import background
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import BusyError, locked
from agentmem_cli.workspace.text import digest

STALE_SECONDS = 10.0  # a request that no run has taken up for this long may have lost its process
PAUSE_SECONDS = 3.0  # between runs while requests keep coming, since searches wait while new atoms are indexed


def request_file(actor: Actor) -> Path:
    """It exists from a request until a run begins."""
    actor.workspace.state.mkdir(parents=True, exist_ok=True)
    return actor.workspace.state / f"distilling-{digest(actor.viewer.user, actor.viewer.agent)}.wanted"


def lock_file(request: Path) -> Path:
    """The one background process holds it during a run, and the pause before it."""
    return request.with_suffix(".lock")


def _is_running(request: Path) -> bool:
    try:
        with locked(lock_file(request), timeout=0):
            return False
    except BusyError:
        return True


def distill_soon(actor: Actor) -> Popen[bytes] | None:
    """Gives the process, if it started one. Never raises: what was captured stays pending for the next run."""
    try:
        request = request_file(actor)
        with suppress(FileNotFoundError):
            if 0 <= time.time() - request.stat().st_mtime < STALE_SECONDS:
                return None
        request.touch()
        if _is_running(request):
            return None  # that process looks for requests when its run is over
        if process := background.start(actor, "distill", "--background"):
            return process
        request.unlink(missing_ok=True)
    except OSError as error:
        logging.getLogger("agentmem").warning("%s is not being distilled: %s", actor.workspace.root, error)
    return None
