from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.cli import context
from agentmem_cli.cli.commands.connect import ClientName, DryRun, Global, report
from agentmem_cli.connections.connect import disconnect


def command(
    client: ClientName, is_global: Global = False, dry_run: DryRun = False, as_json: context.Json = False
) -> None:
    """Take agentmem out of a client's settings. Your memory stays.

    Example: `agentmem disconnect claude-code`
    """
    chosen = clients.named(client)
    # Not through a `Memory`: this must work when the workspace is gone.
    connection = disconnect(chosen, Path.cwd(), is_global, dry_run)
    where = "this project's settings" if connection.folder else "your own settings"
    done = f"{chosen.title} is disconnected." if connection.diffs else f"{chosen.title} has no hooks in {where}."
    report(connection, done, dry_run, as_json)
