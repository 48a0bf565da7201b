"""Writes that are whole or not at all, and the lock that orders them."""

import json
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError


class BusyError(AgentmemError):
    """Another process held a lock for longer than the caller would wait."""


def write_aside(path: Path, data: bytes, aside: Path, durable: bool = True) -> None:
    """Put the next content of `path` beside it, ready to be renamed over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside.unlink(missing_ok=True)
    try:
        with aside.open("xb") as stream:
            stream.write(data)
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, aside)
    except BaseException:
        aside.unlink(missing_ok=True)
        raise


def write_atomic(path: Path, data: str | bytes, durable: bool = True) -> None:
    aside = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    write_aside(path, data.encode() if isinstance(data, str) else data, aside, durable)
    aside.replace(path)


def sync_folder(folder: Path) -> None:
    """Make renames in this folder survive a power cut. Windows cannot open a folder, and needs no such step."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_empty_folders(folder: Path) -> None:
    """Remove each folder in this one that holds no file, and then this one if nothing is left."""
    for inner, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):  # It is not empty.
            os.rmdir(inner)


def read_state(path: Path) -> dict[str, Any]:
    """One of our own JSON files. A missing or damaged one is empty."""
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_atomic(path, json.dumps(state), durable=False)


@contextmanager
def locked(path: Path, timeout: float = 120) -> Iterator[None]:
    """An operating-system lock, so a killed holder leaves nothing to clean up."""
    from filelock import FileLock, Timeout  # slow to import, and a search that finds nothing changed takes no lock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=timeout, poll_interval=0.005)
    except Timeout:
        raise BusyError(f"another agentmem process holds {path}: try again when it has finished") from None
    try:
        yield
    finally:
        lock.release()
