from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from agentmem_cli.cli import context, output
from agentmem_cli.codegraph.answers import Edge, GraphInfo, Reached
from agentmem_cli.errors import UsageError

command = Typer(no_args_is_help=True, help="Index a repository, and ask what calls what.")

SymbolName = Annotated[
    str, Argument(metavar="SYMBOL", help="`name`, `Class.name`, `path:name`, `path:LINE` or a path.")
]
GraphName = Annotated[str | None, Option("--graph", metavar="NAME", help="Only this graph.")]
WIDEST_COLUMN = 56  # characters: one long path must not push every row aside
SHOWN_ROWS = 40  # rows of each part of an impact


@command.command()
def add(
    source: Annotated[str, Argument(metavar="DIR|URL", help="A folder, or a git URL to clone.")] = ".",
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the graph.")] = None,
    as_json: context.Json = False,
) -> None:
    """Index Python, JavaScript, TypeScript, Go, Rust and Java. The graph then keeps itself up to date.

    Example: `agentmem code add .`
    """
    with output.progress("Indexing") as progress:
        info = context.memory().code.add(source, name, progress=progress)
    if as_json:
        output.as_json(info)
    else:
        _print_graphs([info])


@command.command("list")
def list_(as_json: context.Json = False) -> None:
    """List the graphs, with the files that each has skipped."""
    graphs = context.memory().code.list()
    if as_json:
        output.as_json(graphs)
    else:
        _print_graphs(graphs)


@command.command()
def refresh(
    graph: GraphName = None,
    checkout: Annotated[Path | None, Option(hidden=True)] = None,
    as_json: context.Json = False,
) -> None:
    """Fetch the repositories that were added by URL, and rank every symbol again."""
    with output.progress("Indexing") as progress:
        graphs = context.memory().code.refresh(graph, checkout=checkout, progress=progress)
    if as_json:
        output.as_json(graphs)
    else:
        _print_graphs(graphs)


@command.command()
def search(
    words: Annotated[list[str], Argument(metavar="QUERY", help="A name, or words of one.")],
    kind: Annotated[str | None, Option("--kind", metavar="KIND", help="Such as function, method or class.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, metavar="N", help="At most this many.")] = 20,
    graph: GraphName = None,
    as_json: context.Json = False,
) -> None:
    """Find symbols by name.

    Example: `agentmem code search verify token --kind function`
    """
    found = context.memory().code.search(" ".join(words), kind, limit, graph=graph)
    if as_json:
        output.as_json(found)
    else:
        _print_rows([(symbol.place, symbol.label, symbol.kind) for symbol in found], "Nothing found.")


@command.command()
def show(symbol: SymbolName, graph: GraphName = None, as_json: context.Json = False) -> None:
    """Print a symbol's source.

    Example: `agentmem code show Session.refresh`
    """
    found = context.memory().code.show(symbol, graph=graph)
    if as_json:
        output.as_json(found)
        return
    for source in found:
        output.out((f"{source.symbol.place}-{source.symbol.end_line}", "cyan"), (f"  {source.symbol.kind}", "dim"))
        output.out(source.text + "\n")


@command.command()
def callers(
    symbol: SymbolName, limit: context.Limit = None, graph: GraphName = None, as_json: context.Json = False
) -> None:
    """List where a symbol is used. An edge that is only a match of names is marked as a guess.

    Example: `agentmem code callers verify_token`
    """
    edges = context.memory().code.callers(symbol, limit, graph=graph)
    if as_json:
        output.as_json(edges)
        return
    callees = {edge.callee.key: edge.callee for edge in edges}
    for key, callee in callees.items():
        if len(callees) > 1:
            output.out((f"{callee.label}  {callee.place}", "bold"))
        _print_rows([_caller_row(edge) for edge in edges if edge.callee.key == key])
    if not edges:
        output.note("Nothing uses it.")


@command.command()
def callees(
    symbol: SymbolName, limit: context.Limit = None, graph: GraphName = None, as_json: context.Json = False
) -> None:
    """List what a symbol uses.

    Example: `agentmem code callees login`
    """
    edges = context.memory().code.callees(symbol, limit, graph=graph)
    if as_json:
        output.as_json(edges)
    else:
        rows = [(edge.callee.place, edge.callee.label, edge.remark) for edge in edges]
        _print_rows(list(dict.fromkeys(rows)), "It uses nothing in this repository.")


@command.command()
def impact(
    symbols: Annotated[list[str] | None, Argument(metavar="SYMBOL", help="Symbols or files.")] = None,
    depth: Annotated[int, Option(min=1, metavar="N", help="How many calls away to look.")] = 2,
    diff: Annotated[bool, Option("--diff", help="Start from what you have changed and not committed.")] = False,
    base: Annotated[str | None, Option(metavar="REV", help="With --diff: all changes since this branch.")] = None,
    graph: GraphName = None,
    as_json: context.Json = False,
) -> None:
    """Show what a change reaches: the code, the tests, and the memories attached to them.

    Example: `agentmem code impact --diff --base main`
    """
    if base and not diff:
        raise UsageError("--base goes with --diff")
    since = (base or "HEAD") if diff else None
    found = context.memory().code.impact(*symbols or (), depth=depth, diff=since, graph=graph)
    if as_json:
        output.as_json(found)
        return
    _print_part("Changed", [(symbol.place, symbol.label, "") for symbol in found.changed])
    _print_part("Reaches", [_reached_row(entry) for entry in found.reached])
    _print_part("Tests", [_reached_row(entry) for entry in found.tests])
    _print_part("Memories", [(asset.id, asset.summary, "") for asset in found.memories])
    if not found.tests:
        output.note(f"No test is reached at depth {depth}." if found.changed else "Nothing has changed.")


@command.command("map")
def map_(budget: context.Budget = 1000, graph: GraphName = None, as_json: context.Json = False) -> None:
    """Print the most central symbols. An agent that is equipped with the graph gets this in its loadout.

    Example: `agentmem code map --budget 500`
    """
    text = context.memory().code.map(budget or 1000, graph=graph)
    if as_json:
        output.as_json({"text": text})
    else:
        output.out(text)


def _caller_row(edge: Edge) -> tuple[str, str, str]:
    return f"{edge.caller.path}:{edge.line}", edge.caller.label, edge.remark


def _reached_row(entry: Reached) -> tuple[str, str, str]:
    return entry.symbol.place, entry.symbol.label, entry.remark


def _print_rows(rows: Sequence[tuple[str, str, str]], if_none: str = "") -> None:
    width = min(max((len(place) for place, _, _ in rows), default=0), WIDEST_COLUMN)
    for place, name, remark in rows:
        output.out((place.ljust(width), "cyan"), f"  {name}", (f"  ({remark})" if remark else "", "dim"))
    if not rows:
        output.note(if_none)


def _print_part(title: str, rows: Sequence[tuple[str, str, str]]) -> None:
    if rows:
        output.out((f"{title} ({len(rows):,})", "bold"))
        _print_rows([(f"  {place}", name, remark) for place, name, remark in rows[:SHOWN_ROWS]])
    if len(rows) > SHOWN_ROWS:
        output.out((f"  … {len(rows) - SHOWN_ROWS:,} more: --json has them all", "dim"))


def _print_graphs(graphs: Sequence[GraphInfo]) -> None:
    for info in graphs:
        output.out(str(info))
        output.skipped(info.skipped)
    if not graphs:
        output.note("There is no code graph yet: run `agentmem code add DIR`.")
