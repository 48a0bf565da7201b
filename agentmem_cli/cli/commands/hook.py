from agentmem_cli.cli import context
from agentmem_cli.cli.commands.connect import ClientName
from agentmem_cli.hooks.entry import serve


def command(client: ClientName) -> None:
    """Answer a client's event, read from stdin. `connect` has the client run this, and it always exits 0.

    Example: `agentmem hook claude-code < event.json`
    """
    serve(client, context.chosen)
