"""Git's lock files: holding one so that we know it for ours after a kill, and naming or clearing the others."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem_cli.workspace.git import GitError

_SIGNATURE = b"held by agentmem\n"
_LOCKS = ("*.lock", "packed-refs.new", "refs/**/*.lock", "reftable/*.lock", "objects/*.lock")
WAIT_SECONDS = 5  # for a git that outlived a killed agentmem


@contextmanager
def holding_index(git_folder: Path) -> Iterator[None]:
    """Hold `index.lock`, with our signature in it. A lock that git made for us would look just like a person's.

    Use it only under the workspace's lock: that is what proves a signed lock to be a dead process's.
    """
    lock = git_folder / "index.lock"
    if not _is_signed(lock):
        _take(lock)
    else:
        wait_for_git(git_folder.parent)
        # While our lock stood no person could commit, so the other locks of a commit are ours too.
        for leftover in {*_commit_locks(git_folder), *git_folder.glob("agentmem-index*")} - {lock}:
            leftover.unlink(missing_ok=True)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def blocking_commits(git_folder: Path) -> list[Path]:
    """The locks that stop a commit, and that agentmem may not remove because they may be a person's."""
    if _is_signed(git_folder / "index.lock"):
        return []
    return [lock for lock in _commit_locks(git_folder) if lock.exists()]


def clear_stale(folder: Path) -> None:
    """For one of agentmem's own clones. A lock does not name its holder, so it is stale once no git works there."""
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


def advice(lock: Path) -> str:
    return f"{lock} exists: finish the git command that holds it, or remove it if there is none"


def _commit_locks(git_folder: Path) -> list[Path]:
    locks = [git_folder / "index.lock", git_folder / "HEAD.lock", git_folder / "reftable/tables.list.lock"]
    with suppress(OSError):
        head = os.fsdecode((git_folder / "HEAD").read_bytes()).strip()
        if head.startswith("ref: "):
            locks.append(git_folder / f"{head.removeprefix('ref: ')}.lock")
    return locks


def _is_signed(lock: Path) -> bool:
    try:
        return lock.read_bytes() == _SIGNATURE
    except OSError:
        return False


def _take(lock: Path) -> None:
    signed = lock.with_name("agentmem-signature")
    signed.unlink(missing_ok=True)
    signed.write_bytes(_SIGNATURE)
    for _ in range(20):
        try:
            _create_from(signed, lock)
            return
        except FileExistsError:
            time.sleep(0.05)
    raise GitError(advice(lock))


def _create_from(source: Path, target: Path) -> None:
    """Create `target` unless it exists. A link has its content from the first instant, where there are links."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        with target.open("xb") as stream:
            stream.write(source.read_bytes())


def _has_git_process(folder: Path) -> bool:
    import psutil  # needed only after a kill, and every writing command imports this module

    for process in psutil.process_iter(["name", "cwd"]):
        name, cwd = process.info["name"], process.info["cwd"]  # None where we may not look
        if name in ("git", "git.exe") and cwd and Path(cwd).is_relative_to(folder):
            return True
    return False
