from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output


def command(references: Annotated[list[str], Argument(metavar="ID", help="Drafts, by id or path.")]) -> None:
    """Make a draft current, so that agents get it."""
    memory = context.memory()
    for asset in context.for_each(memory, "Approve", references, memory.approve):
        output.note(f"Approved {asset.id}.")
