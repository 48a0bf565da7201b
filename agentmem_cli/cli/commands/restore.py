from agentmem_cli.cli import batches, context


def command(
    references: batches.References,
    all_projects: context.AllProjects = False,
    dry_run: batches.DryRun = False,
    yes: context.Yes = False,
) -> None:
    """Make retired or superseded assets current again."""
    if batch := batches.run(context.memory(), "restore", references, yes, dry_run, all_projects=all_projects):
        batches.report(batch, "Restored")
