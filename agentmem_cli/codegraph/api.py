"""`memory.code`."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from agentmem_cli.codegraph import languages, queries, ranking, registrations
from agentmem_cli.codegraph.anchors import attached_to_file
from agentmem_cli.codegraph.answers import Edge, GraphInfo, Impact, Stale, Symbol, SymbolSource
from agentmem_cli.codegraph.loader import GraphLoader
from agentmem_cli.codegraph.maps import as_map
from agentmem_cli.codegraph.staleness import UNTESTED_DAYS, StalenessChecker, mark_verified, renew_baseline
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.progress import Progress

T = TypeVar("T")
# `Code.list` hides the builtin inside the class.
Many = list


class Code:
    """A query takes `graph`, a graph's name. Without it, it asks those in scope, this project's first."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def add(self, source: str | Path, name: str | None = None, *, progress: Progress | None = None) -> GraphInfo:
        """Index a folder, or a clone of a git URL. Adding it again brings it up to date."""
        languages.require()
        found = registrations.locate(self._handle.workspace, str(source))
        path = self._handle.write(lambda view: registrations.register(view, found, name))
        asset = self._handle.read(lambda view: view.get(path))
        if asset.status != "active":
            raise AgentmemError(f"its graph is retired: run `agentmem restore {asset.id}`")
        return self._run(lambda loader: queries.refreshed(loader, asset, progress, fetch=False), here=found.root)

    def refresh(
        self, graph: str | None = None, *, checkout: Path | None = None, progress: Progress | None = None
    ) -> Many[GraphInfo]:
        """Fetch what was added by URL, and parse the changed files now. Any query would parse them too."""

        def work(loader: GraphLoader) -> Many[GraphInfo]:
            return [queries.refreshed(loader, asset, progress, fetch=True) for asset in loader.registered(graph)]

        return self._run(work, checkout)

    def list(self) -> Many[GraphInfo]:
        return self._run(lambda loader: [queries.info(loader, each) for each in loader.registered(all_projects=True)])

    def info(self, graph: str) -> GraphInfo:
        return self._run(lambda loader: queries.info(loader, loader.registered(graph)[0]))

    def files(self, pattern: str = "", *, graph: str | None = None) -> Many[str]:
        """The indexed files: all, those in a folder, or those that match a glob."""
        paths = self._run(lambda loader: [path for each in loader.open_all(graph) for path in each.store.paths()])
        globs = (pattern or "*", f"{pattern.rstrip('/')}/*", pattern.replace("**/", ""))
        return [path for path in paths if any(fnmatchcase(path, glob) for glob in globs)]

    def search(self, query: str, kind: str | None = None, limit: int = 20, *, graph: str | None = None) -> Many[Symbol]:
        return self._run(lambda loader: queries.search(loader, graph, query, kind))[:limit]

    def show(self, symbol: str, *, graph: str | None = None) -> Many[SymbolSource]:
        """The source of each definition that has this name."""
        return self._run(lambda loader: queries.show(loader, graph, symbol))

    def callers(self, symbol: str, limit: int | None = None, *, graph: str | None = None) -> Many[Edge]:
        """Where it is called, referred to or inherited from. Guesses come last."""
        return self._run(lambda loader: queries.edges(loader, graph, symbol, inward=True))[:limit]

    def callees(self, symbol: str, limit: int | None = None, *, graph: str | None = None) -> Many[Edge]:
        return self._run(lambda loader: queries.edges(loader, graph, symbol, inward=False))[:limit]

    def impact(self, *symbols: str, depth: int = 2, diff: str | None = None, graph: str | None = None) -> Impact:
        """What a change to these symbols reaches; or, with `diff`, what has changed since that revision."""
        if not symbols and diff is None:
            raise UsageError("name a symbol or a file, or give --diff")
        if depth < 1:
            raise UsageError("the depth must be 1 or more")
        return self._run(lambda loader: queries.impact_of(loader, graph, symbols, depth, diff))

    def map(self, budget: int = 1000, *, graph: str | None = None) -> str:
        """The most central symbols, within a budget of tokens."""
        return self._run(lambda loader: as_map(ranking.current_ranking(loader.open_all(graph)[0]), budget))

    def attached(self, path: str | Path) -> Many[Asset]:
        """The memories that name this file, its folder or a symbol in it. It needs no graph, and builds none."""
        file = Path(path).resolve()

        def work(view: View) -> Many[Asset]:
            return GraphLoader(view, hurried=True, here=file.parent).run(lambda loader: attached_to_file(loader, file))

        return self._handle.read(work, SHORT_WAIT)

    def stale(self, *, days: int | None = None, all_projects: bool = False) -> Many[Stale]:
        """The memories that may no longer hold. A procedure counts as untested after `days`."""
        allowed = UNTESTED_DAYS if days is None else days
        return self._run(lambda loader: StalenessChecker(loader, allowed).stale(all_projects))

    def confirm(self, reference: str) -> Asset:
        """Record that a memory holds today, for the code as it is now."""

        def mark(view: View) -> str:
            asset = view.own(reference)
            if asset.pinned or asset.fields.get("guard"):
                view.actor.require_person(f"confirm {asset.id}, which is pinned or a guard")
            with view.workspace.change(f"Confirm {asset.id}") as change:
                mark_verified(change, asset)
            return asset.path

        path = self._handle.write(mark)
        self._handle.read(lambda view: renew_baseline(view, view.get(path)))
        return self._handle.read(lambda view: view.get(path))

    def _run(self, work: Callable[[GraphLoader], T], here: Path | None = None) -> T:
        return self._handle.read(lambda view: GraphLoader(view, here=here).run(work))
