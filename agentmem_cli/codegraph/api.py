"""`memory.code`, and what search and loadouts ask of code. A hook pays for every import, so most are made late."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from agentmem_cli.codegraph.answers import Edge, GraphInfo, Impact, Stale, Symbol, SymbolSource
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.handle import HURRIED, WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import count_tokens

if TYPE_CHECKING:
    from agentmem_cli.codegraph.loader import GraphLoader

T = TypeVar("T")
# `Code.list` hides the builtin inside the class.
Many = list


class Code:
    """A query takes `graph`, a graph's name. Without it, it asks those in scope, this project's first."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def add(self, source: str | Path, name: str | None = None, *, progress: Progress | None = None) -> GraphInfo:
        """Index a folder, or a clone of a git URL. Adding it again brings it up to date."""
        from agentmem_cli.codegraph import languages, queries, registrations

        languages.require()
        found = registrations.fetched_or_found(self._handle.workspace, str(source))
        path = self._handle.write(lambda view: registrations.register(view, found, name))
        if (asset := self._handle.read(lambda view: view.get(path))).status != "active":
            raise AgentmemError(f"its graph is retired: run `agentmem restore {asset.id}`")
        return self._with(lambda graphs: queries.refreshed(graphs, asset, progress, False), here=Path(found["root"]))

    def refresh(
        self, graph: str | None = None, *, checkout: Path | None = None, progress: Progress | None = None
    ) -> Many[GraphInfo]:
        """Fetch what was added by URL, and catch up now; a query would otherwise."""
        from agentmem_cli.codegraph import queries

        def work(graphs: GraphLoader) -> Many[GraphInfo]:
            return [queries.refreshed(graphs, asset, progress, fetch=True) for asset in graphs.registered(graph)]

        return self._with(work, checkout)

    def list(self) -> Many[GraphInfo]:
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: [queries.info(graphs, one) for one in graphs.registered(all_projects=True)])

    def info(self, graph: str) -> GraphInfo:
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: queries.info(graphs, graphs.registered(graph)[0]))

    def files(self, pattern: str = "", *, graph: str | None = None) -> Many[str]:
        """The indexed files: all, those in a folder, or those that match a glob."""
        paths = self._with(lambda graphs: [path for one in graphs.usable(graph) for path in one.store.paths()])
        globs = (pattern or "*", f"{pattern.rstrip('/')}/*", pattern.replace("**/", ""))
        return [path for path in paths if any(fnmatchcase(path, glob) for glob in globs)]

    def search(self, query: str, kind: str | None = None, limit: int = 20, *, graph: str | None = None) -> Many[Symbol]:
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: queries.search(graphs, graph, query, kind))[:limit]

    def show(self, symbol: str, *, graph: str | None = None) -> Many[SymbolSource]:
        """The source of each definition that has this name."""
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: queries.show(graphs, graph, symbol))

    def callers(self, symbol: str, limit: int | None = None, *, graph: str | None = None) -> Many[Edge]:
        """Where it is called, referred to or inherited from. Guesses come last."""
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: queries.edges(graphs, graph, symbol, inward=True))[:limit]

    def callees(self, symbol: str, limit: int | None = None, *, graph: str | None = None) -> Many[Edge]:
        from agentmem_cli.codegraph import queries

        return self._with(lambda graphs: queries.edges(graphs, graph, symbol, inward=False))[:limit]

    def impact(self, *symbols: str, depth: int = 2, diff: str | None = None, graph: str | None = None) -> Impact:
        """What a change to these symbols reaches; or, with `diff`, what has changed since that revision."""
        from agentmem_cli.codegraph import queries

        if not symbols and diff is None:
            raise UsageError("name a symbol or a file, or give --diff")
        if depth < 1:
            raise UsageError("the depth must be 1 or more")
        return self._with(lambda graphs: queries.impact_of(graphs, graph, symbols, depth, diff))

    def map(self, budget: int = 1000, *, graph: str | None = None) -> str:
        """The most central symbols, within a budget of tokens."""
        from agentmem_cli.codegraph import ranking

        return self._with(lambda graphs: ranking.as_map(ranking.central(graphs.usable(graph)[0]), budget))

    def attached(self, path: str | Path) -> Many[Asset]:
        """The memories that name this file, its folder or a symbol in it. It needs no graph, and builds none."""
        from agentmem_cli.codegraph.anchors import attached_to_file
        from agentmem_cli.codegraph.loader import GraphLoader

        file = Path(path).resolve()
        return self._handle.read(
            lambda view: GraphLoader(view, True, file.parent).run(lambda graphs: attached_to_file(graphs, file)),
            HURRIED,
        )

    def stale(self, *, days: int | None = None, all_projects: bool = False) -> Many[Stale]:
        """The memories that may no longer hold. A procedure counts as untested after `days`."""
        from agentmem_cli.codegraph.staleness import UNTESTED_DAYS, Inspector

        return self._with(lambda graphs: Inspector(graphs, UNTESTED_DAYS if days is None else days).stale(all_projects))

    def confirm(self, reference: str) -> Asset:
        """Record that a memory holds today, for the code as it is now."""

        def mark(view: View) -> str:
            asset = view.own(reference)
            lifted = {"expires": None} if asset.status == "expired" else {}
            with view.workspace.change(f"Confirm {asset.id}") as change:
                change.edit(asset.path, {"verified": today(), **lifted})
            return asset.path

        path = self._handle.write(mark)
        return self._handle.read(lambda view: anchor(view, view.get(path)))

    def _with(self, work: Callable[[GraphLoader], T], here: Path | None = None) -> T:
        from agentmem_cli.codegraph.loader import GraphLoader

        return self._handle.read(lambda view: GraphLoader(view, here=here).run(work))


