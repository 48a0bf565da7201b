from typing import Annotated

from typer import Option

from agentmem_cli.cli import context


def command(
    read_only: Annotated[bool, Option("--read-only", help="Offer only the tools that change nothing.")] = False,
) -> None:
    """Serve memory as MCP tools over stdio, to the default agent or the one that `--agent` names.

    Example: `agentmem mcp --agent reviewer --read-only`
    """
    from agentmem_cli.mcp.server import serve  # needs the `mcp` extra, and `--help` must not

    serve(context.memory(), read_only)
