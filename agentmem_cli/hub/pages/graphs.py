"""Pictures: how the wiki's pages link, and what a change to a symbol would reach."""

import math
from collections import Counter

from starlette.responses import Response

from agentmem_cli.hub.api.code_tools import knowledge_id
from agentmem_cli.hub.api.wiki_tools import WIKI_ID
from agentmem_cli.hub.pages import graph_layout
from agentmem_cli.hub.pages.page_requests import PageRequest

PAGES_DRAWN = 80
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
    return request.page(
        "graph",
        here="wiki",
        nodes=nodes,
        edges=edges,
        degrees=degrees,
        at=graph_layout.force_directed(paths, edges, width, height),
        size=(width, height),
        total=len(graph.nodes),
        knowledge_id=WIKI_ID,
    )


def code(request: PageRequest) -> Response:
    code, words = request.memory.code, request.text("symbol").strip()
    graphs = [(info, knowledge_id(info.id)) for info in code.list()]
    return request.page("code", here="code", graphs=graphs, words=words, symbols=code.search(words) if words else [])


def impact(request: PageRequest) -> Response:
    code, name, graph = request.memory.code, request.text("symbol"), request.text("graph") or None
    depth = max(1, min(request.number("depth", 2), MAX_DEPTH))
    found = code.impact(name, depth=depth, graph=graph)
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
        graph=graph,
        depth=depth,
        depths=range(1, MAX_DEPTH + 1),
        impact=found,
        symbols=symbols,
        guesses=guesses,
        at=graph_layout.in_columns(depths, list(guesses)),
    )
