from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output


def command(
    references: Annotated[list[str], Argument(metavar="ID", help="Assets, by id or path.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why it no longer holds.")] = "",
) -> None:
    """Stop recalling an asset, and keep it as history."""
    memory = context.memory()
    for asset in context.for_each(memory, "Retire", references, lambda reference: memory.retire(reference, reason)):
        output.note(f"Retired {asset.id}. `agentmem restore {asset.id}` brings it back.")
