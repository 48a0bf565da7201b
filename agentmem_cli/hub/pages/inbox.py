"""What waits for a person, each settled in a click."""

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.hub.pages.visits import Visit

SHOWN = 50  # of each kind


def show(visit: Visit) -> Response:
    memory, error = visit.memory, ""
    try:
        proposals = memory.teams.proposals(fetch=False)
    except AgentmemError as failure:  # a team's broken clone must not hide the user's own items
        proposals, error = [], str(failure)
    items = [item for item in memory.inbox.items() if item.asset]  # proposals are shown in full instead
    roles = {team.name: team.role for team in memory.teams.list()}
    return visit.page("inbox", here="inbox", items=items, proposals=proposals, roles=roles, shown=SHOWN, error=error)


def settle(visit: Visit) -> Response:
    asset = visit.memory.inbox.settle(visit.name, visit.text("action"))
    return visit.go("/inbox", f"Settled, and now {asset.status}: {asset.summary}")


def review(visit: Visit) -> Response:
    """The form names the commit that was shown, so a proposal that has moved since is not found."""
    teams, action = visit.memory.teams, visit.text("action")
    if action not in ("accept", "reject"):
        raise UsageError("a proposal is accepted or rejected")
    proposal = (teams.accept if action == "accept" else teams.reject)(visit.name, visit.text("team"))
    return visit.go("/inbox", f"{action.capitalize()}ed: {proposal.title}")


def sync(visit: Visit) -> Response:
    failures = [synced.error for synced in visit.memory.teams.sync() if synced.error]
    return visit.go("/inbox", f"Could not sync: {failures[0]}" if failures else "Synced.")
