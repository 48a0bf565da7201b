"""Pictures: how the wiki's pages link, and what a change to a symbol would reach."""

import math
from collections import Counter
from collections.abc import Sequence

from starlette.responses import Response

from agentmem_cli.codegraph.answers import Symbol
from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.api.code_tools import knowledge_id
from agentmem_cli.hub.api.wiki_tools import WIKI_ID
from agentmem_cli.hub.pages import graph_layout
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.wiki.link_graph import WikiNode
from agentmem_cli.workspace.text import one_line

PAGES_DRAWN = 80
LABEL_WIDTH = 26
MARGIN = 50
SYMBOLS_DRAWN = 14  # at each depth
MAX_DEPTH = 4


def wiki(request: PageRequest) -> Response:
    graph = request.memory.wiki.graph()
    degrees = Counter(path for edge in graph.edges for path in edge)
    nodes = sorted(graph.nodes, key=lambda node: (-degrees[node.path], node.path))[:PAGES_DRAWN]
    paths = [node.path for node in sorted(nodes, key=lambda node: node.community)]
    edges = [(source, target) for source, target in graph.edges if source in paths and target in paths]
    height = int(110 * math.sqrt(len(nodes)))
    width = max(720, int(1.4 * height))
    at = graph_layout.force_directed(paths, edges, width, height)
    radii = {path: round(5 + 2.2 * math.sqrt(degrees[path]), 1) for path in paths}
    titles = _distinct_titles(nodes)
    labels = graph_layout.label_places(titles, at, radii)
    left = min([0, *(box[0] for box in labels.values())]) - MARGIN
    right = max([width, *(box[2] for box in labels.values())]) + MARGIN
    return request.page(
        "graph",
        here="wiki",
        nodes=nodes,
        edges=edges,
        at=at,
        radii=radii,
        titles=titles,
        labels=labels,
        view_box=(left, -MARGIN, right - left, height + 2 * MARGIN),
        total=len(graph.nodes),
        knowledge_id=WIKI_ID,
    )


def _distinct_titles(nodes: Sequence[WikiNode]) -> dict[str, str]:
    """By path. Pages of the same title are told apart by their file names, which wiki links use too."""
    titles = {node.path: one_line(node.title, LABEL_WIDTH) for node in nodes}
    uses = Counter(titles.values())
    return {
        path: title if uses[title] == 1 else f"{title} ({path.removeprefix('wiki/').removesuffix('.md')})"
        for path, title in titles.items()
    }


def symbol_address(symbol: Symbol) -> str:
    """By name, since its line moves when the file is edited."""
    return address(
        "impact", symbol=symbol.path if symbol.is_file else f"{symbol.path}:{symbol.name}", graph=symbol.graph
    )


def code(request: PageRequest) -> Response:
    return _symbol_search(request, request.text("symbol").strip())


def _symbol_search(request: PageRequest, words: str, status: int = 200, error: str = "") -> Response:
    code = request.memory.code
    graphs = [(info, knowledge_id(info.id)) for info in code.list()]
    symbols = code.search(words) if words and graphs else []
    return request.page(
        "code", status, here="code", graphs=graphs, words=words, symbols=symbols, address_of=symbol_address, error=error
    )


def impact(request: PageRequest) -> Response:
    code, name, graph = request.memory.code, request.text("symbol"), request.text("graph") or None
    depth = max(1, min(request.number("depth", 2), MAX_DEPTH))
    try:
        found = code.impact(name, depth=depth, graph=graph)
    except NotFoundError:
        return _symbol_search(
            request, name.rpartition(":")[2], 404, f"`{name}` is not in the code graph, or no longer."
        )
    levels = [found.changed]
    for level in range(1, depth + 1):
        levels.append([row.symbol for row in (*found.reached, *found.tests) if row.depth == level])
    symbols, depths = {}, {}
    for level, level_symbols in enumerate(levels):
        for symbol in level_symbols[:SYMBOLS_DRAWN]:
            symbols[symbol.key], depths[symbol.key] = symbol, level
    guesses = {}  # For each arrow, from caller to callee, whether the call is only a guess.
    for key, symbol in symbols.items():
        if depths[key] == depth:
            continue
        for edge in code.callers(symbol.place, graph=symbol.graph or graph):
            if depths.get(edge.caller.key, 0) > depths[key]:
                guesses[edge.caller.key, key] = edge.guess
    return request.page(
        "impact",
        here="code",
        name=name,
        address_of=symbol_address,
        graph=graph,
        depth=depth,
        depths=range(1, MAX_DEPTH + 1),
        impact=found,
        symbols=symbols,
        guesses=guesses,
        at=graph_layout.in_columns(depths, list(guesses)),
    )
