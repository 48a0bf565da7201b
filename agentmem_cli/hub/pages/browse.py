"""Reading: the overview, each layer's list, one asset, and its history."""

from starlette.responses import Response

from agentmem_cli.capture import sessions
from agentmem_cli.curate.edit import can_be_approved
from agentmem_cli.errors import NotFoundError
from agentmem_cli.hub.pages import filters
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sections import LAYERS, SECTIONS, section_of
from agentmem_cli.workspace.assets import ATOM_TYPES, Asset

ROWS_PER_PAGE = 50
TURNS_PER_PAGE = 200
SHORT_CONVERSATION = 20  # turns; a longer one opens as its outline


def overview(request: PageRequest) -> Response:
    memory = request.memory
    status = memory.status()
    counts = {name: sum(status.counts.get(kind, 0) for kind in section.kinds) for name, section in SECTIONS.items()}
    latest = {layer.name: memory.list(kinds=layer.kinds, limit=3) for layer in LAYERS}
    is_empty = not any(counts[name] for name in ("records", "atoms", "skills", "wiki"))
    return request.page(
        "overview", here="overview", counts=counts, latest=latest, problems=status.problems, is_empty=is_empty
    )


def browse(request: PageRequest) -> Response:
    section = SECTIONS.get(request.name)
    if section is None:
        raise NotFoundError("there is no such layer")
    chosen = {name: request.text(name) for name in ("tag", "project", "all", "unreviewed", "branch", "file")}
    tags = [chosen["tag"]] if chosen["tag"] else []
    branch, file = chosen["branch"].strip(), chosen["file"].strip()
    found = request.memory.list(kinds=section.kinds, tags=tags, all=bool(chosen["all"]), branch=branch, file=file)
    projects = sorted({chosen["project"], *(asset.project for asset in found)} - {""})
    if chosen["project"]:
        found = [asset for asset in found if asset.project == chosen["project"]]
    if chosen["unreviewed"]:
        found = list(filter(can_be_approved, found))
    return request.page(
        "browse",
        here=section.name,
        section=section,
        assets=request.paged(found, ROWS_PER_PAGE),
        chosen=chosen,
        projects=projects,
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
    start = (found or 0) // TURNS_PER_PAGE * TURNS_PER_PAGE
    is_outlined = len(turns) > SHORT_CONVERSATION and not (line or request.text("all") or request.text("from"))
    return asset_page(
        request,
        "show",
        asset,
        why=why,
        trail=memory.layers.trail(asset.path),
        body=body,
        outline=memory.outline(asset.path) if is_outlined else None,
        is_long=len(turns) > SHORT_CONVERSATION,
        turns=request.paged(turns, TURNS_PER_PAGE, default=start),
        found=None if found is None else turns[found],
        access=memory.teams.access(asset.path) if asset.list_field("shared") else None,
        backlinks=backlinks,
        agents=agent_names(memory),
    )


def history(request: PageRequest) -> Response:
    asset = request.memory.show(request.name)
    return asset_page(request, "history", asset, revisions=request.memory.history(asset.path))


def asset_page(request: PageRequest, template: str, asset: Asset, status: int = 200, **values: object) -> Response:
    section = section_of(asset.kind)
    return request.page(template, status, asset=asset, tab=template, here=section.name if section else "", **values)
