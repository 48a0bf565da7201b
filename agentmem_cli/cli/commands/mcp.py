import os
from pathlib import Path
from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output


def command(
    read_only: Annotated[bool, Option("--read-only", help="Offer only the tools that change nothing.")] = False,
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="The project's folder, if the client starts its servers elsewhere.")
    ] = None,
) -> None:
    """Serve memory as MCP tools over stdio, to the default agent or the one that `--agent` names.

    Example: `agentmem mcp --agent reviewer --read-only`
    """
    from agentmem_cli.mcp.server import serve  # needs the `mcp` extra, and `--help` must not

    if folder and folder.is_dir():
        os.chdir(folder)
    elif folder:  # an editor with no folder open, whose agent can still use the tools
        output.note(f"{folder} is not a folder, so the project is taken from {Path.cwd()}")
    serve(context.memory(), read_only)
