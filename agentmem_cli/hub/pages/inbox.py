"""The Inbox: drafts, conflicts, stale memories and team proposals that wait for a decision."""

from starlette.responses import Response

from agentmem_cli.curate.inbox import KINDS
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.hub.pages.notices import Notice, sentence
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.team.sync import Synced
from agentmem_cli.workspace.text import counted, one_line

ITEMS_PER_PAGE = 50  # of each kind


def show(request: PageRequest) -> Response:
    memory, error = request.memory, ""
    try:
        proposals = memory.teams.proposals(fetch=False)
    except AgentmemError as failure:  # a team's broken clone must not hide the user's own items
        proposals, error = [], sentence(failure)
    items = memory.inbox.items()
    request.set_inbox_count(len(items))
    groups = {
        kind: request.paged([item for item in items if item.kind == kind], ITEMS_PER_PAGE, kind) for kind in KINDS
    }
    teams = {team.name: team for team in memory.teams.list()}
    return request.page("inbox", here="inbox", groups=groups, proposals=proposals, teams=teams, error=error)


def review(request: PageRequest) -> Response:
    """The form names the commit that was shown, so a proposal that has moved since is not found."""
    teams, action = request.memory.teams, request.text("action")
    if action == "accept":
        done, proposal = "Accepted", teams.accept(request.name, request.text("team"))
    elif action == "reject":
        proposal = teams.reject(request.name, request.text("team"))
        done = "Withdrew" if proposal.proposed_by == request.memory.user else "Rejected"
    else:
        raise UsageError("a proposal is accepted or rejected")
    return request.redirect(request.back or "/inbox", f"{done}: {proposal.title}")


def sync(request: PageRequest) -> Response:
    notices = [notice for synced in request.memory.teams.sync() for notice in _news(synced)]
    return request.redirect(request.back or "/inbox", *notices or [Notice("There is no team to sync with.", "warn")])


def _news(synced: Synced) -> list[Notice]:
    """A sync tells each thing only once, so all of it is shown."""
    if synced.error:
        return [Notice(f"Could not sync {synced.team}, which is recalled as it was: {synced.error}", "bad")]
    lines = [f"{change.action} {change.kind} {change.id}: {one_line(change.summary, 120)}" for change in synced.changes]
    news = counted(len(lines), "change") if lines else "nothing new was merged"
    notices = [Notice(f"Synced {synced.team}: {news}.", lines=[line.removesuffix(": ") for line in lines])]
    return notices + [Notice(note, "warn") for note in synced.notes]
