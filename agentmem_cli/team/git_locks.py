"""The lock files that a killed git process leaves behind, which would stop every later fetch or checkout."""

import time
from pathlib import Path

import psutil

WAIT_SECONDS = 5
_LOCKS = ("*.lock", "packed-refs.new", "refs/**/*.lock", "reftable/*.lock", "objects/*.lock")


def clear_stale(folder: Path) -> None:
    """A lock does not name its holder, so it counts as stale only once no git process is working in the clone."""
    locks = [lock for pattern in _LOCKS for lock in (folder / ".git").glob(pattern)]
    if locks and wait_for_git(folder):
        for lock in locks:
            lock.unlink(missing_ok=True)


def wait_for_git(folder: Path) -> bool:
    """Wait for the git processes in a folder to end, and return whether they did. One can outlive a killed agentmem."""
    deadline = time.monotonic() + WAIT_SECONDS
    while _has_git_process(folder.resolve()):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _has_git_process(folder: Path) -> bool:
    for process in psutil.process_iter(["name", "cwd"]):
        name, cwd = process.info["name"], process.info["cwd"]  # None where we may not look
        if name in ("git", "git.exe") and cwd and Path(cwd).is_relative_to(folder):
            return True
    return False
