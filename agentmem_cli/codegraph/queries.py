"""From the words of a question to its answer, over the graphs that are in scope."""

from collections import Counter

from agentmem_cli.codegraph import impact, ranking
from agentmem_cli.codegraph.anchors import attached_to_symbols
from agentmem_cli.codegraph.answers import Edge, GraphInfo, Impact, Symbol, SymbolSource
from agentmem_cli.codegraph.graph import CodeGraph
from agentmem_cli.codegraph.languages import language_of
from agentmem_cli.codegraph.loader import GraphLoader
from agentmem_cli.codegraph.registrations import repository_of
from agentmem_cli.codegraph.source_files import text_of
from agentmem_cli.codegraph.syntax import KINDS
from agentmem_cli.errors import NotFoundError, UsageError
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import well_formed

MOST_DEFINITIONS = 8


def refreshed(loader: GraphLoader, asset: Asset, progress: Progress | None, fetch: bool) -> GraphInfo:
    if graph := loader.open(asset, progress, fetch):
        ranking.current_ranking(graph)
    return info(loader, asset)


def info(loader: GraphLoader, asset: Asset) -> GraphInfo:
    graph = loader.open(asset)
    if graph is None:
        return GraphInfo(asset.name, asset.id, repository_of(asset))
    paths = graph.store.paths()
    return GraphInfo(
        asset.name,
        asset.id,
        repository_of(asset),
        folder=str(graph.root),
        files=len(paths),
        symbols=len(graph.symbols()),
        languages=dict(Counter(map(language_of, paths)).most_common()),
        skipped=graph.store.skipped(),
    )


def _checked(text: str) -> str:
    if not text.strip() or len(text) > 1000:
        raise UsageError("give a name or a few words, in up to 1,000 characters")
    return well_formed(text).replace("\0", "")


def search(loader: GraphLoader, name: str | None, query: str, kind: str | None) -> list[Symbol]:
    if kind and kind not in KINDS:
        raise UsageError(f"{kind!r} is not a kind of symbol: choose from {', '.join(KINDS)}")
    query = _checked(query)
    scored = [hit for graph in loader.open_all(name) for hit in ranking.search(graph, query)]
    ordered = sorted(scored, key=lambda hit: (-hit[0], hit[1].path, hit[1].line))
    return [symbol for _, symbol in ordered if not kind or symbol.kind == kind]


def show(loader: GraphLoader, name: str | None, written: str) -> list[SymbolSource]:
    graph, found = _find(loader, name, written)
    lines = {path: text_of(graph.root, path).split("\n") for path in {symbol.path for symbol in found}}
    return [
        SymbolSource(symbol, redact("\n".join(lines[symbol.path][symbol.line - 1 : symbol.end_line])))
        for symbol in found
    ]


def edges(loader: GraphLoader, name: str | None, written: str, inward: bool) -> list[Edge]:
    """To a symbol from its callers, or else from it to its callees. Guesses come last."""
    graph, found = _find(loader, name, written)
    ask = graph.callers if inward else graph.callees
    return sorted((edge for symbol in _distinct(found, written) for edge in ask(symbol)), key=lambda edge: edge.guess)


def _find(loader: GraphLoader, name: str | None, written: str) -> tuple[CodeGraph, list[Symbol]]:
    """The definitions in the first graph that has any. A path may be given from the current folder, or in full."""
    graphs, written = loader.open_all(name), _checked(written)
    for graph in graphs:
        if found := graph.find(graph.relative(written, loader.here)):
            return graph, found
    near = sorted(
        (hit for graph in graphs for hit in ranking.search(graph, written)), key=lambda hit: (-hit[0], hit[1].key)
    )
    names = ", ".join(list(dict.fromkeys(symbol.name for _, symbol in near))[:3])
    hint = f"did you mean {names}?" if names else "`agentmem code search` finds symbols by their words"
    raise NotFoundError(f"no symbol or indexed file is called {written!r}: {hint}")


def _distinct(found: list[Symbol], written: str) -> list[Symbol]:
    """Overloads count once. A name that is defined all over is refused, since the answer would mix them all."""
    distinct = list({symbol.key: symbol for symbol in reversed(found)}.values())[::-1]
    if len(distinct) > MOST_DEFINITIONS:
        some = ", ".join(symbol.path if symbol.is_file else f"{symbol.path}:{symbol.name}" for symbol in distinct[:4])
        raise UsageError(f"{written!r} has {len(distinct)} definitions: name one, such as {some}")
    return distinct


def impact_of(loader: GraphLoader, name: str | None, written: tuple[str, ...], depth: int, diff: str | None) -> Impact:
    graph = _find(loader, name, written[0])[0] if written else loader.open_all(name)[0]
    named = [symbol for text in written for symbol in _distinct(_find(loader, graph.name, text)[1], text)]
    base = "" if diff is None else impact.base_of(graph, diff or "HEAD")
    edited, deleted = impact.in_diff(graph, base) if base else ([], [])
    starts = [inner for symbol in named for inner in graph.within(symbol)] + edited
    reached = impact.reach(graph, starts, depth, deleted)
    memories = attached_to_symbols(loader, graph, starts + deleted + [entry.symbol for entry in reached], base)
    code = [entry for entry in reached if not entry.symbol.in_tests]
    tests = [entry for entry in reached if entry.symbol.in_tests]
    return Impact(named + edited + deleted, code, tests, memories)
