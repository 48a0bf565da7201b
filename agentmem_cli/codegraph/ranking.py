"""Which symbols matter: those that a query names, and those that the rest of the code uses most."""

import math
from collections import Counter, defaultdict

from agentmem_cli.codegraph.answers import Symbol
from agentmem_cli.codegraph.graph import CodeGraph
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.index import analysis

RANKED_SYMBOLS = 3000  # more than any map has room for
DAMPING = 0.85
ROUNDS = 20
MOST_WORDS = 30


def search(graph: CodeGraph, query: str) -> list[tuple[float, Symbol]]:
    """Each symbol that matches, with a score. The exact name leads, then names that have more of the query's words."""
    wanted = list(dict.fromkeys(analysis.terms(query)))[:MOST_WORDS] or [query.strip().lower()]
    exact = set(graph.find(query))
    # A stem's last letter may not be the word's: "retry" gives "retri".
    starts = [term[:-1] if len(term) > 4 else term for term in wanted]
    found = graph.symbols(f"({' OR '.join(['instr(lower(name), ?)'] * len(starts))})", *starts)
    central = {symbol.key: 1 - place / RANKED_SYMBOLS for place, symbol in enumerate(last_ranking(graph))}
    scored = []
    for symbol in {*found, *exact}:
        own = set(analysis.terms(last_name(symbol.name)))
        around = set(analysis.terms(f"{symbol.name} {symbol.path}"))
        matched = sum(_term_weight(term, own, around, symbol.name) for term in wanted)
        if matched or symbol in exact:
            share_of_name = len(own.intersection(wanted)) / (len(own) or 1)
            fit = 2 * (symbol in exact) + matched / len(wanted) + 0.2 * share_of_name
            scored.append((fit + 0.1 * central.get(symbol.key, 0) - 0.2 * symbol.in_tests, symbol))
    return scored


def _term_weight(term: str, own: set[str], around: set[str], name: str) -> float:
    if term in own:
        return 1
    if term in around:  # a word of its class or its path
        return 0.6
    return 0.4 if term in name.lower() else 0


def current_ranking(graph: CodeGraph) -> list[Symbol]:
    """The most central first, worked out again if a file has changed."""
    revision = graph.store.get_meta("revision")
    if graph.store.get_meta("ranked") != revision:
        graph.store.set_meta("central", [symbol.key for symbol in _page_rank(graph)[:RANKED_SYMBOLS]])
        graph.store.set_meta("ranked", revision)
    return last_ranking(graph)


def last_ranking(graph: CodeGraph) -> list[Symbol]:
    """The ranking as it was last worked out, without the symbols that are gone since."""
    symbols = {symbol.key: symbol for symbol in reversed(graph.symbols())}
    return [symbols[path, name] for path, name in graph.store.get_meta("central") or [] if (path, name) in symbols]


def _page_rank(graph: CodeGraph) -> list[Symbol]:
    """PageRank over files, then each file's rank shared among the symbols that it uses in other files."""
    symbols = {symbol.key: symbol for symbol in graph.symbols() if not symbol.in_tests}
    defined = {alias for _, name in symbols for alias in graph.aliases(last_name(name))}
    weights: dict[str, dict[tuple[str, str], float]] = {}
    for path in sorted({path for path, _ in symbols}):
        uses = [use for _, use in graph.store.uses("path", path) if use.chain[-1] in defined]
        counts = Counter(key for use in uses for key in {target.key for target in graph.targets(path, use) or ()})
        weights[path] = {
            key: math.sqrt(count) * (0.05 if key[0] == path else 1) for key, count in counts.items() if key in symbols
        }
    rank = dict.fromkeys(weights, 1.0)
    scores: dict[tuple[str, str], float] = {}
    for _ in range(ROUNDS):
        scores = defaultdict(float)
        for path, outward in weights.items():
            share = rank[path] / (sum(outward.values()) + 4)  # a file with one import does not hand it all its rank
            for key, weight in outward.items():
                scores[key] += share * weight
        rank = dict.fromkeys(weights, 1 - DAMPING)
        for (path, _), score in scores.items():
            rank[path] += DAMPING * score
    return sorted(symbols.values(), key=lambda symbol: (-round(scores.get(symbol.key, 0), 9), symbol.key))
