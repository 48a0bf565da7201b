from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output


def command(references: Annotated[list[str], Argument(metavar="ID", help="Drafts, by id or path.")]) -> None:
    """Make a draft current, so that agents get it."""
    memory = context.memory()
    for reference in references:
        output.note(f"Approved {memory.approve(reference).id}.")
