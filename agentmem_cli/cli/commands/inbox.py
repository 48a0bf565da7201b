from collections import Counter
from textwrap import indent
from typing import Annotated

import typer
from typer import Argument, Option

from agentmem_cli.cli import batches, context, output
from agentmem_cli.curate.inbox import Item, check_action
from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory

_DONE = {"approve": "Approved", "keep": "Kept", "reject": "Rejected", "private": "Kept private:"}


def command(
    action: Annotated[
        str | None,
        Argument(
            metavar="ACTION",
            help="approve (in place of what it conflicts with), keep (beside that, or though it looks stale), "
            "reject, or private (do not suggest sharing it).",
        ),
    ] = None,
    references: Annotated[list[str] | None, Argument(metavar="ID", help=batches.REFERENCES_HELP)] = None,
    limit: Annotated[
        int | None,
        Option("--limit", "-n", min=1, metavar="N", help="At most this many. By default 20; all with --json."),
    ] = None,
    listing: Annotated[bool, Option("--list", help="Only list, even on a terminal.")] = False,
    all_projects: context.AllProjects = False,
    dry_run: batches.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Review drafts, conflicts, stale memories and what looks worth sharing. On a terminal it asks about each.

    Example: `agentmem inbox approve atom-7f3k2m`
    """
    memory = context.memory()
    if action:
        if not references:
            raise UsageError("give an action and what to settle, such as `agentmem inbox approve ID`")
        check_action(action)
        if batch := batches.run(memory, f"inbox {action}", references, yes, dry_run, all_projects=all_projects):
            batches.report(batch, _DONE[action])
        return
    items = memory.inbox.items(all_projects=all_projects)
    if as_json:
        output.as_json(items[:limit])
        return
    asking = output.is_interactive() and not listing and not memory.agent
    shown = items[: limit or 20]
    for item in shown:
        _show(item, with_actions=not asking)
        if asking and item.actions and not _ask(memory, item):
            return
    left = Counter(item.kind for item in items[len(shown) :])
    if left:
        output.note(f"Not shown: {', '.join(output.counted(n, kind) for kind, n in left.items())}. --limit shows more.")
    elif not items:
        output.note("The inbox is empty.")
    elif asking:
        output.note("That was the last one.")


def _show(item: Item, with_actions: bool) -> None:
    output.out((f"{item.kind:9}", "yellow"), (item.id, "cyan"), "  ", (item.reason, "dim"))
    output.out("  ", item.summary)
    if item.kind == "draft" and item.asset and item.asset.kind == "procedure" and not with_actions:
        output.out(item.asset.text.strip())
    for other in item.others:
        output.out(("  against ", "dim"), (other.id, "cyan"), f" ({other.date or other.kind}) {other.summary}")
    commands = [item.command] if item.command else []
    if with_actions and item.actions:
        commands.append(f"agentmem inbox {'|'.join(item.actions)} {item.id}")
    if commands:
        output.out(("  " + "  or  ".join(commands), "dim"))
    output.out("")


def _ask(memory: Memory, item: Item) -> bool:
    """Ask what to do with the item, and do it. False means that the user wants to quit."""
    choices = {choice[0]: choice for choice in (*item.actions, "view", "skip", "quit")}
    question = ", ".join(f"[{key}]{choice[1:]}" for key, choice in choices.items())
    while True:
        choice = choices.get(typer.prompt(question, default="s", err=True).strip().lower()[:1])
        if choice is None:
            output.note(f"Type one of {', '.join(choices)}.")
        elif choice == "view":
            output.out(indent(item.asset.text.strip() if item.asset else item.summary, "    "))
        else:
            if choice in item.actions:
                batches.report(memory.batch(f"inbox {choice}", item.id), _DONE[choice])
            return choice != "quit"
