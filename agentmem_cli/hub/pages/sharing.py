"""Teams: who can see an asset, and proposing one with a preview of all that would leave."""

from typing import TYPE_CHECKING

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.browsing import asset_page
from agentmem_cli.hub.pages.markup import address
from agentmem_cli.hub.pages.visits import Visit
from agentmem_cli.hub.server import status_of
from agentmem_cli.workspace.assets import NOT_RECALLED

if TYPE_CHECKING:
    from agentmem_cli.team.proposing import Preview


def access(visit: Visit) -> Response:
    memory = visit.memory
    asset = memory.show(visit.name)
    agents = {agent: memory.as_(agent=agent).layers.why_visible(asset.path) for agent in agent_names(memory)}
    return asset_page(
        visit,
        "access",
        asset,
        access=memory.teams.access(asset.path),
        agents=agents,
        not_current=NOT_RECALLED,
    )


def share(visit: Visit) -> Response:
    """It proposes only when the form names the digest of the preview that it would send."""
    try:
        preview = _preview(visit)
    except AgentmemError as error:
        return _page(visit, None, str(error), status_of(error, 409))
    if visit.request.method != "POST" or not visit.text("digest"):
        return _page(visit, preview)
    if preview is None or preview.digest != visit.text("digest"):
        return _page(
            visit, preview, "Nothing was sent: it changed after the preview. This is what would leave now.", 409
        )
    proposed = visit.memory.teams.propose(preview)
    return visit.go(address("show", visit.name), f"Proposed to {proposed.team}. {proposed.url or 'It awaits review.'}")


def _preview(visit: Visit) -> "Preview | None":
    """None while there is nothing to propose, or no team to propose it to."""
    teams, asset = visit.memory.teams, visit.memory.show(visit.name)
    team = asset.team or visit.text("team") or next((team.name for team in teams.list()), "")
    if visit.text("unshare"):
        return teams.preview_unshare(asset.path, team=team)
    if not team or (asset.team and not visit.text("text")):
        return None
    return teams.preview(
        asset.path,
        team=team,
        visibility=visit.text("visibility"),
        acl=[visit.text("acl")],
        evidence=not visit.text("unquoted"),
        text=visit.text("text") if asset.team else None,
    )


def _page(visit: Visit, preview: "Preview | None", error: str = "", status: int = 200) -> Response:
    choices = {name: visit.text(name) for name in ("team", "visibility", "acl", "unquoted", "text", "unshare")}
    asset, teams = visit.memory.show(visit.name), visit.memory.teams.list()
    return asset_page(visit, "share", asset, status, preview=preview, teams=teams, choices=choices, error=error)
