from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output


def command(
    reference: context.Reference,
    diffs: Annotated[bool, Option("--diff/--no-diff", help="Show what each version changed.")] = True,
    as_json: context.Json = False,
) -> None:
    """Show an asset's versions, newest first."""
    revisions = context.memory().history(reference)
    if as_json:
        output.as_json(revisions)
        return
    for revision in revisions:
        about = output.dotted(revision.commit[:8], revision.date[:10], revision.author)
        output.out((f"version {revision.version}", "cyan"), (f"  {about}  ", "dim"), revision.message)
        if revision.proposed_by:
            landed = f"approved by {revision.approved_by}" if revision.approved_by else "merged"
            output.out((f"proposed by {revision.proposed_by}, {landed} on {revision.approved_on[:10]}", "dim"))
        if diffs and revision.diff:
            output.diff(revision.diff + "\n")
    if not revisions:
        output.note("Git holds no version of this file.")
