"""Teams: who can see an asset, and proposing one with a preview of all that would leave."""

from typing import NamedTuple

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError, ConflictError, UsageError
from agentmem_cli.hub.pages.agents import agent_names
from agentmem_cli.hub.pages.browse import asset_page
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.notices import sentence
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.server import status_of
from agentmem_cli.memory import Memory
from agentmem_cli.team.propose import Preview
from agentmem_cli.workspace.access import parse_subject
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.yamltext import as_list


class ShareForm(NamedTuple):
    """The fields of the Share page. A checkbox is "" unless it is ticked."""

    team: str
    visibility: str
    acl: str
    unquoted: str
    unshare: str
    text: str | None  # None for a personal asset, and until a team's asset is first previewed


def access(request: PageRequest) -> Response:
    memory = request.memory
    asset = memory.show(request.name)
    access = memory.teams.access(asset.path)
    recalled = next(iter(access.copies), asset)
    agents = {agent: memory.as_(agent=agent).layers.why_visible(recalled.path) for agent in agent_names(memory)}
    return asset_page(
        request,
        "access",
        asset,
        access=access,
        recalled=recalled,
        agents=agents,
    )


def share(request: PageRequest) -> Response:
    """Preview and Propose submit the same form. Propose adds the digest of the preview that was on the page."""
    memory = request.memory
    asset = memory.show(request.name)
    form = _form(request, asset)
    preview, problem, status = None, "", 200
    try:
        preview = _preview(memory, asset, form)
        if request.http.method == "POST" and request.text("digest"):
            if preview is None or not _was_shown(request, asset, form, preview):
                raise ConflictError("Nothing was sent: it changed after the preview. This is what would leave now.")
            proposed = memory.teams.propose(preview)
            notice = f"Proposed to {proposed.team}. {proposed.next_step}"
            if preview.work_tree:
                notice = f"Written into {preview.work_tree}. {proposed.next_step}"
            return request.redirect(address("show", request.name), notice)
    except AgentmemError as error:
        problem, status = sentence(error), status_of(error, 409)
    teams = memory.teams.list()
    return asset_page(request, "share", asset, status, preview=preview, teams=teams, form=form, problem=problem)


def _form(request: PageRequest, asset: Asset) -> ShareForm:
    """What was submitted. A field that was not starts from the asset's present audience."""
    teams = [team.name for team in request.memory.teams.list()]
    team = asset.team or request.text("team") or next(iter(teams), "")
    present = asset if asset.team else _team_copy(request.memory, asset, team) or asset
    visibility, acl = request.text("visibility"), request.text("acl")
    has_named_readers = present.visibility in ("restricted", "agent") and present.acl
    if has_named_readers and "visibility" not in request.fields and "acl" not in request.fields:
        visibility, acl = present.visibility, ", ".join(present.acl)
    if added := request.text("add"):  # a member's button below the Names
        acl = ", ".join(filter(None, (acl.strip(" ,"), added)))
        visibility = "" if visibility == "team" else visibility
    unquoted = request.text("unquoted")
    if request.http.method == "GET" and asset.evidence and not present.evidence:
        unquoted = "on"  # The quote was held back when this was last shared.
    text = request.fields.get("text") if asset.team else None
    return ShareForm(team, visibility, acl, unquoted, request.text("unshare"), text)


def _team_copy(memory: Memory, asset: Asset, team: str) -> Asset | None:
    return next((copy for copy in memory.teams.access(asset.path).copies if copy.team == team), None)


def _preview(memory: Memory, asset: Asset, form: ShareForm) -> Preview | None:
    """None while there is nothing to propose, or no team to propose it to."""
    if form.unshare:
        return memory.teams.preview_unshare(asset.path, team=form.team)
    if not form.team or (asset.team and form.text is None):
        return None
    if form.visibility == "team" and form.acl.strip():
        raise UsageError("To share it with the whole team, clear Names.")
    _check_names(memory, form)
    return memory.teams.preview(
        asset.path,
        team=form.team,
        visibility=form.visibility,
        acl=[form.acl],
        evidence=not form.unquoted,
        text=form.text,
    )


def _check_names(memory: Memory, form: ShareForm) -> None:
    """The team's own check would refuse these too, in terms of the file that it was about to send."""
    members = [member.id for team in memory.teams.list() if team.name == form.team for member in team.members]
    for subject in map(parse_subject, as_list(form.acl) or []):
        if members and subject and subject.startswith("user:") and subject.removeprefix("user:") not in members:
            raise UsageError(f"Nobody in {form.team} is called “{subject.removeprefix('user:')}”. Pick a member below.")


def _was_shown(request: PageRequest, asset: Asset, form: ShareForm, preview: Preview) -> bool:
    """Whether the person has seen all that this preview would send, and all of its warnings."""
    if preview.digest == request.text("digest"):
        return True
    if form.text is None or "previewed_text" not in request.fields:
        return False
    # A corrected text is in plain view in the form, so it needs no second preview if nothing else has changed.
    earlier = _preview(request.memory, asset, form._replace(text=request.text("previewed_text")))
    return earlier is not None and earlier.digest == request.text("digest") and earlier.findings == preview.findings
