"""Teams: who can see an asset, and proposing one with a preview of all that would leave."""

from typing import TYPE_CHECKING

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.browsing import asset_page
from agentmem_cli.hub.pages.markup import address
from agentmem_cli.hub.pages.visits import Visit
from agentmem_cli.hub.server import status_of

if TYPE_CHECKING:
    from agentmem_cli.team.proposing import Preview


def access(visit: Visit) -> Response:
    memory = visit.memory
    asset = memory.show(visit.name)
    agents = {agent: memory.as_(agent=agent).layers.why_visible(asset.path) for agent in agent_names(memory)}
    return asset_page(visit, "access", asset, access=memory.teams.access(asset.path), agents=agents)


def preview(visit: Visit) -> Response:
    try:
        return _page(visit, _preview(visit))
    except AgentmemError as error:
        return _page(visit, None, str(error), status_of(error, 409))


def propose(visit: Visit) -> Response:
    fresh = _preview(visit)
    if fresh is None or fresh.digest != visit.text("digest"):
        return _page(
            visit, fresh, "Nothing was sent: it has changed since the preview. This is what would leave now.", 409
        )
    proposed = visit.memory.teams.propose(fresh)
    return visit.go(
        address("show", visit.name), f"Proposed to {proposed.team}. {proposed.url or 'It waits for review.'}"
    )


def _preview(visit: Visit) -> "Preview | None":
    """None for someone who is in no team."""
    teams = visit.memory.teams
    joined = [team.name for team in teams.list()]
    if not joined:
        return None
    return teams.preview(
        visit.memory.show(visit.name).path,
        team=visit.text("team") or joined[0],
        visibility=visit.text("visibility"),
        acl=[visit.text("acl")],
        evidence=not visit.text("unquoted"),
    )


def _page(visit: Visit, preview: "Preview | None", error: str = "", status: int = 200) -> Response:
    choices = {name: visit.text(name) for name in ("team", "visibility", "acl", "unquoted")}
    asset, teams = visit.memory.show(visit.name), visit.memory.teams.list()
    return asset_page(visit, "share", asset, status, preview=preview, teams=teams, choices=choices, error=error)
