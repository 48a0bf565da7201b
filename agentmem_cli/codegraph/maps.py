"""A map of a repository: its most central symbols, listed under their files."""

from agentmem_cli.codegraph.answers import Symbol
from agentmem_cli.codegraph.loader import GraphLoader, run_quickly
from agentmem_cli.codegraph.ranking import last_ranking
from agentmem_cli.index.view import View
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import count_tokens, one_line


def loadout_map(view: View, asset: Asset, tokens: int) -> str:
    """The map as it was last worked out, or "". An agent is waiting, so a new one is made in the background."""

    def work(loader: GraphLoader) -> str:
        graph = loader.open(asset)
        if graph is None:
            return ""
        if graph.store.get_meta("ranked") != graph.store.get_meta("revision"):
            loader.refresh_later(asset, graph.root)
        heading = f"### Map of {asset.name} [{asset.id}]\n"
        body = as_map(last_ranking(graph), tokens - count_tokens(heading))
        return heading + body if body else ""

    return run_quickly(view, work) or ""


def as_map(symbols: list[Symbol], tokens: int) -> str:
    """As many symbols as fit. The file of the first comes first."""
    files: dict[str, list[Symbol]] = {}
    for symbol in symbols:
        tokens -= count_tokens(_line(symbol) + "\n")
        if symbol.path not in files:
            tokens -= count_tokens(symbol.path + "\n")
        if tokens < 0:
            break
        files.setdefault(symbol.path, []).append(symbol)
    lines = []
    for path, chosen in files.items():
        lines += [path, *map(_line, sorted(chosen, key=lambda symbol: symbol.line))]
    return "\n".join(lines)


def _line(symbol: Symbol) -> str:
    # A variable's value is left out: it could be a secret, and a map goes into every prompt.
    owner = symbol.name.rpartition(".")[0]
    described = symbol.name if symbol.kind == "variable" else one_line(symbol.signature, 100)
    return f"  {owner}: {described}" if owner else f"  {described}"
