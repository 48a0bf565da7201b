from typing import Annotated

from typer import Option

from agentmem_cli.cli import batches, context


def command(
    references: batches.References,
    reason: Annotated[str, Option(metavar="TEXT", help="Why they no longer hold.")] = "",
    all_projects: context.AllProjects = False,
    dry_run: batches.DryRun = False,
    yes: context.Yes = False,
) -> None:
    """Stop recalling assets, and keep them as history.

    Example: `agentmem retire tag:cypress --reason "We test with Playwright now."`
    """
    batch = batches.run(context.memory(), "retire", references, yes, dry_run, reason=reason, all_projects=all_projects)
    if batch and len(batch.assets) == 1:
        batches.report(batch, "Retired", f"`agentmem restore {batch.assets[0].id}` brings it back.")
    elif batch:
        batches.report(batch, "Retired", "`agentmem restore` with these ids brings them back:")
