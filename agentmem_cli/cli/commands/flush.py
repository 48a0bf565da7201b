from pathlib import Path
from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output

Texts = list[str] | None


def command(
    focus: Annotated[str, Option(metavar="TEXT", help="What you are working on, and how far you are.")] = "",
    next_actions: Annotated[Texts, Option("--next", metavar="TEXT", help="What to do next. Repeatable.")] = None,
    decisions: Annotated[Texts, Option("--decision", metavar="TEXT", help="What is settled. Repeatable.")] = None,
    blockers: Annotated[Texts, Option("--blocker", metavar="TEXT", help="What is in the way. Repeatable.")] = None,
    wins: Annotated[Texts, Option("--win", metavar="TEXT", help="What is done. Repeatable.")] = None,
    subagents: Annotated[Texts, Option("--subagent", metavar="TEXT", help="One that is running. Repeatable.")] = None,
    files: Annotated[Texts, Option("--file", metavar="PATH", help="A file that you touched. Repeatable.")] = None,
    notes: Annotated[Texts, Option("--note", metavar="TEXT", help="A note to your later self. Repeatable.")] = None,
    transcript: Annotated[
        Path | None, Option(metavar="FILE", help="By default that of the conversation which hooks are serving here.")
    ] = None,
    conversation: Annotated[str, Option(metavar="ID", help="Which conversation, when several are under way.")] = "",
    check: Annotated[bool, Option("--check", help="Only say whether 80% of the context window is spent.")] = False,
    window: Annotated[
        int, Option(min=0, metavar="TOKENS", help="For --check: the window's size.", show_default=False)
    ] = 0,
    reason: Annotated[str, Option(hidden=True)] = "on request",
    if_worked: Annotated[bool, Option("--if-worked", hidden=True)] = False,
    as_json: context.Json = False,
) -> None:
    """Save where a conversation stands: its snapshot, its session, and a log of what was done. Needs no model.

    Example: `agentmem flush --focus "Moving refunds to the new queue" --next "Rerun the load test"`
    """
    live = context.memory().live
    if check:
        usage = live.usage(transcript, conversation=conversation, window=window)
        if as_json:
            output.as_json(usage)
        else:
            spent = f"{usage.share:.0%} of the window is spent ({usage.tokens:,} of {usage.window:,} tokens)"
            output.out(f"{'due' if usage.due else 'ok'}: {spent}")
            if usage.is_guessed:
                output.note("The window's size is a guess: give the real one with --window.")
        return
    lists = {"next_actions": next_actions, "decisions": decisions, "blockers": blockers, "wins": wins}
    lists |= {"subagents": subagents, "files": files, "notes": notes}
    stated = {name: texts for name, texts in lists.items() if texts}
    flushed = live.flush(
        transcript, conversation=conversation, reason=reason, if_worked=if_worked, focus=focus, **stated
    )
    if as_json:
        output.as_json(flushed)
    elif flushed.log:
        output.note(f"Wrote {flushed.snapshot}, and logged {output.counted(flushed.events, 'event')} in {flushed.log}.")
    else:
        output.note("Nothing has happened since the last flush.")
