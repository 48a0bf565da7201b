"""Reading links: what an asset links to and what links to it, among all that the viewer may read."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.hits import Hit
from agentmem_cli.wiki import markup
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import slug

PER_HOP = 5  # pages that each hop adds to a search
DECAY = 0.5  # of the score, with each hop
_NO_LINKS = ("session", "loadout")  # `[[ -f x ]]` in a transcript is shell


@dataclass(frozen=True, slots=True)
class Links:
    links: list[Asset]
    backlinks: list[Asset]
    broken: list[str]  # names that lead to nothing that the viewer may read
    targets: dict[str, str]  # each name as it is written, to its path


@dataclass(frozen=True, slots=True)
class WikiNode:
    id: str
    path: str
    title: str
    community: int


@dataclass(frozen=True, slots=True)
class WikiGraph:
    nodes: list[WikiNode]
    edges: list[tuple[str, str]]  # paths


class Directory:
    """Finds a link's target as Obsidian does: by file name, whatever the folder or letter case."""

    def __init__(self, view: View, scope: Scope) -> None:
        self._view, self._scope = view, scope
        self._files: dict[str, int] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        for file in view.files(scope):
            if file.kind not in _NO_LINKS:
                self._files[file.path] = file.id
                stem = posixpath.splitext(layout.team_of(file.path)[1])[0]
                for spelling in {file.name.casefold(), file.asset_id.casefold(), stem.casefold()}:
                    self._named[spelling].append(file.path)

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def load(self, paths: Iterable[str]) -> list[Asset]:
        files = [self._files[path] for path in dict.fromkeys(paths)]
        loaded = self._view.load(files)
        return [loaded[file] for file in files if file in loaded]

    def targets(self, path: str, text: str) -> dict[str, str]:
        """Each name that a text links to, with its path, or with "" if it is broken."""
        found = {}
        for link in markup.links_in(text) if "[[" in text or ".md" in text else ():
            if name := (link["page"] or "").strip():
                if not name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")):
                    found[name] = self._find(path, name.removesuffix(".md"))
            elif (address := unquote(link["target"] or "").partition("#")[0]).endswith(".md"):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), address))
                if not markup.is_external(address):
                    found[address] = target if target in self._files else ""
        return found

    def linked_from(self, asset: Asset) -> list[str]:
        found = self.targets(asset.path, asset.text).values()
        return [path for path in dict.fromkeys(found) if path and path != asset.path]

    def linking_to(self, asset: Asset) -> list[str]:
        # Any link to it holds the words of its name, or its id. Only ASCII words are found in any letter case.
        words = [word for word in slug(asset.name, 200).split("-") if word.isascii()]
        others = self._view.containing(self._scope, ["[[", *words], ["](", *words, ".md"], [f"[[{asset.id}"])
        return [other.path for other in others if other.path in self._files and asset.path in self.linked_from(other)]

    def _find(self, source: str, name: str) -> str:
        team, folder = layout.team_of(source)[0], posixpath.dirname(source)
        paths = self._named.get(name.casefold()) or self._named.get(slug(name, 200), [])
        if team:  # a team's page means the team's pages, not whatever the reader has of that name
            paths = [path for path in paths if layout.team_of(path)[0] == team]
        return min(
            paths, key=lambda p: (posixpath.dirname(p) != folder, layout.kind_of(p) != "wiki", len(p), p), default=""
        )


def links_of(view: View, asset: Asset) -> Links:
    directory = Directory(view, Scope(all_projects=True))
    targets = {} if asset.kind in _NO_LINKS else directory.targets(asset.path, asset.text)
    found = {name: path for name, path in targets.items() if path}
    outward = directory.load(path for path in found.values() if path != asset.path)
    return Links(outward, directory.load(directory.linking_to(asset)), sorted(targets.keys() - found.keys()), found)


def graph_of(view: View) -> WikiGraph:
    pages = sorted(view.assets(Scope(["wiki"])), key=lambda page: page.path)
    directory, paths = Directory(view, Scope()), {page.path for page in pages}
    edges = [(page.path, target) for page in pages for target in directory.linked_from(page) if target in paths]
    indexes = {page.path for page in pages if page.type == "index"}  # they would join everything into one
    communities = _communities([page.path for page in pages], [edge for edge in edges if indexes.isdisjoint(edge)])
    return WikiGraph(
        [WikiNode(page.id, page.path, page.title or page.name, communities[page.path]) for page in pages], edges
    )


def _communities(nodes: list[str], edges: list[tuple[str, str]]) -> dict[str, int]:
    """Label propagation: each page joins the group that most of its neighbours are in."""
    neighbours = defaultdict(list)
    for one, other in edges:
        neighbours[one].append(other)
        neighbours[other].append(one)
    labels = {node: number for number, node in enumerate(nodes)}
    for _ in range(10):
        for node in nodes:
            if votes := Counter(labels[other] for other in neighbours[node]):
                labels[node] = max(sorted(votes), key=votes.__getitem__)
    numbers = {label: number for number, (label, _) in enumerate(Counter(labels.values()).most_common())}
    return {node: numbers[label] for node, label in labels.items()}


def follow(view: View, hits: list[Hit], hops: int, scope: Scope) -> list[Hit]:
    directory, hits = Directory(view, scope), list(hits)
    seen = {hit.path for hit in hits}
    frontier = {hit.path: hit.score for hit in reversed(hits) if hit.path in directory}
    for _ in range(hops):
        pull: dict[str, float] = defaultdict(float)
        nearest: dict[str, tuple[float, str]] = {}
        for asset in directory.load(sorted(frontier, key=frontier.__getitem__, reverse=True)):
            if asset.type == "index":
                continue
            outward, inward = directory.linked_from(asset), directory.linking_to(asset)
            for weight, paths, how in ((1, outward, "linked from"), (0.5, inward, "links to")):
                for path in set(paths) - seen:
                    pull[path] += weight * frontier[asset.path]
                    nearest.setdefault(path, (frontier[asset.path] * DECAY, f"{how} {asset.id}"))
        ranked = directory.load(sorted(pull, key=lambda path: (-pull[path], path))[: PER_HOP * 2])
        reached = [asset for asset in ranked if asset.type != "index"][:PER_HOP]
        hits += [hit for asset in reached for hit in _opening(view, asset, *nearest[asset.path])]
        frontier = {asset.path: nearest[asset.path][0] for asset in reached}
        seen.update(frontier)
    return hits


def _opening(view: View, asset: Asset, score: float, note: str) -> list[Hit]:
    passage = view.first_passage(asset)
    if passage is None:
        return []
    standing = (asset.status, asset.date, asset.owner, asset.visibility, asset.team, asset.project)
    return [Hit(asset.id, asset.kind, asset.path, *passage, round(score, 4), *standing, notes=(note,))]
