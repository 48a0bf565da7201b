from typing import Annotated

from typer import Exit, Option

from agentmem_cli.cli import context, output, proposals


def command(
    team: Annotated[str | None, Option("--team", metavar="NAME", help="Only this team.")] = None,
    background: Annotated[bool, Option("--background", hidden=True)] = False,
    as_json: context.Json = False,
) -> None:
    """Bring what your teams have merged, and say what changed since you last asked.

    `wake`, the hooks and the proxy also start one in the background.
    """
    results = context.memory().teams.sync(team, report=not background)
    if as_json:
        output.as_json(results)
    for result in results:
        if result.error:
            output.note(f"agentmem: {result.team} was not synced, and is recalled as it was: {result.error}", "red")
        elif not (as_json or background):
            news = output.counted(len(result.changes), "change") if result.changes else "up to date"
            output.out((result.team, "bold"), f": {news}")
            proposals.show_changes(result.changes, in_full=False)
        for note in result.notes:
            output.note(note, "yellow")
    if not results:
        output.note("You are in no team yet: `agentmem team join URL`.")
    if any(result.error for result in results):
        raise Exit(1)
