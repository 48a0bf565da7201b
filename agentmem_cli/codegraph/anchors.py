"""Which memories are about which code. Nothing is written into a memory: what it names are its anchors."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial
from pathlib import Path

from agentmem_cli.codegraph.answers import Symbol
from agentmem_cli.codegraph.checkouts import MOST_PARSED, Anchor, Checkout
from agentmem_cli.codegraph.graph import CodeGraph
from agentmem_cli.codegraph.loader import GraphLoader
from agentmem_cli.codegraph.registrations import repository_of
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.index.view import Scope, View
from agentmem_cli.triggers.mentions import Mentions, mentions_in
from agentmem_cli.workspace import kinds, projects, renames
from agentmem_cli.workspace.assets import Asset

KINDS = kinds.having(kinds.Trait.ADVICE)
_WORD = re.compile(r"[\w$]++")
_TYPE_ORDER = {"constraint": 0, "lesson": 1, "decision": 2}  # other types follow


def checkouts(loader: GraphLoader) -> dict[str, Checkout]:
    """By repository: those of the graphs that the viewer may use, and the project's that the viewer is in."""
    found: dict[str, Checkout] = {}
    for asset in loader.registered(all_projects=True):
        root = loader.root_of(asset)
        if root and root.is_dir():
            top, repository = projects.checkout_of(root) or root, repository_of(asset)
            if top == root:
                found[repository] = Checkout(top, repository, partial(loader.open, asset))
            found.setdefault(repository, Checkout(top, repository))
    project = loader.view.project
    if project and project not in found and renames.name_of(loader.view.workspace, loader.here) == project:
        found[project] = Checkout(projects.checkout_of(loader.here.resolve()) or loader.here, project)
    return found


def attached_to_file(loader: GraphLoader, file: Path) -> list[Asset]:
    holding = [checkout for checkout in checkouts(loader).values() if file.is_relative_to(checkout.root)]
    if not holding:
        return []
    checkout = max(holding, key=lambda checkout: len(checkout.root.parts))
    path = file.relative_to(checkout.root).as_posix()
    candidates = _anchored(loader.view, checkout, [path])
    found = [asset for asset, anchors in candidates if any(anchor.covers(path) for anchor in anchors)]
    return sorted(found, key=lambda asset: (not asset.pinned, _TYPE_ORDER.get(asset.type, len(_TYPE_ORDER))))


def attached_to_symbols(loader: GraphLoader, graph: CodeGraph, symbols: list[Symbol], base: str = "") -> list[Asset]:
    """Those that name one of the symbols, its class or its file. The order of the symbols is kept."""
    top = projects.checkout_of(graph.root) or graph.root
    known = (checkout for checkout in checkouts(loader).values() if checkout.root == top)
    checkout = next(known, None) or Checkout(top, renames.name_of(loader.view.workspace, top))
    start = "".join(f"{part}/" for part in graph.root.relative_to(top).parts)

    def is_about(anchor: Anchor, symbol: Symbol) -> bool:
        is_inside = not anchor.symbol or symbol.is_file or f"{symbol.name}.".startswith(f"{anchor.symbol}.")
        return is_inside and anchor.covers(start + symbol.path)

    paths = {start + symbol.path for symbol in symbols}
    # A symbol that the work tree has deleted is found only in the base commit, and its memories matter most.
    states = [checkout, checkout.as_committed(base)] if base else [checkout]
    found: dict[str, tuple[int, Asset]] = {}
    for state in states:
        for asset, anchors in _anchored(loader.view, state, paths):
            for position, symbol in enumerate(symbols):
                if any(is_about(anchor, symbol) for anchor in anchors):
                    found[asset.path] = (position, asset)
                    break
    return [asset for _, asset in sorted(found.values(), key=lambda pair: pair[0])]


def _anchored(view: View, checkout: Checkout, paths: Collection[str]) -> Iterator[tuple[Asset, list[Anchor]]]:
    """The memories that may be about these files, with their anchors. Quick tests of words spare most lookups."""
    in_paths = {word for path in paths for word in _WORD.findall(path.rpartition(".")[0] or path)}
    words = {path: set(_WORD.findall(checkout.text(path) or "")) for path in paths}

    @cache
    def may_be_defined(name: str) -> bool:
        holding = [path for path in paths if name in words[path]]
        defined = (last_name(symbol) for path in holding for symbol in checkout.definitions(path) or ())
        return bool(holding) and (len(paths) > MOST_PARSED or name in defined)

    for asset in view.assets(Scope(KINDS, all_projects=True)):
        if asset.project in ("", view.project, checkout.repository):
            paths_named, modules, symbols = mentions_in(asset.text)
            symbols = [name for name in symbols if may_be_defined(last_name(name))]
            if symbols or not in_paths.isdisjoint(_WORD.findall(" ".join(paths_named + modules))):
                yield asset, checkout.anchors(Mentions(paths_named, modules, symbols))
