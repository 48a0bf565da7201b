from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError


def command(
    agent: Annotated[str, Argument(metavar="AGENT", help="Its name; `default` is the one that hooks use.")],
    selectors: Annotated[
        list[str] | None,
        Argument(metavar="SELECTOR", help="An id, a path, kind:K, tag:T, task:T, agent:A or team:NAME."),
    ] = None,
    budget: context.Budget = None,
    explain: Annotated[bool, Option("--explain", help="Show why each item is in, and what it costs.")] = False,
    export: Annotated[
        bool, Option("--export", help="Write the loadout into AGENTS.md or CLAUDE.md, and install its skills.")
    ] = False,
    to: Annotated[Path | None, Option(metavar="FILE", help="For --export: the file to write into.")] = None,
    client: Annotated[str | None, Option(metavar="NAME", help="For --export: whose file and skills folder.")] = None,
    as_json: context.Json = False,
) -> None:
    """Add to an agent's loadout; with no selector, print the loadout.

    Example: `agentmem equip reviewer tag:webhooks kind:procedure`
    """
    if (to or client) and not export:
        raise UsageError("--to and --client go with --export")
    if export and budget and not selectors:
        raise UsageError("an export has the loadout's own budget: set `budget` in the agent's file")
    memory = context.memory()
    loadout = memory.equip(agent, *selectors, budget=budget) if selectors else memory.loadout(agent, budget=budget)
    included = sum(item.included for item in loadout.items)
    if export:
        exported = memory.live.clients.export(agent, client=client, file=to)
        if as_json:
            output.as_json(exported)
        output.note(f"Wrote {exported.file}, and installed {output.counted(len(exported.skills), 'skill')}.")
        if exported.left_out:
            names = ", ".join(exported.left_out[:3]) + (" and more" if len(exported.left_out) > 3 else "")
            output.note(f"Left out, since git would track it and it is not a whole team's to read: {names}.", "yellow")
    elif as_json:
        output.as_json(loadout)
    elif explain:
        rows = [
            (item.id, "in" if item.included else "no room", f"{item.tokens} tokens", item.reason)
            for item in loadout.items
        ]
        output.table(rows)
    elif not selectors:
        output.out(loadout.text)
    if selectors or explain:
        left_out = f"; {len(loadout.items) - included} did not fit" if included < len(loadout.items) else ""
        spent = f"{loadout.tokens:,} of {loadout.budget:,} tokens"
        output.note(f"{loadout.agent} gets {output.counted(included, 'item')} in {spent}{left_out}.")
