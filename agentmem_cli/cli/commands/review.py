from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output, proposals
from agentmem_cli.errors import UsageError
from agentmem_cli.team.review import Proposal


def command(
    name: Annotated[
        str | None, Argument(metavar="PROPOSAL", help="Its id, its branch, or the id of an asset in it.")
    ] = None,
    accept: Annotated[bool, Option("--accept", help="Merge it. For admins and reviewers.")] = False,
    reject: Annotated[bool, Option("--reject", help="Delete its branch. Its proposer may too.")] = False,
    team: proposals.Team = None,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """List open proposals, or show one as memory: what is added, changed, retired or opened to more readers.

    Example: `agentmem review 3fa81c2e --accept`
    """
    if accept and reject:
        raise UsageError("choose one of --accept and --reject")
    teams = context.memory().teams
    if not (name or accept or reject):
        _list(list(teams.proposals(team)), as_json)
        return
    proposal = teams.proposal(name, team)
    if not as_json:
        _show(proposal)
    if accept or reject:
        question = "Accept it?" if accept else "Reject it?"
        if output.is_interactive() and not output.confirm(question, yes):
            return
    if accept:
        teams.accept(proposal.commit, proposal.team)
        output.note(f"Accepted {proposal.id}.", "green")
        output.note("Teammates get it with their next sync, which `agentmem sync` starts at once.")
    elif reject:
        teams.reject(proposal.commit, proposal.team)
        output.note(f"Rejected {proposal.id}.", "green")
    if as_json:
        output.as_json(proposal)


def _list(found: list[Proposal], as_json: bool) -> None:
    if as_json:
        output.as_json(found)
        return
    rows = [(one.id, one.team, one.proposed_by, one.date[:10], one.title + _flags(one)) for one in found]
    output.table(rows, ("cyan", "dim", "", "dim"))
    output.note("`agentmem review ID` shows one." if found else "No proposal is open.")


def _flags(proposal: Proposal) -> str:
    flags = ["audience widened" for change in proposal.changes if change.widened]
    flags += [finding.rule for finding in proposal.findings]
    return f"  [{', '.join(dict.fromkeys(flags))}]" if flags else ""


def _show(proposal: Proposal) -> None:
    output.out((proposal.title, "bold"))
    origin = f"proposed by {proposal.proposed_by} on {proposal.date[:10]}"
    output.out((output.dotted(proposal.id, proposal.team, origin, proposal.branch) + "\n", "dim"))
    proposals.show_changes(proposal.changes, in_full=True)
    proposals.show_findings(proposal.findings)
