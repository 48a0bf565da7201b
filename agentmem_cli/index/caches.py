"""A workspace's caches, kept in step with its files."""

import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index import engines, keywords
from agentmem_cli.index.catalog import Catalog
from agentmem_cli.index.engines import DamagedIndexError
from agentmem_cli.index.keywords import KeywordIndex
from agentmem_cli.index.listing import Lister, Listing
from agentmem_cli.workspace import renames
from agentmem_cli.workspace.files import BusyError, locked, read_state, write_state
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.root import Workspace

T = TypeVar("T")
ATTEMPTS = 4
LONG_WAIT = 600.0  # seconds: what a caller waits for another process's indexing if it needs the result


class _Look(threading.local):
    """A thread's state within `Index.one_look`."""

    is_held = False
    written: set[str] | None = None  # what the thread has written since its look; None until it has had that


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = workspace.cache / "index"
        self.catalog = Catalog(self.folder)
        self.engine_name = engines.chosen()
        self._lister = Lister(workspace.root)
        self._look = _Look()
        self._engine: tuple[object, KeywordIndex] | None = None

    def refresh(
        self, wait: float = LONG_WAIT, progress: Progress | None = None, deadline: float | None = None
    ) -> set[int]:
        """Catch up with the files.

        If another process is at it for longer than `wait`, this gives the ids of the files that are out of date, for
        the caller to leave out. Otherwise it gives none. At `deadline` it stops, and leaves the rest for next time.
        """
        meta = self._meta()
        listing = self._list(meta)
        if self._is_stored(listing, meta):
            self._stored(listing, meta["build"])
            return set()
        # A catalog that has yet to learn what was forgotten must not be read, not even in part.
        is_readable = meta.get("forgotten") == listing.forgotten
        try:
            with self.lock(wait if is_readable or deadline else LONG_WAIT):
                if self._meta() != meta:  # another process has been here since, and may have seen newer files
                    listing = self._list(self._meta())
                self._update(listing, progress, deadline)
        except BusyError:
            if wait == LONG_WAIT or not is_readable:
                raise
            stale = self.catalog.stamps(listing.only).items() - listing.stamps.items()
            return self.catalog.files_at(path for path, _ in stale)
        return set()

    @contextmanager
    def one_look(self) -> Iterator[None]:
        """Within this, the thread's first read looks at the files, and later ones only at what it has written."""
        was_held, self._look.is_held = self._look.is_held, True
        try:
            yield
        finally:
            self._look.is_held = was_held
            self.look_again()

    def look_again(self) -> None:
        self._look.written = None

    def note_written(self, paths: list[str]) -> None:
        if self._look.written is not None:
            self._look.written.update(paths)

    def _stored(self, listing: Listing, build: str) -> None:
        self._lister.stored(listing, build)
        if self._look.is_held:
            self._look.written = set()

    def _meta(self) -> dict[str, Any]:
        """Empty if the catalog has to start over."""
        meta = self.catalog.meta() if self.catalog.exists() else {}
        return meta if meta.get("basis") == self._basis() else {}

    def _basis(self) -> str:
        """What the reading of any file may depend on: the workspace's owner, and the projects' former names."""
        return json.dumps([self.workspace.owner, renames.read(self.workspace.root)])

    def _list(self, meta: dict[str, Any]) -> Listing:
        if not meta.get("listing"):
            return self._lister.list()
        return self._lister.list(meta["build"], meta["forgotten"], self._look.written)

    def _is_stored(self, listing: Listing, meta: dict[str, Any]) -> bool:
        if listing.only is not None:
            return self.catalog.stamps(listing.only) == listing.stamps
        return meta.get("listing") == listing.signature and meta.get("forgotten") == listing.forgotten

    def _update(self, listing: Listing, progress: Progress | None, deadline: float | None) -> None:
        from agentmem_cli.index.catalog_update import update  # the parsers, which an unchanged workspace never needs

        basis, meta = self._basis(), self._meta()
        if listing.only is not None and not meta.get("listing"):  # the catalog was deleted a moment ago
            listing = self._lister.list()
        if self._is_stored(listing, meta):
            return
        if not meta:
            self._discard()
            self.catalog.create()
        build = meta.get("build") or os.urandom(8).hex()
        signature = listing.signature
        if listing.only is not None:
            signature = listing.signature_after(meta["listing"], self.catalog.stamps(listing.only))
        with self.catalog.transaction(write=True):
            is_whole = update(self.catalog, self.workspace, listing, progress, deadline)
            self.catalog.set_meta(
                listing=signature if is_whole else "",
                forgotten=listing.forgotten,
                basis=basis,
                build=build,
            )
        if self.catalog.meta().get("triggers") != meta.get("triggers"):
            from agentmem_cli.triggers import table

            table.discard_all()
        if is_whole:
            self._stored(listing, build)
        if meta and meta["forgotten"] != listing.forgotten and deadline is None:  # perhaps in a clone that was pulled
            self.catalog.erase_deleted()

    def engine(self, wait: float = LONG_WAIT) -> KeywordIndex:
        """The keyword index, holding all that the catalog does unless another process is still feeding it."""
        marker, position = self.folder / f"{self.engine_name}.json", self.catalog.position()
        if self._engine and self._engine[0] == position:
            return self._engine[1]
        state = read_state(marker)
        if state.get("position") != position:
            try:
                with self.lock(wait if state else LONG_WAIT):
                    if self.catalog.was_replaced():
                        raise DamagedIndexError("it keeps being rebuilt")
                    state = keywords.feed(self.catalog, self.engine_name, read_state(marker))
                    write_state(marker, state)
            except BusyError:
                if wait == LONG_WAIT or not state:
                    raise
        opened = KeywordIndex(self.catalog, self.engine_name, self.folder / str(state["folder"]))
        self._engine = state["position"], opened
        return opened

    def with_repair(self, work: Callable[[], T]) -> T:
        """Do `work`, and do it again if the caches were damaged, or were thrown away under it by `index --rebuild`."""
        for _ in range(ATTEMPTS):
            try:
                return work()
            except (sqlite3.DatabaseError, DamagedIndexError) as error:
                fault = error
            if not self.catalog.was_replaced():
                self.discard()
        raise AgentmemError(f"cannot keep an index in {self.folder}: {fault}") from fault

    def discard(self) -> None:
        with self.lock():
            self._discard()

    def _discard(self) -> None:
        self.catalog.close()
        self._engine = None
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def lock(self, wait: float = LONG_WAIT) -> Iterator[None]:
        with locked(self.workspace.cache / "index.lock", wait):
            yield