def anchor(view: View, asset: Asset) -> Asset:
    """Take the code as it is now for a memory's baseline: for one that was just written or confirmed."""
    from agentmem_cli.codegraph.staleness import Inspector

    _if_possible(view, lambda graphs: Inspector(graphs).reasons(asset, renew=True))
    return asset


def label_stale(view: View, hits: list[Hit]) -> list[Hit]:
    """The same hits, with a note on each that may no longer hold."""
    from agentmem_cli.codegraph.mentions import mentions_in

    current = (hit for hit in hits if hit.status == "active")
    doubtful = {
        h.path for h in current if h.kind in ("procedure", "skill") or (h.kind == "atom" and mentions_in(h.text))
    }
    if not doubtful:
        return hits
    from agentmem_cli.codegraph.staleness import Inspector

    def notes_by_path(graphs: GraphLoader) -> dict[str, tuple[str, ...]]:
        inspector = Inspector(graphs)
        found = {path: inspector.reasons(asset) for path in sorted(doubtful) if (asset := view.find(path))}
        return {path: (f"stale: {'; '.join(r.text for r in found[path][:3])}",) for path in found if found[path]}

    notes = _if_possible(view, notes_by_path) or {}
    return [replace(hit, notes=hit.notes + notes.get(hit.path, ())) for hit in hits]


def loadout_map(view: View, asset: Asset, tokens: int) -> str:
    """The map as it was last worked out, or "". An agent is waiting, so a new one is made in the background."""
    from agentmem_cli.codegraph import ranking

    def work(graphs: GraphLoader) -> str:
        if (graph := graphs.open(asset)) is None:
            return ""
        if graph.store.recall("ranked") != graph.store.recall("revision"):
            graphs.refresh_later(asset, graph.root)
        heading = f"### Map of {asset.name} [{asset.id}]\n"
        body = ranking.as_map(ranking.remembered(graph), tokens - count_tokens(heading))
        return heading + body if body else ""

    return _if_possible(view, work) or ""


def _if_possible(view: View, work: Callable[[GraphLoader], T]) -> T | None:
    """For work on the side of remembering or recalling, which must not fail because of a checkout."""
    from agentmem_cli.codegraph.loader import GraphLoader

    try:
        return GraphLoader(view, hurried=True).run(work)
    except (AgentmemError, OSError) as error:
        logging.getLogger("agentmem").warning("the code could not be looked at: %s", error)
        return None
