"""Which symbols matter: those that a query names, and those that the rest of the code leans on."""

import math
from collections import Counter, defaultdict

from agentmem_cli.codegraph.answers import Symbol
from agentmem_cli.codegraph.graph import CodeGraph
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.index import analysis
from agentmem_cli.workspace.text import count_tokens, one_line

KEPT = 3000  # symbols: more than any map has room for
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
    central = {symbol.key: 1 - place / KEPT for place, symbol in enumerate(remembered(graph))}
    scored = []
    for symbol in {*found, *exact}:
        own, around = set(analysis.terms(last_name(symbol.name))), set(analysis.terms(f"{symbol.name} {symbol.path}"))
        matched = sum(
            1 if term in own else 0.6 if term in around else 0.4 * (term in symbol.name.lower()) for term in wanted
        )
        if matched or symbol in exact:
            fit = 2 * (symbol in exact) + matched / len(wanted) + 0.2 * len(own.intersection(wanted)) / (len(own) or 1)
            scored.append((fit + 0.1 * central.get(symbol.key, 0) - 0.2 * symbol.in_tests, symbol))
    return scored


def central(graph: CodeGraph) -> list[Symbol]:
    """The most central first, worked out again if a file has changed."""
    revision = graph.store.recall("revision")
    if graph.store.recall("ranked") != revision:
        graph.store.keep("central", [symbol.key for symbol in _by_rank(graph)[:KEPT]])
        graph.store.keep("ranked", revision)
    return remembered(graph)


def remembered(graph: CodeGraph) -> list[Symbol]:
    """The last ranking, which is quick, less the symbols that are gone."""
    symbols = {symbol.key: symbol for symbol in reversed(graph.symbols())}
    return [symbols[path, name] for path, name in graph.store.recall("central") or [] if (path, name) in symbols]


def _by_rank(graph: CodeGraph) -> list[Symbol]:
    """PageRank over files, then each file's rank shared among the symbols that it uses in other files."""
    symbols = {symbol.key: symbol for symbol in graph.symbols() if not symbol.in_tests}
    defined = {spelling for _, name in symbols for spelling in graph.spellings(last_name(name))}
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


def as_map(symbols: list[Symbol], tokens: int) -> str:
    """As many as fit, under their files, the file of the most central first."""
    files: dict[str, list[Symbol]] = {}
    for symbol in symbols:
        tokens -= count_tokens(_line(symbol) + "\n") + count_tokens(symbol.path + "\n") * (symbol.path not in files)
        if tokens < 0:
            break
        files.setdefault(symbol.path, []).append(symbol)
    return "\n".join(
        "\n".join([path, *map(_line, sorted(chosen, key=lambda symbol: symbol.line))]) for path, chosen in files.items()
    )


def _line(symbol: Symbol) -> str:
    # A variable's value is left out: it could be a secret, and a map goes into every prompt.
    owner = symbol.name.rpartition(".")[0]
    described = symbol.name if symbol.kind == "variable" else one_line(symbol.signature, 100)
    return f"  {owner}: {described}" if owner else f"  {described}"
