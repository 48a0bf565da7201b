from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output


def command(
    agent: Annotated[str, Argument(metavar="AGENT")],
    selectors: Annotated[list[str], Argument(metavar="SELECTOR", help="As they were given to `equip`.")],
) -> None:
    """Take selectors out of an agent's loadout."""
    loadout = context.memory().unequip(agent, *selectors)
    output.note(f"{loadout.agent} now gets {output.counted(sum(item.included for item in loadout.items), 'item')}.")
