"""Reading links: what an asset links to and what links to it, among all that the viewer may read."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace import kinds, layout, markdown
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import slug

PAGES_PER_HOP = 5
SCORE_PER_HOP = 0.5  # a linked page scores this share of the hit that led to it
_NO_LINKS = kinds.having(kinds.Trait.NO_LINKS)
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")


@dataclass(frozen=True, slots=True)
class Links:
    links: list[Asset]
    backlinks: list[Asset]
    broken: list[str]  # names that lead to nothing that the viewer may read
    targets: dict[str, str]  # the path of each name, as the name is written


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


class LinkResolver:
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
        for link in markdown.links(text):
            name = (link["page"] or "").strip()
            address = unquote(link["target"] or "").partition("#")[0]
            if name and not name.lower().endswith(_ATTACHMENTS):
                found[name] = self._find(path, name.removesuffix(".md"))
            elif address.endswith(".md") and not markdown.is_external(address):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), address))
                found[address] = target if target in self._files else ""
        return found

    def outgoing(self, asset: Asset) -> list[str]:
        found = self.targets(asset.path, asset.text).values()
        return [path for path in dict.fromkeys(found) if path and path != asset.path]

    def incoming(self, asset: Asset) -> list[str]:
        # Any link to it holds the words of its name, or its id. Only ASCII words are found in any letter case.
        words = [word for word in slug(asset.name, 200).split("-") if word.isascii()]
        others = self._view.containing(self._scope, ["[[", *words], ["](", *words, ".md"], [f"[[{asset.id}"])
        return [other.path for other in others if other.path in self._files and asset.path in self.outgoing(other)]

    def _find(self, source: str, name: str) -> str:
        team, folder = layout.team_of(source)[0], posixpath.dirname(source)
        paths = self._named.get(name.casefold()) or self._named.get(slug(name, 200), [])
        if team:  # a team's page means the team's pages, not whatever the reader has of that name
            paths = [path for path in paths if layout.team_of(path)[0] == team]

        def distance(path: str) -> tuple[bool, bool, int, str]:
            return posixpath.dirname(path) != folder, layout.kind_of(path) != "wiki", len(path), path

        return min(paths, key=distance, default="")


def links_of(view: View, asset: Asset) -> Links:
    resolver = LinkResolver(view, Scope(all_projects=True))
    targets = {} if asset.kind in _NO_LINKS else resolver.targets(asset.path, asset.text)
    found = {name: path for name, path in targets.items() if path}
    outward = resolver.load(path for path in found.values() if path != asset.path)
    return Links(outward, resolver.load(resolver.incoming(asset)), sorted(targets.keys() - found.keys()), found)


def graph_of(view: View) -> WikiGraph:
    pages = sorted(view.assets(Scope(["wiki"])), key=lambda page: page.path)
    resolver, paths = LinkResolver(view, Scope()), {page.path for page in pages}
    edges = [(page.path, target) for page in pages for target in resolver.outgoing(page) if target in paths]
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
    resolver, hits = LinkResolver(view, scope), list(hits)
    seen = {hit.path for hit in hits}
    scores = {hit.path: hit.score for hit in reversed(hits) if hit.path in resolver}  # of the last hop's pages
    for _ in range(hops):
        votes: dict[str, float] = defaultdict(float)
        origins: dict[str, tuple[float, str]] = {}  # a score and a note, from the best page that leads there
        for asset in resolver.load(sorted(scores, key=scores.__getitem__, reverse=True)):
            if asset.type == "index":  # it links to everything
                continue
            outgoing, incoming = resolver.outgoing(asset), resolver.incoming(asset)
            for weight, paths, how in ((1, outgoing, "linked from"), (0.5, incoming, "links to")):
                for path in set(paths) - seen:
                    votes[path] += weight * scores[asset.path]
                    origins.setdefault(path, (scores[asset.path] * SCORE_PER_HOP, f"{how} {asset.id}"))
        ranked = resolver.load(sorted(votes, key=lambda path: (-votes[path], path))[: PAGES_PER_HOP * 2])
        reached = [asset for asset in ranked if asset.type != "index"][:PAGES_PER_HOP]
        scores = {}
        for asset in reached:
            scores[asset.path], note = origins[asset.path]
            if passage := view.first_passage(asset):
                fields = (asset.status, asset.date, asset.owner, asset.visibility, asset.team, asset.project)
                score = round(scores[asset.path], 4)
                hits.append(Hit(asset.id, asset.kind, asset.path, *passage, score, *fields, notes=(note,)))
        seen.update(scores)
    return hits
