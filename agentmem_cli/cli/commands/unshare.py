from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output, proposals


def command(
    selectors: Annotated[list[str], Argument(metavar="SELECTOR", help="An id, a path, or one such as tag:T.")],
    team: proposals.Team = None,
    dry_run: proposals.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Propose removing assets from a team. Your own file stays, and is recalled again after the merge.

    Example: `agentmem unshare atom-7f3k2m`
    """
    memory = context.memory()
    preview = memory.teams.preview_unshare(*selectors, team=team)
    proposals.send(memory, preview, dry_run, yes or not output.is_interactive(), as_json)
