"""The Inbox: drafts, conflicts, stale memories and team proposals that wait for a decision."""

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.hub.pages.page_requests import PageRequest

SHOWN_PER_KIND = 50


def show(request: PageRequest) -> Response:
    memory, error = request.memory, ""
    try:
        proposals = memory.teams.proposals(fetch=False)
    except AgentmemError as failure:  # a team's broken clone must not hide the user's own items
        proposals, error = [], str(failure)
    items = [item for item in memory.inbox.items() if item.asset]  # proposals are shown in full instead
    roles = {team.name: team.role for team in memory.teams.list()}
    return request.page(
        "inbox", here="inbox", items=items, proposals=proposals, roles=roles, shown=SHOWN_PER_KIND, error=error
    )


def settle(request: PageRequest) -> Response:
    asset = request.memory.inbox.settle(request.name, request.text("action"))
    return request.redirect("/inbox", f"Settled, and now {asset.status}: {asset.summary}")


def review(request: PageRequest) -> Response:
    """The form names the commit that was shown, so a proposal that has moved since is not found."""
    teams, action = request.memory.teams, request.text("action")
    if action == "accept":
        proposal = teams.accept(request.name, request.text("team"))
    elif action == "reject":
        proposal = teams.reject(request.name, request.text("team"))
    else:
        raise UsageError("a proposal is accepted or rejected")
    return request.redirect("/inbox", f"{action.capitalize()}ed: {proposal.title}")


def sync(request: PageRequest) -> Response:
    failures = [synced.error for synced in request.memory.teams.sync() if synced.error]
    return request.redirect("/inbox", f"Could not sync: {failures[0]}" if failures else "Synced.")
