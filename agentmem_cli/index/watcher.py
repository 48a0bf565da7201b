"""Learning from the operating system which files have changed, so that a long-running process need not stat them all.

Events arrive a moment after the change, but in order. So to be sure of having them all, the watcher creates a file
of its own and waits for that event, as Watchman does with its cookies.
"""

import os
import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from agentmem_cli.workspace import scan

SYNC_SECONDS = 2.0  # watchdog holds events back for half a second after a file is moved out of the workspace

_FILE_EVENTS = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
]
_FOLDER_EVENTS = [events.DirCreatedEvent, events.DirAttribEvent, events.DirMovedEvent, events.DirDeletedEvent]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        """Raises OSError if this file system cannot be watched."""
        self._root = root
        self._changed: dict[str, object] = {}  # from each path to its latest event
        self._cookies: dict[str, threading.Event] = {}
        self._lock = threading.Lock()
        self._is_complete = True
        self.is_abandoned = False  # then it stops at its next event
        self._observer = Observer()
        wanted = [*_FILE_EVENTS, *_FOLDER_EVENTS, events.EventsLostEvent]
        self._observer.schedule(self, str(root), recursive=True, event_filter=wanted)
        self._observer.start()
        if not self._sync():
            self.stop()
            raise OSError(f"{root} reports no changes")

    def changes(self) -> dict[str, object] | None:
        """The paths that have changed up to this moment, until they are `handled`.

        None means that anything may have: the caller must start a new watcher, and scan the whole workspace.
        """
        if not self._observer.is_alive() or not self._sync() or not self._is_complete:
            return None
        with self._lock:
            return dict(self._changed)

    def handled(self, changes: dict[str, object]) -> None:
        """A path that has changed again since stays on the list."""
        with self._lock:
            for path, event in changes.items():
                if self._changed.get(path) is event:
                    del self._changed[path]

    def stop(self) -> None:
        self._is_complete = False
        if self._observer.is_alive():
            self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if self.is_abandoned:
            self.stop()
        for absolute in filter(None, (event.src_path, event.dest_path)):
            path = os.path.relpath(os.fsdecode(absolute), self._root).replace(os.sep, "/")
            if cookie := self._cookies.get(path):
                cookie.set()
            elif isinstance(event, events.EventsLostEvent) or scan.affects_others(path, event.is_directory):
                self._is_complete = False
            elif scan.is_markdown(path):
                with self._lock:
                    self._changed[path] = event

    def _sync(self) -> bool:
        """Wait until every change so far has been reported, and say whether that worked."""
        folder = ".git/" if (self._root / ".git").is_dir() else ""
        path = f"{folder}.agentmem-watch-{os.urandom(8).hex()}"
        arrived = self._cookies[path] = threading.Event()
        try:
            (self._root / path).touch(exist_ok=False)
            try:
                return arrived.wait(SYNC_SECONDS)
            finally:
                (self._root / path).unlink()
        except OSError:
            return False
        finally:
            del self._cookies[path]
