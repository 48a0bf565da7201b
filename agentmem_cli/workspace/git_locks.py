"""Git's lock files: holding one so that we know it for ours after a kill, and naming or clearing the others."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem_cli.workspace.git import GitError

_SIGNATURE = b"held by agentmem\n"
_PATIENCE = 1.0  # seconds that a running git gets to release a lock


@contextmanager
def holding_index(git_folder: Path) -> Iterator[None]:
    """Hold `index.lock`, with our signature in it. A lock that git made for us would look just like a person's.

    Use it only under the workspace's lock: that is what proves a signed lock to be a dead process's.
    """
    lock = git_folder / "index.lock"
    if _is_signed(lock):
        # While our lock stood no person could commit, so the other locks of a commit are ours too.
        for leftover in [*_commit_locks(git_folder), *git_folder.glob("agentmem-index*.lock")]:
            if leftover != lock:
                _remove_once_stale(leftover)
    else:
        _take(lock)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def blocking_commits(git_folder: Path) -> list[Path]:
    """The locks that stop a commit, and that agentmem may not remove because they may be a person's."""
    if _is_signed(git_folder / "index.lock"):
        return []
    return [lock for lock in _commit_locks(git_folder) if lock.exists()]


def clear_stale(git_folder: Path) -> None:
    """Remove the locks that a dead git left in one of agentmem's own clones. The caller holds that clone's lock."""
    for pattern in ("*.lock", "refs/**/*.lock", "logs/**/*.lock", "objects/*.lock", "objects/info/*.lock"):
        for lock in git_folder.glob(pattern):
            _remove_once_stale(lock)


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
            time.sleep(_PATIENCE / 20)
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


def _remove_once_stale(lock: Path) -> None:
    """A fresh lock may belong to a git that outlived its killed parent, and is about to finish."""
    with suppress(FileNotFoundError):
        age = time.time() - lock.stat().st_mtime
        if age < _PATIENCE:
            time.sleep(_PATIENCE - max(age, 0))
        lock.unlink()
