from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output
from agentmem_cli.recall.labels import size_of, time_span
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import one_line

BRANCH_WIDTH = 28


def command(
    selectors: Annotated[list[str] | None, Argument(metavar="SELECTOR", help="Such as team:shop.")] = None,
    kinds: context.Kinds = None,
    tags: context.Tags = None,
    since: context.Since = None,
    until: context.Until = None,
    branch: context.Branch = None,
    file: context.File = None,
    limit: context.Limit = None,
    everything: context.All = False,
    all_projects: context.AllProjects = False,
    as_json: context.Json = False,
) -> None:
    """List assets, newest first.

    Example: `agentmem list --kind atom --since 7d`
    """
    memory = context.memory()
    assets = memory.list(
        *selectors or (),
        kinds=kinds or (),
        tags=tags or (),
        since=since,
        until=until,
        branch=branch,
        file=file,
        limit=limit,
        all=everything,
        all_projects=all_projects,
    )
    if as_json:
        output.as_json(assets)
    elif assets and all(asset.kind == "session" for asset in assets):
        output.table([_conversation_row(asset) for asset in assets], ("cyan", "dim", "dim", "dim"))
    else:
        output.table([_row(asset) for asset in assets], ("cyan", "dim", "dim"))
    for problem in memory.problems():
        output.note(f"warning: {problem}", "yellow")


def _row(asset: Asset) -> tuple[str, str, str, str]:
    return asset.id, asset.kind, asset.date, _summary(asset)


def _conversation_row(session: Asset) -> tuple[str, ...]:
    start = time_span(session).partition(" to ")[0]
    branch = one_line(str(session.fields["branch"] or ""), BRANCH_WIDTH)
    return session.id, start, size_of(session), branch, _summary(session)


def _summary(asset: Asset) -> str:
    status = "" if asset.status == "active" else f"[{asset.status}] "
    return status + one_line(asset.summary, 120)
