from contextlib import suppress
from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output
from agentmem_cli.live.watch import watch


def command(
    quiet: Annotated[float, Option(min=0, metavar="SECONDS", help="Distill after this long without a change.")] = 60,
    distill: Annotated[bool, Option("--distill/--no-distill", help="Distill too, or only index.")] = True,
) -> None:
    """Keep the index warm, and distill when things go quiet. Nothing needs it.

    Example: `agentmem watch --quiet 120`
    """
    memory = context.memory()
    output.note(f"Watching {memory.root}. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        watch(memory.workspace, memory.index, memory.distill_in_background if distill else None, quiet)
        output.note(f"{memory.root} is gone.")
