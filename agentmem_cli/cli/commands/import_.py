from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from agentmem_cli import clients
from agentmem_cli.capture.imports import Imported
from agentmem_cli.cli import context, output
from agentmem_cli.cli.output import counted
from agentmem_cli.errors import UsageError

_FROM_HELP = f"Find this project's past in {', '.join(clients.NAMES)}, cline, aider or specstory."


def command(
    paths: Annotated[
        list[Path] | None, Argument(metavar="PATH", help="Transcripts, exports, memory files, or folders of them.")
    ] = None,
    client: Annotated[str | None, Option("--from", metavar="CLIENT", help=_FROM_HELP)] = None,
    as_json: context.Json = False,
) -> None:
    """Store conversations as sessions, and other tools' memory as notes. Only what is new is added.

    Example: `agentmem import --from claude-code`
    """
    if bool(paths) == bool(client):
        raise UsageError("give either paths or --from CLIENT")
    memory = context.memory(clients.own_workspace(client or ""))
    with output.progress("Importing") as progress:
        if client:
            report = memory.live.clients.import_from(client, progress=progress)
        else:
            report = memory.import_(*paths or (), progress=progress)
    if as_json:
        output.as_json(report)
    print_report(report, client)
    if report.problems and not (report.sessions or report.notes or report.unchanged):
        raise Exit(1)


def print_report(report: Imported, client: str | None = None) -> None:
    output.skipped(report.left_out)
    output.skipped(report.conversations_left_out, "conversation")
    for problem in report.problems:
        output.note(f"skipped {problem}", "yellow")
    if report.passed_over:
        output.note(
            f"Passed over {counted(len(report.passed_over), 'markdown file')}, such as {report.passed_over[0]}."
            " Name files to copy them in as notes; `agentmem init DIR` uses a folder of notes where it is.",
            "yellow",
        )
    if client and not (report.sessions or report.notes or report.unchanged or report.problems):
        output.note(f"Found nothing of this project's in {client}.", "")
        return
    output.note(_summary(report), "")
    if report.sessions:
        output.note("`agentmem distill` turns them into memories.")


def _summary(report: Imported) -> str:
    summary = f"Imported {counted(report.messages, 'message')} into {counted(len(report.sessions), 'session')}"
    if report.notes and not report.sessions:
        summary = f"Imported {counted(len(report.notes), 'note')}"
    elif report.notes:
        summary += f", and {counted(len(report.notes), 'note')}"
    if report.unchanged:
        summary += f"; {report.unchanged:,} had nothing new"
    if report.skipped_lines:
        summary += f"; skipped {counted(report.skipped_lines, 'unreadable line')}"
    return summary + "."
