"""A workspace's caches, kept in step with its files."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index import engines
from agentmem_cli.index.catalog import EACH, Catalog, each
from agentmem_cli.index.engines import DamagedIndexError, Engine, Entry
from agentmem_cli.workspace import scan
from agentmem_cli.workspace.files import BusyError, locked, read_state, write_state
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

T = TypeVar("T")
ATTEMPTS = 4
PATIENT = 600.0  # seconds: what a caller waits for another process's indexing if it needs the result


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = workspace.cache / "index"
        self.catalog = Catalog(self.folder)
        self.engine_name = engines.chosen()
        self._look = threading.local()
        self._engine: tuple[object, Engine] | None = None

    def refresh(
        self, wait: float = PATIENT, progress: Progress | None = None, deadline: float | None = None
    ) -> set[int]:
        """Catch up with the files.

        If another process is at it for longer than `wait`, this gives the ids of the files that are out of date, for
        the caller to leave out. Otherwise it gives none. At `deadline` it stops, and leaves the rest for next time.
        """
        meta = self._meta()
        if meta.get("listing") and getattr(self._look, "is_held", False):
            return set()
        stamps, basis = scan.scan(self.workspace.root), self._basis()
        if meta.get("listing") == _signature(stamps) and meta.get("basis") == basis:
            return set()
        try:
            with self.lock(wait if meta.get("basis") == basis or deadline else PATIENT):
                if self._meta() != meta:  # another process has been here since, and may have seen newer files
                    stamps, basis = scan.scan(self.workspace.root), self._basis()
                self._update(stamps, basis, progress, deadline)
        except BusyError:
            if wait == PATIENT or meta.get("basis") != basis:
                raise
            known = self.catalog.rows("SELECT id, path, stamp FROM files")
            return {file for file, path, stamp in known if stamps.get(path) != stamp}
        return set()

    @contextmanager
    def one_look(self) -> Iterator[None]:
        self.healing(self.refresh)
        self._look.is_held = True
        try:
            yield
        finally:
            self._look.is_held = False

    def _update(self, stamps: dict[str, int], basis: str, progress: Progress | None, deadline: float | None) -> None:
        from agentmem_cli.index.catalog_update import update

        meta, listing = self._meta(), _signature(stamps)
        if meta.get("basis") == basis and meta.get("listing") == listing:
            return
        if meta.get("basis") != basis:
            self._discard()
            self.catalog.create()
        with self.catalog.transaction(write=True):
            build = self.catalog.meta().get("build") or os.urandom(8).hex()
            is_whole = update(self.catalog, self.workspace, stamps, progress, deadline)
            self.catalog.set_meta(listing=listing if is_whole else "", basis=basis, build=build)

    def _meta(self) -> dict[str, Any]:
        return self.catalog.meta() if self.catalog.exists() else {}

    def _basis(self) -> str:
        """What every file's reading depends on. When it moves, the catalog starts over."""
        return f"{self.workspace.owner} {scan.forgotten_stamp(self.workspace.root)}"

    def position(self) -> dict[str, Any]:
        """How far the catalog has come. Whatever is built from it remembers this, to know what it lacks."""
        counters = dict(self.catalog.rows("SELECT name, seq FROM sqlite_sequence"))
        build = self.catalog.meta().get("build")
        return {"build": build, "passage": counters.get("passages", 0), "removal": counters.get("removed", 0)}

    def engine(self, wait: float = PATIENT) -> Engine:
        """The keyword engine, holding all that the catalog does unless another process is still feeding it."""
        marker, position = self.folder / f"{self.engine_name}.json", self.position()
        if self._engine and self._engine[0] == position:
            return self._engine[1]
        state = read_state(marker)
        if state.get("position") != position:
            try:
                with self.lock(wait if state else PATIENT):
                    if self.catalog.was_replaced():
                        raise DamagedIndexError("it keeps being rebuilt")
                    state = self._feed_engine(read_state(marker))
                    write_state(marker, state)
            except BusyError:
                if wait == PATIENT or not state:
                    raise
        self._engine = state["position"], engines.open_engine(self.engine_name, self.folder / str(state["folder"]))
        return self._engine[1]

    def _feed_engine(self, state: dict[str, object]) -> dict[str, object]:
        position, before = self.position(), state.get("position")
        if before == position:
            return state
        unfinished = self.folder / f"{self.engine_name}.feeding"
        if not isinstance(before, dict) or before["build"] != position["build"] or unfinished.exists():
            for old in self.folder.glob(f"{self.engine_name}-*"):
                shutil.rmtree(old, ignore_errors=True)
            before, state = {"passage": 0, "removal": position["removal"]}, {}
        folder = str(state.get("folder") or f"{self.engine_name}-{os.urandom(4).hex()}")
        unfinished.touch()
        removed = self.catalog.column("SELECT file FROM removed WHERE id > ?", before["removal"])
        rows = self.catalog.db.execute(
            "SELECT id, file, access_group, date, terms || ' ' || context || ' ' || speaker FROM passages WHERE id > ?",
            (before["passage"],),
        )
        engine = engines.open_engine(self.engine_name, self.folder / folder, create=not state)
        engine.update(removed, map(Entry._make, rows))
        unfinished.unlink()
        return {"position": position, "folder": folder}

    def healing(self, work: Callable[[], T]) -> T:
        """Do `work`, and do it again if the caches were damaged or were thrown away under it, as `forget` does."""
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
    def lock(self, wait: float = PATIENT) -> Iterator[None]:
        with locked(self.workspace.cache / "index.lock", wait):
            yield

    def files_labelled(self, labels: list[str]) -> set[int]:
        """The files that any of these selectors matches."""
        return set(self.catalog.column(f"SELECT file FROM labels WHERE label IN {EACH}", each(labels)))


def _signature(stamps: dict[str, int]) -> str:
    return digest("\n".join(stamps), str(hash(tuple(stamps.values()))))
