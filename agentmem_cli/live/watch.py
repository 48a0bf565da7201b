"""`agentmem watch`: index after each change, and distill once things have gone quiet."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.files import BusyError, locked
from agentmem_cli.workspace.root import Workspace

log = logging.getLogger("agentmem")

TICK_SECONDS = 0.5
_WRITES = ("created", "modified", "moved", "deleted")


class _Changes(FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        self._root, self.seen = root, threading.Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        paths = [Path(str(path)) for path in (event.src_path, event.dest_path) if path]
        if event.event_type not in _WRITES or (event.is_directory and event.event_type == "modified"):
            return
        if any(self._is_memory(path, event.is_directory) for path in paths):
            self.seen.set()

    def _is_memory(self, path: Path, is_folder: bool) -> bool:
        is_hidden = any(part.startswith(".") for part in path.parts[len(self._root.parts) :])
        return not is_hidden and (is_folder or path.suffix.lower() in (".md", ".markdown"))


def watch(
    workspace: Workspace, index: Callable[[], object], distill: Callable[[], object] | None, quiet: float
) -> None:
    """Until it is interrupted, or the workspace is gone."""
    try:
        with locked(workspace.state / "watch.lock", 0):
            changes, observer = _Changes(workspace.root), Observer()
            observer.schedule(changes, str(workspace.root), recursive=True)
            observer.start()
            try:
                _follow(workspace.root, changes.seen, index, distill, quiet)
            finally:
                observer.stop()
                observer.join()
    except BusyError:
        raise AgentmemError(f"another `agentmem watch` is running for {workspace.root}") from None


def _follow(
    root: Path,
    changed: threading.Event,
    index: Callable[[], object],
    distill: Callable[[], object] | None,
    quiet: float,
) -> None:
    changed.set()
    distill_at = None
    while (root / layout.CONFIG).is_file():
        if changed.is_set():
            changed.clear()
            _attempt(index)
            distill_at = time.monotonic() + quiet
        elif distill and distill_at and time.monotonic() >= distill_at:
            distill_at = None
            _attempt(distill)
        time.sleep(TICK_SECONDS)


def _attempt(work: Callable[[], object]) -> None:
    try:
        work()
    except (AgentmemError, OSError) as error:
        log.warning("%s", error)
