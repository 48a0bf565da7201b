from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError

if TYPE_CHECKING:
    from agentmem_cli.distill.report import Report

MOST_SHOWN = 20


def command(
    dry_run: Annotated[bool, Option("--dry-run", help="Show the diff, and write nothing.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last run.")] = False,
    extractor: Annotated[
        str | None, Option(metavar="NAME", help="builtin or llm. By default llm, if you have set one up.")
    ] = None,
    background: Annotated[
        bool, Option("--background", help="For hooks: quiet, one at a time, until nothing is pending.")
    ] = False,
    as_json: context.Json = False,
) -> None:
    """Turn what is new in sessions and daily logs into atoms, procedures, scenarios and a profile.

    Example: `agentmem distill --dry-run`
    """
    if dry_run + undo + background > 1:
        raise UsageError("choose one of --dry-run, --undo and --background")
    memory = context.memory()
    if background:
        memory.distill_in_background(extractor=extractor)
        return
    if undo:
        report = memory.undo_distill()
    else:
        with output.progress("Distilling") as progress:
            report = memory.distill(dry_run=dry_run, extractor=extractor, progress=progress)
    if as_json:
        output.as_json(report)
    elif undo:
        removed, restored = output.counted(len(report.removed), "file"), len(report.restored)
        output.note(f"Removed {removed} and restored {restored}. The run's input is pending again.")
    else:
        _show(report, dry_run)
    for problem in report.problems:
        output.note(problem, "yellow")
    if report.problems and not undo:
        raise Exit(1)


def _show(report: "Report", dry_run: bool) -> None:
    made = {"new": report.atoms, "superseded": report.superseded, "draft": report.drafts + report.procedures}
    rows = [(asset.id, label, asset.summary) for label, found in made.items() for asset in found]
    if report.diff:
        output.diff(report.diff)
    else:
        output.table(rows[:MOST_SHOWN], ("cyan", "dim"))
        if len(rows) > MOST_SHOWN:
            output.note(f"… and {len(rows) - MOST_SHOWN:,} more")
    if not report.sources:
        output.note("Nothing new to distill.")
        return
    counts = {"draft": len(report.drafts), "procedure": len(report.procedures), "repeat": report.repeats}
    parts = [output.counted(len(report.atoms), "atom"), *(output.counted(n, noun) for noun, n in counts.items() if n)]
    parts += [
        f"{n:,} {what}" for what, n in (("superseded", len(report.superseded)), ("rejected", report.rejected)) if n
    ]
    read = output.counted(report.sources - report.pending, "source")
    output.note(f"{'Would distill' if dry_run else 'Distilled'} {read}: {', '.join(parts)}.")
    if (usage := report.usage).calls:
        calls = output.counted(usage.calls, "call")
        output.note(f"The model took {calls}: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out.")
    if report.pending:
        output.note(f"Still pending: {output.counted(report.pending, 'source')}. Run `agentmem distill` again.")
    if made["draft"] and not dry_run:
        output.note("`agentmem inbox` settles the drafts.")
