import sys
from typing import Annotated

from typer import Exit, Option

from agentmem_cli.cli import context, output
from agentmem_cli.cli.distill_with import stop_using_client
from agentmem_cli.distill.llm import choice
from agentmem_cli.distill.prompted.handover import DistillStep
from agentmem_cli.distill.report import Report
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.text import counted

MOST_SHOWN = 20


def command(
    dry_run: Annotated[
        bool, Option("--dry-run", help="Write nothing. Show the diff, or with a model the tokens that would be sent.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last run.")] = False,
    recheck: Annotated[
        bool, Option("--recheck", help="Judge again what the first release distilled, and archive the junk.")
    ] = False,
    mode: Annotated[
        str | None,
        Option(metavar="auto|review|off", help="From now on: distill by itself, only into the inbox, or when asked."),
    ] = None,
    extractor: Annotated[
        str | None, Option(metavar="NAME", help="builtin or llm. By default llm, if you have set one up.")
    ] = None,
    client: Annotated[
        str | None,
        Option("--with", metavar="CLIENT", help="Have your own client be the model, once. `off` ends a kept choice."),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="That client's model. By default a cheap one.")] = None,
    history: Annotated[
        bool, Option("--history", help="Have the model also read what only the built-in extractor has read.")
    ] = False,
    next_step: Annotated[bool, Option("--next", help="For an agent that distills: print the next prompt.")] = False,
    answer: Annotated[
        str | None, Option(metavar="STEP", help="For an agent that distills: read its answer to that step on stdin.")
    ] = None,
    install_skill: Annotated[
        str | None, Option(metavar="CLIENT", help="Give a client the skill by which its agent distills when asked.")
    ] = None,
    background: Annotated[
        bool, Option("--background", help="For hooks: quiet, one at a time, until nothing is pending.")
    ] = False,
    as_json: context.Json = False,
) -> None:
    """Turn what is new in sessions and daily logs into atoms, procedures, scenarios and a profile.

    Example: `agentmem distill --dry-run`
    """
    jobs = {"--undo": undo, "--mode": mode, "--next": next_step, "--answer": answer, "--background": background}
    jobs["--install-skill"] = install_skill
    jobs |= {"--recheck": recheck} if recheck else {"--dry-run": dry_run, "--history": history and not dry_run}
    if len(chosen := [flag for flag, value in jobs.items() if value]) > 1:
        raise UsageError(f"choose one of {' and '.join(chosen)}")
    if (client or model) and set(chosen) - {"--dry-run", "--history"}:
        raise UsageError(f"choose one of {'--with' if client else '--model'} and {chosen[0]}")
    memory = context.memory()
    if client and choice.is_off(client):
        stop_using_client(memory, dry_run)
    elif background:
        memory.distill_in_background(extractor=extractor)
    elif mode:
        memory.distilling.set_mode(mode)
        output.note(f"Distilling is set to {mode}.")
    elif install_skill:
        output.out(str(memory.distilling.install_skill(install_skill)))
        output.note("In a new conversation, ask the agent to distill. To remove the skill, delete its folder.")
    elif next_step:
        _show_step(memory.distilling.next_step(), as_json)
    elif answer:
        reply = sys.stdin.read(limits.TEXT_CHARACTERS + 1)
        _show_step(memory.distilling.answer(answer, reply), as_json)
    elif undo:
        _show_undo(memory.undo_distill(), as_json)
    elif recheck:
        _show_recheck(memory.distilling.recheck(dry_run=dry_run), dry_run, as_json)
    else:
        with output.progress("Distilling") as progress:
            report = memory.distill(
                dry_run=dry_run, extractor=extractor, history=history, progress=progress, client=client, model=model
            )
        if as_json:
            output.as_json(report)
        else:
            _show_run(report, dry_run)
        if client and not report.sources and not history:
            output.note("Add --history to have it read what only the built-in extractor has read.")
        if memory.distilling.is_recheck_due():
            output.note("An earlier release distilled atoms that nobody has checked: run `agentmem distill --recheck`.")
        _show_problems(report)
        if report.problems:
            raise Exit(1)


def _show_run(report: Report, dry_run: bool) -> None:
    if report.diff:
        output.diff(report.diff)
    else:
        _show_assets(report)
    if not report.sources:
        output.note("Nothing new to distill.")
    elif dry_run and report.extractor == "llm":
        output.note(f"Would send about {report.estimated_tokens:,} tokens, from {counted(report.sources, 'source')}.")
    else:
        verb = "Would distill" if dry_run else "Distilled"
        output.note(f"{verb} {counted(report.sources - report.pending, 'source')}: {report.totals()}.")
    usage = report.usage
    if usage.calls:
        calls = counted(usage.calls, "call")
        output.note(f"The model took {calls}: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out.")
    if report.stopped:
        output.note(f"It {report.stopped}.")
    if report.pending:
        output.note(f"Still pending: {counted(report.pending, 'source')}. The next run goes on from there.")
    if (report.drafts or report.procedures) and not dry_run:
        output.note("`agentmem inbox` settles the drafts.")


def _show_assets(report: Report) -> None:
    made = {
        "new": report.atoms,
        "superseded": report.superseded,
        "draft": report.drafts + report.procedures,
        "archived": report.archived,
    }
    rows = [(asset.id, label, asset.summary) for label, assets in made.items() for asset in assets]
    output.table(rows[:MOST_SHOWN], ("cyan", "dim"))
    if len(rows) > MOST_SHOWN:
        output.note(f"… and {len(rows) - MOST_SHOWN:,} more")


def _show_undo(report: Report, as_json: bool) -> None:
    if as_json:
        output.as_json(report)
    else:
        output.note(f"Removed {counted(len(report.removed), 'file')} and restored {len(report.restored):,}.")
        if report.sources:
            output.note("Background runs leave its input alone. `agentmem distill` would read it again.")
    _show_problems(report)


def _show_recheck(report: Report, dry_run: bool, as_json: bool) -> None:
    if as_json:
        output.as_json(report)
        return
    _show_assets(report)
    if not report.archived:
        output.note("Nothing needs archiving.")
    elif dry_run:
        output.note(f"Would archive {len(report.archived):,}.")
    else:
        output.note(
            f"Archived {len(report.archived):,}. `restore ID` brings one back, and `distill --undo` all of them."
        )


def _show_step(step: DistillStep, as_json: bool) -> None:
    if as_json:
        output.as_json(step)
        return
    if step.report.sources:
        output.note(f"Saved: {step.report.totals()}.")
    output.out(step.for_an_agent(f"Hand your answer to `agentmem distill --answer {step.id}`, on stdin."))


def _show_problems(report: Report) -> None:
    for problem in report.problems:
        output.note(problem, "yellow")
