from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output


def command(
    agent: Annotated[str, Argument(metavar="AGENT", help="Its name; `default` is the one that hooks use.")],
    selectors: Annotated[
        list[str] | None,
        Argument(metavar="[SELECTOR...]", help="An id, a path, kind:K, tag:T, task:T, agent:A or team:NAME."),
    ] = None,
    budget: context.Budget = None,
    explain: Annotated[bool, Option("--explain", help="Show why each item is in, and what it costs.")] = False,
    as_json: context.Json = False,
) -> None:
    """Add to an agent's loadout; with no selector, print the loadout.

    Example: `agentmem equip reviewer tag:webhooks kind:procedure`
    """
    memory = context.memory()
    loadout = memory.equip(agent, *selectors, budget=budget) if selectors else memory.loadout(agent, budget=budget)
    included = sum(item.included for item in loadout.items)
    if as_json:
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
