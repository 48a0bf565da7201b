"""Finding out what is on disk: by a scan of the whole workspace, or of the paths that a watcher has reported."""

import logging
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.workspace import scan

if TYPE_CHECKING:
    from agentmem_cli.index.watcher import Watcher

log = logging.getLogger("agentmem")

# Watching starts by itself in a process that keeps scanning a workspace large enough for that to take a while.
SCANS_BEFORE_WATCHING = 3
FILES_WORTH_WATCHING = 500


@dataclass
class Listing:
    forgotten: str  # the stamp of the ledger of what was forgotten
    stamps: dict[str, int]
    watcher: "Watcher | None" = None
    changes: dict[str, object] = field(default_factory=dict)  # what the watcher had reported when this was made
    only: set[str] | None = None  # the paths that were looked at, if not all were

    @property
    def signature(self) -> str:
        """Equal for two listings of the same files. It is a sum, so that a partial listing can update it."""
        return str(sum(self.stamps.values()))

    def signature_after(self, before: str, replaced: dict[str, int]) -> str:
        """That of the whole workspace, once this partial listing has replaced these stamps."""
        return str(int(before) - sum(replaced.values()) + sum(self.stamps.values()))


class Lister:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._large_scans = 0
        self._may_watch = os.environ.get("AGENTMEM_WATCH", "").lower() != "off"
        self._watcher: Watcher | None = None
        self._asking = threading.Lock()
        self._baseline: tuple[Watcher | None, object] = (None, None)  # a watcher, and a catalog that it has kept whole

    def list(self, build: object = None, forgotten: object = None, written: set[str] | None = None) -> Listing:
        """Given the `build` and the `forgotten` stamp of a whole catalog, it may cover only the changed paths.

        A caller that knows which those are gives them as `written`.
        """
        stamp = scan.forgotten_stamp(self._root)
        if written is not None and stamp == forgotten and not any(scan.affects_others(path) for path in written):
            return Listing(stamp, scan.scan(self._root, written), only=set(written))
        watcher, changes = self._watched()
        if watcher and self._baseline == (watcher, build) and stamp == forgotten:
            only = set(changes)
            return Listing(stamp, scan.scan(self._root, only), watcher, changes, only)
        stamps = scan.scan(self._root)
        if len(stamps) >= FILES_WORTH_WATCHING:
            self._large_scans += 1
        return Listing(stamp, stamps, watcher, changes)

    def stored(self, listing: Listing, build: object) -> None:
        """The catalog of this build now matches the listing."""
        if listing.watcher:
            listing.watcher.handled(listing.changes)
            if listing.only is None:
                self._baseline = listing.watcher, build

    def _watched(self) -> "tuple[Watcher | None, dict[str, object]]":
        """A watcher that has missed nothing since it started, if there is one, and what it reports."""
        with self._asking:
            if self._watcher and (changes := self._watcher.changes()) is not None:
                return self._watcher, changes
            if self._may_watch and self._large_scans >= SCANS_BEFORE_WATCHING:
                self._restart()
            return self._watcher, {}

    def _restart(self) -> None:
        from agentmem_cli.index.watcher import Watcher  # a single search never needs watchdog

        if self._watcher:
            self._watcher.stop()
        try:
            self._watcher = Watcher(self._root)
        except OSError as error:
            log.info("looking at every file for each search, since changes cannot be watched: %s", error)
            self._watcher, self._may_watch = None, False

    def __del__(self) -> None:
        # The collector may run this in one of watchdog's own threads, where stopping them would deadlock.
        if self._watcher:
            self._watcher.is_abandoned = True
