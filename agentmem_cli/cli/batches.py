"""What `approve`, `retire`, `restore`, `forget` and `inbox` have in common: showing a batch, asking, and doing it."""

from typing import Annotated, Any

from typer import Argument, Option

from agentmem_cli.cli import output
from agentmem_cli.curate.batches import Batch, described
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.selectors import is_group
from agentmem_cli.workspace.text import one_line

REFERENCES_HELP = "Ids, paths, or selectors such as tag:T, kind:K, task:T and agent:A."
References = Annotated[list[str], Argument(metavar="ID", help=REFERENCES_HELP)]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]

MOST_SKIPPED_SHOWN = 3


def run(memory: Memory, action: str, references: list[str], yes: bool, dry_run: bool, **options: Any) -> Batch | None:
    """None if nothing was done. What a selector finds is shown first, and so is forgetting on a terminal."""
    asks = any(map(is_group, references)) or (action == "forget" and output.is_interactive())
    if asks or dry_run:
        plan = memory.batch(action, *references, dry_run=True, **options)
        _show_plan(plan)
        question = f"{action.capitalize().replace('Inbox ', 'Inbox: ')} {described(plan.assets)}?"
        if dry_run or not output.confirm(question, yes):
            output.note("Nothing was changed.")
            return None
        references, options = list(plan.stamps), options | {"seen": plan.stamps}
    batch = memory.batch(action, *references, **options)
    _show_skipped(batch)
    return batch


def report(batch: Batch, done: str, hint: str = "") -> None:
    """`done` is the action in the past tense."""
    what = batch.assets[0].id if len(batch.assets) == 1 else described(batch.assets)
    output.note(f"{done} {what}. {hint}".rstrip())
    if len(batch.assets) > 1:
        output.note(" ".join(asset.id for asset in batch.assets))
    for older in batch.superseded:
        output.note(f"{older.id} is now superseded: {older.summary}")
    for copy in batch.still_recalled:
        removal = f"`agentmem unshare {copy.id}` proposes to remove it"
        output.note(f"Agents still recall the copy of {copy.id} in the team {copy.team}: {removal}.", "yellow")


def _show_plan(plan: Batch) -> None:
    rows = [(asset.id, asset.status, asset.summary) for asset in plan.assets]
    rows += [(asset.id, "is replaced", asset.summary) for asset in plan.superseded]
    if plan.forgotten:
        rows += [(asset.id, "goes with it", asset.summary) for asset in plan.forgotten.assets[len(plan.assets) :]]
        rows += [(asset.id, "stays", asset.summary) for asset in plan.forgotten.neighbours]
    for asset_id, state, summary in rows:
        output.note(f"{asset_id}  {state}  {one_line(summary, 100)}", "")
    for sentence in plan.forgotten.sentences if plan.forgotten else ():
        output.note(f"“{sentence.text}” will read “{sentence.masked}”", "")
    _show_skipped(plan)


def _show_skipped(batch: Batch) -> None:
    for skipped in batch.skipped[:MOST_SKIPPED_SHOWN]:
        output.note(f"Skipped: {skipped.reason}.", "yellow")
    if len(batch.skipped) > MOST_SKIPPED_SHOWN:
        output.note(f"Skipped {len(batch.skipped) - MOST_SKIPPED_SHOWN:,} more.", "yellow")
