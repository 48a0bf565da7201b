from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output


def command(
    confirm: Annotated[
        list[str] | None, Option("--confirm", metavar="ID", help="Record that this one still holds. Repeatable.")
    ] = None,
    days: Annotated[int, Option(min=0, metavar="DAYS", help="A procedure is untested after this many days.")] = 90,
    all_projects: context.AllProjects = False,
    as_json: context.Json = False,
) -> None:
    """List the memories whose code is gone or has changed, procedures long untested, and what has expired.

    Example: `agentmem stale --days 30`
    """
    code = context.memory().code
    if confirm:
        confirmed = [code.confirm(reference) for reference in confirm]
        if as_json:
            output.as_json(confirmed)
        else:
            output.note(f"Confirmed {', '.join(asset.id for asset in confirmed)}.")
        return
    found = code.stale(days=days, all_projects=all_projects)
    if as_json:
        output.as_json(found)
        return
    for entry in found:
        output.out((entry.asset.id, "cyan"), f"  {entry.asset.summary}")
        for reason in entry.reasons:
            output.out((f"  ! {reason.text}", "yellow"))
    output.note("Settle each with `edit ID`, `retire ID` or `stale --confirm ID`." if found else "Nothing is stale.")
