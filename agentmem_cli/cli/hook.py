from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context


def command(client: Annotated[str, Argument(metavar="CLIENT", help="claude-code, codex, gemini or opencode.")]) -> None:
    """Answer a client's event, read from stdin. `connect` has the client run this, and it always exits 0.

    Example: `agentmem hook claude-code < event.json`
    """
    from agentmem_cli.hooks.entry import serve

    serve(client, context.chosen)
