"""Teams: who can see an asset, and proposing one with a preview of all that would leave."""

from typing import TYPE_CHECKING

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.browse import asset_page
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.server import status_of
from agentmem_cli.workspace.assets import NOT_RECALLED

if TYPE_CHECKING:
    from agentmem_cli.team.propose import Preview


def access(request: PageRequest) -> Response:
    memory = request.memory
    asset = memory.show(request.name)
    agents = {agent: memory.as_(agent=agent).layers.why_visible(asset.path) for agent in agent_names(memory)}
    return asset_page(
        request,
        "access",
        asset,
        access=memory.teams.access(asset.path),
        agents=agents,
        not_current=NOT_RECALLED,
    )


def share(request: PageRequest) -> Response:
    """It proposes only when the form names the digest of the preview that it would send."""
    try:
        preview = _preview(request)
    except AgentmemError as error:
        return _page(request, None, str(error), status_of(error, 409))
    if request.http.method != "POST" or not request.text("digest"):
        return _page(request, preview)
    if preview is None or preview.digest != request.text("digest"):
        return _page(
            request, preview, "Nothing was sent: it changed after the preview. This is what would leave now.", 409
        )
    proposed = request.memory.teams.propose(preview)
    return request.redirect(
        address("show", request.name), f"Proposed to {proposed.team}. {proposed.url or 'It awaits review.'}"
    )


def _preview(request: PageRequest) -> "Preview | None":
    """None while there is nothing to propose, or no team to propose it to."""
    teams, asset = request.memory.teams, request.memory.show(request.name)
    team = asset.team or request.text("team") or next((team.name for team in teams.list()), "")
    if request.text("unshare"):
        return teams.preview_unshare(asset.path, team=team)
    if not team or (asset.team and not request.text("text")):
        return None
    return teams.preview(
        asset.path,
        team=team,
        visibility=request.text("visibility"),
        acl=[request.text("acl")],
        evidence=not request.text("unquoted"),
        text=request.text("text") if asset.team else None,
    )


def _page(request: PageRequest, preview: "Preview | None", error: str = "", status: int = 200) -> Response:
    choices = {name: request.text(name) for name in ("team", "visibility", "acl", "unquoted", "text", "unshare")}
    asset, teams = request.memory.show(request.name), request.memory.teams.list()
    return asset_page(request, "share", asset, status, preview=preview, teams=teams, choices=choices, error=error)
