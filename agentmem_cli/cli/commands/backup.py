from typing import Annotated

from typer import Argument, Exit, Option

from agentmem_cli.backup.api import BackupPlan, BackupReport
from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import layout


def command(
    url: Annotated[str | None, Argument(metavar="URL", help="A git remote that only you can read.")] = None,
    conversations: Annotated[
        bool | None, Option("--conversations/--no-conversations", help="Send whole conversations too, from now on.")
    ] = None,
    stop: Annotated[bool, Option("--stop", help="Stop backing up. The remote keeps what it has.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what goes to the remote.")] = False,
    background: Annotated[bool, Option("--background", hidden=True)] = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Keep your own memory in a private remote, and the same on all your machines.

    With a URL, it says what will go there, and asks. From then on it runs in the background, and when you call it.

    Example: `agentmem backup git@git.example.com:asha/memory.git`
    """
    backup = context.memory().backup
    if background:
        backup.run_in_background()
        return
    if stop:
        if url or conversations is not None or dry_run:
            raise UsageError("--stop takes no URL and no other option")
        backup.stop()
        output.note("Backups have stopped. The remote keeps what it has.", "")
        return
    is_sending_more = url is not None or bool(conversations)
    if is_sending_more or dry_run:
        plan = backup.plan(url, conversations=conversations)
        _show_plan(plan)
        if dry_run and as_json:
            output.as_json(plan)
        if dry_run or not output.confirm("Back up there?", yes):
            return
    if is_sending_more or conversations is not None:
        backup.set(url, conversations=conversations)
    report = backup.run(allow_many_deletions=yes and not is_sending_more)
    if as_json:
        output.as_json(report)
    if not is_sending_more:  # the plan has said it
        output.skipped(report.left_out)
    _show_report(report)
    if report.held_back:
        raise Exit(1)


def _show_plan(plan: BackupPlan) -> None:
    counts = ", ".join(f"{kind} {count:,}" for kind, count in sorted(plan.counts.items()))
    output.note(f"Your private memory, of every project, goes to {plan.url}: {counts}.", "")
    if "session" not in plan.counts:
        kept = f" ({plan.conversations_kept:,} now)" if plan.conversations_kept else ""
        output.note(f"Conversations stay on this machine{kept}, unless you add --conversations.", "")
        output.note("Atoms, logs and snapshots quote from them, and those do go.", "")
    if plan.joins:
        output.note("It holds a backup of yours already, which will be merged with this workspace.", "")
    output.skipped(plan.left_out)
    for reason in plan.held_back:
        output.note(f"  stays here: {reason}", "yellow")
    output.note("Nothing is encrypted, so make sure that only you can read that repository.", "yellow")


def _show_report(report: BackupReport) -> None:
    if report.sent or report.received:
        output.note(f"Sent {_files(report.sent)} to {report.url}, and received {_files(report.received)}.", "green")
    elif not report.held_back:
        output.note(f"{report.url} is up to date.", "green")
    if report.repeats:
        output.note(f"Both machines had {output.counted(report.repeats, 'fact')}, now one atom each.", "")
    if report.conflicts:
        count = output.counted(len(report.conflicts), "place")
        output.note(f"The machines disagree in {count}. Both sides are kept: `agentmem inbox` settles it.", "yellow")
    for line in (*report.notes, *report.held_back):
        output.note(line, "yellow")
    if any("a secret" in reason for reason in report.held_back):
        output.note("Take the secret out, or leave its file out of the backup with a .gitignore.", "yellow")


def _files(paths: list[str]) -> str:
    """The ledger has a file for each distilled conversation. Counted as files, they look as if conversations went."""
    records = sum(path.startswith(layout.LEDGER) for path in paths)
    files = output.counted(len(paths) - records, "file")
    return f"{files} and {output.counted(records, 'record')} of what was distilled or forgotten" if records else files
