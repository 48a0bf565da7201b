"""Pictures: how the wiki's pages link, and what a change to a symbol would reach."""

import math
from collections import Counter

from starlette.responses import Response

from agentmem_cli.hub.api.code_tools import knowledge_id
from agentmem_cli.hub.api.wiki_tools import WIKI_ID
from agentmem_cli.hub.pages import drawing
from agentmem_cli.hub.pages.visits import Visit

PAGES_DRAWN = 80
SYMBOLS_DRAWN = 14  # at each depth
DEEPEST = 4


def wiki(visit: Visit) -> Response:
    graph = visit.memory.wiki.graph()
    degrees = Counter(path for edge in graph.edges for path in edge)
    nodes = sorted(graph.nodes, key=lambda node: (-degrees[node.path], node.path))[:PAGES_DRAWN]
    paths = [node.path for node in sorted(nodes, key=lambda node: node.community)]
    edges = [(source, target) for source, target in graph.edges if source in paths and target in paths]
    height = int(110 * math.sqrt(len(nodes)))
    width = max(720, int(1.4 * height))
    return visit.page(
        "graph",
        here="wiki",
        nodes=nodes,
        edges=edges,
        degrees=degrees,
        at=drawing.spread(paths, edges, width, height),
        size=(width, height),
        total=len(graph.nodes),
        knowledge_id=WIKI_ID,
    )


def code(visit: Visit) -> Response:
    code, words = visit.memory.code, visit.text("symbol").strip()
    graphs = [(info, knowledge_id(info.id)) for info in code.list()]
    return visit.page("code", here="code", graphs=graphs, words=words, symbols=code.search(words) if words else [])


def impact(visit: Visit) -> Response:
    code, name, graph = visit.memory.code, visit.text("symbol"), visit.text("graph") or None
    depth = max(1, min(visit.number("depth", 2), DEEPEST))
    found = code.impact(name, depth=depth, graph=graph)
    levels = [found.changed]
    levels += [[row.symbol for row in (*found.reached, *found.tests) if row.depth == n] for n in range(1, depth + 1)]
    symbols = {symbol.key: symbol for level in levels for symbol in level[:SYMBOLS_DRAWN]}
    depths = {symbol.key: number for number, level in enumerate(levels) for symbol in level[:SYMBOLS_DRAWN]}
    guesses = {
        (edge.caller.key, key): edge.guess
        for key, symbol in symbols.items()
        if depths[key] < depth
        for edge in code.callers(symbol.place, graph=symbol.graph or graph)
        if depths.get(edge.caller.key, 0) > depths[key]
    }
    return visit.page(
        "impact",
        here="code",
        name=name,
        graph=graph,
        depth=depth,
        depths=range(1, DEEPEST + 1),
        impact=found,
        symbols=symbols,
        guesses=guesses,
        at=drawing.in_columns(depths, list(guesses)),
    )
