"""Search. The hits from one conversation or document stand together, at the place of the best of them."""

from typing import NamedTuple

from starlette.responses import Response

from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sections import SECTIONS
from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace.assets import Asset

MOST_HITS = 200
RESULTS_PER_PAGE = 15


class Result(NamedTuple):
    asset: Asset
    hits: list[Hit]


def show(request: PageRequest) -> Response:
    memory, query = request.memory, request.text("q").strip()
    section, everything = SECTIONS.get(request.text("in")), bool(request.text("all"))
    narrowed = {name: request.text(name).strip() for name in ("branch", "file")}
    kinds = section.kinds if section else ()
    hits = memory.search(query, kinds=kinds, limit=MOST_HITS, all=everything, **narrowed) if query else []
    by_path: dict[str, list[Hit]] = {}
    for hit in hits:
        by_path.setdefault(hit.path, []).append(hit)
    paths = request.paged(list(by_path), RESULTS_PER_PAGE)
    assets = {asset.path: asset for asset in memory.list(*paths.items, all=True)} if hits else {}
    return request.page(
        "search",
        query=query,
        section=section,
        everything=everything,
        narrowed=narrowed,
        results=[Result(assets[path], by_path[path]) for path in paths.items if path in assets],
        paging=paths,
        hit_count=len(hits),
        is_cut_off=len(hits) == MOST_HITS,
        suggestion=memory.suggest(query) if query and not hits else "",
    )
