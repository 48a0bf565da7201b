from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from agentmem_cli.cli import context, output
from agentmem_cli.cli.output import counted


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Transcripts, or folders of them.")],
    as_json: context.Json = False,
) -> None:
    """Store conversations as sessions. The format is told by content, and only what is new is added.

    Example: `agentmem import monday.jsonl`
    """
    with output.progress("Importing") as progress:
        report = context.memory().import_(*paths, progress=progress)
    if as_json:
        output.as_json(report)
    for problem in report.problems:
        output.note(f"skipped {problem}", "yellow")
    summary = f"Imported {counted(report.messages, 'message')} into {counted(len(report.sessions), 'session')}"
    summary += f"; {report.unchanged:,} had nothing new" if report.unchanged else ""
    summary += f"; skipped {counted(report.skipped_lines, 'unreadable line')}" if report.skipped_lines else ""
    output.note(summary + ".", "")
    if report.problems and not report.sessions and not report.unchanged:
        raise Exit(1)
