"""Opening the registered graphs: finding each one's folder, and parsing the files that have changed there."""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from agentmem_cli.codegraph.graph import CodeGraph
from agentmem_cli.codegraph.registrations import added_checkouts, folder_of, key_of, repository_of, update_clone
from agentmem_cli.codegraph.store import Store
from agentmem_cli.errors import AgentmemError, MissingExtraError, NotFoundError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import background, projects, renames
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import BusyError
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import digest

T = TypeVar("T")
MOST_IN_A_HURRY = 25  # changed files; more are left to a background process
FETCH_EVERY = 24 * 3600  # seconds
REFRESH_EVERY = 300  # seconds between the background processes for one graph


class GraphLoader:
    """The graphs that a view may use, each brought up to date when it is first asked for."""

    def __init__(self, view: View, hurried: bool = False, here: Path | None = None) -> None:
        """`hurried` means that an agent is waiting, so slow work is left to a background process."""
        self.view = view
        self.hurried = hurried
        self.here = here or Path.cwd()
        self._stores: list[Store] = []
        self._open: dict[str, CodeGraph | None] = {}

    def run(self, work: Callable[["GraphLoader"], T]) -> T:
        """A damaged cache is thrown away, and the work is done again."""
        try:
            return work(self)
        except sqlite3.DatabaseError:
            for store in self._stores:
                store.discard()
            self._open.clear()
            return work(self)
        finally:
            for store in self._stores:
                store.close()

    def registered(self, name: str | None = None, all_projects: bool = False) -> list[Asset]:
        """This project's come first."""
        if name:
            found = self.view.assets(Scope(["code"], all_projects=True))
            if named := [asset for asset in found if name in (asset.name, asset.id, asset.path)]:
                return sorted(named, key=lambda asset: bool(asset.team))[:1]
            raise NotFoundError(f"no code graph is called {name!r}: `agentmem code list` shows them")
        found = self.view.assets(Scope(["code"], all_projects=all_projects))
        return sorted(
            found, key=lambda asset: (repository_of(asset) != self.view.project, bool(asset.team), asset.path)
        )

    def open_all(self, name: str | None = None) -> list[CodeGraph]:
        registered = self.registered(name)
        by_root: dict[Path, CodeGraph] = {}
        for graph in filter(None, map(self.open, registered)):
            by_root.setdefault(graph.root, graph)
        if not by_root:
            whose = f" on your clone of {repository_of(registered[0])}" if registered else ""
            raise NotFoundError(f"there is no code graph here yet: run `agentmem code add DIR`{whose}")
        return list(by_root.values())

    def root_of(self, asset: Asset) -> Path | None:
        """The folder that the user added. If they are working in another clone or worktree, it is the one there."""
        added = added_checkouts(self.view.workspace).get(key_of(asset))
        if added is None:
            return None
        here = projects.checkout_of(self.here)
        if here and renames.name_of(self.view.workspace, here) == repository_of(asset):
            inner = (here / folder_of(asset)).resolve()
            if inner.is_dir() and inner.is_relative_to(here.resolve()):
                return inner
        return Path(added["root"]) if Path(added["root"]).is_dir() or "url" in added else None

    def open(self, asset: Asset, progress: Progress | None = None, fetch: bool = False) -> CodeGraph | None:
        """In a hurry, a graph that is far behind is used as it is, and one never built is None."""
        if asset.path not in self._open:
            root = self.root_of(asset)
            if root:
                self._update_clone(asset, root, fetch)
            self._open[asset.path] = self._updated_graph(asset, root, progress) if root and root.is_dir() else None
        return self._open[asset.path]

    def _update_clone(self, asset: Asset, root: Path, fetch: bool) -> None:
        added = added_checkouts(self.view.workspace).get(key_of(asset), {})
        if "url" not in added or str(root) != added["root"]:  # it is the user's own folder
            return
        is_missing = not root.is_dir()
        if fetch or (is_missing and not self.hurried):
            update_clone(added["url"], root)
        elif is_missing or time.time() - root.stat().st_mtime > FETCH_EVERY:
            self.refresh_later(asset, root)

    def _updated_graph(self, asset: Asset, root: Path, progress: Progress | None) -> CodeGraph | None:
        store = Store(self.view.workspace.cache, root)
        self._stores.append(store)
        behind = store.outdated()
        if self.hurried and len(behind) > MOST_IN_A_HURRY:
            self.refresh_later(asset, root)
        elif behind:
            try:
                store.update(behind, progress, wait=0 if self.hurried else 600)
            except (BusyError, MissingExtraError):
                if not self.hurried:
                    raise
        return CodeGraph(store, asset.name) if store.get_meta("revision") or not self.hurried else None

    def refresh_later(self, asset: Asset, root: Path) -> None:
        mark = self.view.workspace.cache / "code" / f"{digest(str(root))}.started"
        if not mark.exists() or time.time() - mark.stat().st_mtime > REFRESH_EVERY:
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
            background.start(self.view.actor, "code", "refresh", f"--graph={asset.path}", f"--checkout={self.here}")


def run_quickly(view: View, work: Callable[[GraphLoader], T]) -> T | None:
    """For remembering and recalling, which must neither wait for a checkout nor fail because of one."""
    try:
        return GraphLoader(view, hurried=True).run(work)
    except (AgentmemError, OSError) as error:
        logging.getLogger("agentmem").warning("the code could not be looked at: %s", error)
        return None
