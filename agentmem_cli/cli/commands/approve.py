from agentmem_cli.cli import batches, context


def command(
    references: batches.References,
    all_projects: context.AllProjects = False,
    dry_run: batches.DryRun = False,
    yes: context.Yes = False,
) -> None:
    """Make drafts and notes rules, which agents get as your standing instructions.

    Example: `agentmem approve atom-7f3k2m atom-2b9x4q`
    """
    if batch := batches.run(context.memory(), "approve", references, yes, dry_run, all_projects=all_projects):
        batches.report(batch, "Approved")
