"""Reading: the overview, search, each layer's list, one asset, and its history."""

from starlette.responses import Response

from agentmem_cli.capture import sessions
from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.pages import filters
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sections import LAYERS, SECTIONS, section_of
from agentmem_cli.workspace.assets import ATOM_TYPES, Asset

MAX_HITS = 30
ROWS_PER_PAGE = 50
TURNS_PER_PAGE = 200


def overview(request: PageRequest) -> Response:
    memory = request.memory
    status = memory.status()
    counts = {name: sum(status.counts.get(kind, 0) for kind in section.kinds) for name, section in SECTIONS.items()}
    latest = {layer.name: memory.list(kinds=layer.kinds, limit=3) for layer in LAYERS}
    return request.page("overview", here="overview", counts=counts, latest=latest, problems=status.problems)


def search(request: PageRequest) -> Response:
    query, section = request.text("q").strip(), SECTIONS.get(request.text("in"))
    everything, kinds = bool(request.text("all")), section.kinds if section else ()
    hits = request.memory.search(query, kinds=kinds, limit=MAX_HITS, all=everything) if query else []
    suggestion = request.memory.suggest(query) if query and not hits else ""
    return request.page("search", query=query, section=section, everything=everything, hits=hits, suggestion=suggestion)


def browse(request: PageRequest) -> Response:
    section = SECTIONS.get(request.name)
    if section is None:
        raise NotFoundError("there is no such layer")
    tag, everything, start = request.text("tag"), bool(request.text("all")), request.number("from")
    found = request.memory.list(kinds=section.kinds, tags=[tag] if tag else (), all=everything)
    return request.page(
        "browse",
        here=section.name,
        section=section,
        assets=found[start : start + ROWS_PER_PAGE],
        paging=(start, ROWS_PER_PAGE, len(found)),
        tag=tag,
        everything=everything,
        types=ATOM_TYPES,
    )


def show(request: PageRequest) -> Response:
    memory = request.memory
    why = memory.why(request.name)
    asset, line = why.asset, request.number("line")
    turns, body, backlinks = [], "", []
    if asset.kind == "session":
        turns = sessions.parse(asset.text, asset.line)
    if not turns:
        links = memory.wiki.links(asset.path)
        body = filters.rendered(asset.text, asset.path, links.targets, asset.title, line - asset.line)
        backlinks = links.backlinks
    # A search hit names a line: mark the turn that holds it, and open on that turn's page.
    found = max((at for at, turn in enumerate(turns) if turn.line <= line), default=None)
    start = request.number("from", (found or 0) // TURNS_PER_PAGE * TURNS_PER_PAGE)
    return asset_page(
        request,
        "show",
        asset,
        why=why,
        trail=memory.layers.trail(asset.path),
        body=body,
        turns=turns[start : start + TURNS_PER_PAGE],
        found=None if found is None else turns[found],
        paging=(start, TURNS_PER_PAGE, len(turns)),
        backlinks=backlinks,
        agents=agent_names(memory),
    )


def history(request: PageRequest) -> Response:
    asset = request.memory.show(request.name)
    return asset_page(request, "history", asset, revisions=request.memory.history(asset.path))


def asset_page(request: PageRequest, template: str, asset: Asset, status: int = 200, **values: object) -> Response:
    section = section_of(asset.kind)
    return request.page(template, status, asset=asset, tab=template, here=section.name if section else "", **values)
