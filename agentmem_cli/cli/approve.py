from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output


def command(references: Annotated[list[str], Argument(metavar="ID", help="Drafts or notes, by id or path.")]) -> None:
    """Make a rule of a draft or a note: agents then get it as your standing instruction."""
    memory = context.memory()
    for asset in context.for_each(memory, "Approve", references, memory.approve):
        output.note(f"Approved {asset.id}.")
