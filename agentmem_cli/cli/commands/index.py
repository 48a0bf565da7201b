from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output


def command(
    semantic: Annotated[
        bool | None,
        Option("--semantic/--no-semantic", help="Search by meaning too, from now on. The model is downloaded once."),
    ] = None,
    rebuild: Annotated[bool, Option("--rebuild", help="Start from nothing.")] = False,
) -> None:
    """Bring the index up to date now. A search does that by itself, so this is never required."""
    memory = context.memory()
    with output.progress("Indexing") as progress:
        memory.index(semantic=semantic, rebuild=rebuild, progress=progress)
    status = memory.status()
    for problem in status.problems:
        output.note(f"warning: {problem}", "yellow")
    vectors = f" and {status.embeddings}" if status.embeddings else ""
    output.note(f"Indexed {output.counted(sum(status.counts.values()), 'file')} with {status.engine}{vectors}.")
