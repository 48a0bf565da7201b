"""What a change reaches: its callers, their callers, and so on."""

import re
from collections.abc import Iterator

from agentmem_cli.codegraph import languages, source_files
from agentmem_cli.codegraph.answers import Reached, Symbol
from agentmem_cli.codegraph.graph import MOST_GUESSES, CodeGraph
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.workspace.git import literal
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.projects import checkout_of

_HUNK = re.compile(r"^@@ -[\d,]++ \+(\d++)(?:,(\d++))?", re.M)


def reach(graph: CodeGraph, changed: list[Symbol], depth: int, deleted: list[Symbol]) -> list[Reached]:
    found = {symbol.key: Reached(symbol, 0, False) for symbol in changed}
    frontier = list(found.values())
    for level in range(1, depth + 1):
        callers = []
        if level == 1:
            callers = [Reached(caller, level, True) for symbol in deleted for caller in _users(graph, symbol)]
        for source in frontier:
            if source.symbol.is_file:
                continue
            is_distinctive = len(graph.with_short_name(last_name(source.symbol.name))) <= MOST_GUESSES
            edges = graph.callers(source.symbol, guesses=is_distinctive)
            callers += [Reached(edge.caller, level, edge.guess or source.guess) for edge in edges]
        frontier = []
        for caller in sorted(callers, key=lambda caller: caller.guess):
            if caller.symbol.key not in found:
                found[caller.symbol.key] = caller
                frontier.append(caller)
    reached = [entry for entry in found.values() if entry.depth]
    return sorted(reached, key=lambda entry: (entry.depth, entry.guess, entry.symbol.path, entry.symbol.line))


def _users(graph: CodeGraph, deleted: Symbol) -> Iterator[Symbol]:
    """Whatever still uses the name of a deleted symbol, and finds no definition for it."""
    for name in graph.aliases(last_name(deleted.name)):
        for path, use in graph.store.uses("name", name):
            targets = graph.targets(path, use)
            if targets is None or (not targets and len(use.chain) == 1):
                yield graph.at(path, use.line)


def base_of(graph: CodeGraph, revision: str) -> str:
    """The commit at which the work tree parted from a revision."""
    if checkout_of(graph.root) is None:
        raise AgentmemError(f"{graph.root} is not in a git repository, so it has no diff: name a symbol")
    base = History(graph.root).merge_base(revision, "HEAD")
    if not base:
        raise UsageError(f"{revision!r} is not a commit of {graph.name}: give a branch, a tag or a hash")
    return base


def in_diff(graph: CodeGraph, base: str) -> tuple[list[Symbol], list[Symbol]]:
    """The symbols that the work tree has changed since a commit, and those that it has deleted."""
    history = History(graph.root)
    git = history.repo.git
    options = ("--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
    untracked = git.ls_files("-z", "--others", "--exclude-standard").split("\0")
    indexed = set(graph.store.paths())
    changed: list[Symbol] = []
    deleted: list[Symbol] = []
    for path in filter(None, git.diff(*options, "--name-only", "-z", base).split("\0")):
        if path in indexed:
            for start, count in _HUNK.findall(git.diff(*options, "--unified=0", base, "--", literal(path))):
                changed += _touched(graph, path, int(start), int(count or 1))
        else:
            changed.append(Symbol(path, "module", path, 1, 1, graph=graph.name))
        if path in indexed or not (graph.root / path).exists():
            now = {symbol.name for symbol in graph.in_file(path)}
            deleted += [symbol for symbol in _defined_at(graph, history, base, path) if symbol.name not in now]
    for path in indexed.intersection(untracked):
        changed += graph.in_file(path)
    distinct = {symbol.key: symbol for symbol in changed}.values()
    return sorted(distinct, key=lambda symbol: (symbol.path, symbol.line)), deleted


def _touched(graph: CodeGraph, path: str, start: int, count: int) -> list[Symbol]:
    if not count:  # lines were removed after `start`: that changes a symbol only if it goes on past them
        for symbol in (graph.at(path, start), graph.at(path, start + 1)):
            if symbol.line <= start < symbol.end_line and not symbol.is_file:
                return [symbol]
        return [graph.at(path, 0)]
    return [graph.at(path, line) for line in range(start, start + count)]


def _defined_at(graph: CodeGraph, history: History, commit: str, path: str) -> list[Symbol]:
    data = history.file_at(commit, path) if languages.language_of(path) else None
    try:
        scopes = languages.parse(path, source_files.decoded(data)).scopes if data else []
    except languages.UnusableError:
        return []
    return [graph.symbol_for(path, scope) for scope in scopes if scope.is_symbol]
