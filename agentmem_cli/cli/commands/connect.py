import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentmem_cli import clients
from agentmem_cli.cli import context, output, project_setup
from agentmem_cli.cli.distill_with import offer_client, use_client
from agentmem_cli.connections.connect import Connection
from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import registry

ClientName = Annotated[str, Argument(metavar="CLIENT", help=f"One of {', '.join(clients.NAMES)}.")]
Global = Annotated[bool, Option("--global", help="In your own settings, not this project's untracked ones.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]


def command(
    client: ClientName,
    is_global: Global = False,
    distill_with: Annotated[
        str | None, Option(metavar="CLIENT", help="From now on have this client distill, on your account; or `off`.")
    ] = None,
    distill_model: Annotated[
        str | None, Option(metavar="NAME", help="The model that it distills with. By default a cheap one.")
    ] = None,
    docs: Annotated[
        bool | None, Option("--docs/--no-docs", help="Search the project's instructions and docs. On by default.")
    ] = None,
    history: Annotated[
        bool | None, Option("--history/--no-history", help="Import the client's past conversations in this project.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Take the docs and the history without asking.")] = False,
    dry_run: DryRun = False,
    as_json: context.Json = False,
) -> None:
    """Give a client's agent memory in this project: hooks and the MCP server. With `--agent`, as that agent.

    If you have no workspace yet, it creates ~/agentmem; for OpenClaw it adopts that client's own.
    It then offers the project's docs and past conversations.

    Example: `agentmem connect claude-code`
    """
    title, own_workspace = clients.named(client).title, clients.own_workspace(client)
    if own_workspace:
        _adopt(own_workspace, title, dry_run)
    else:
        _ensure_workspace(dry_run)
    if distill_model and not distill_with:
        raise UsageError("--distill-model needs --distill-with")
    memory = context.memory(own_workspace)
    person = memory.as_(agent="")  # here `--agent` says whom the hooks act for, not who is asking
    if distill_with:
        person.distilling.check_client(distill_with)
    connection = memory.live.clients.connect(client, is_global=is_global, dry_run=dry_run)
    done = f"{title} is connected to {connection.workspace}."
    report(connection, done, dry_run, as_json)
    if not dry_run:
        may_ask = output.is_interactive() and not (yes or as_json or clients.is_agent_shell())
        project_setup.offer_documents(memory, docs, may_ask)
        if history is None and yes:
            history = True
        if history is not False:
            project_setup.offer_history(memory, connection.client, history, may_ask)
    if distill_with:
        use_client(person, distill_with, distill_model, dry_run)
    elif not dry_run and not as_json:
        offer_client(person, connection.client)


def _ensure_workspace(dry_run: bool) -> None:
    """Only the personal one is made: a workspace that was named and is missing is more likely a typing mistake."""
    if registry.find_workspace(Path.cwd(), context.chosen.get("workspace")):
        return
    if dry_run:
        raise UsageError("there is no workspace yet, and --dry-run makes none: run `agentmem init` first")
    memory = Memory.init(user=context.chosen.get("user"))
    output.note(f"Created {memory.root}, {memory.workspace.owner}'s workspace.", "green")


def _adopt(folder: Path, title: str, dry_run: bool) -> None:
    """The workspace that a client has already becomes ours, unless the user has named another for it."""
    is_named = context.chosen.get("workspace") or os.environ.get("AGENTMEM_WORKSPACE")
    if is_named or registry.find_workspace(folder, registered_only=True):
        return
    if not folder.is_dir():
        raise UsageError(f"{title} has no workspace at {folder} yet: set {title} up first")
    if dry_run:
        raise UsageError(f"{folder} is not adopted yet, and --dry-run adopts nothing: run `agentmem init` on it first")
    memory = Memory.init(folder, context.chosen.get("user"))
    output.note(f"Adopted {memory.root} as {memory.workspace.owner}'s workspace. No file in it has changed.", "green")
    output.note("Commands use it when you run them in that folder, or name it with `-w`.")


def report(connection: Connection, done: str, dry_run: bool, as_json: bool) -> None:
    if as_json:
        output.as_json(connection)
    if dry_run:
        if not as_json:
            for diff in connection.diffs.values():
                output.diff(diff)
        output.note(f"{output.counted(len(connection.diffs), 'file')} would change.", "green")
        return
    for file in connection.diffs:
        output.note(f"Changed {file}")
    output.note(done, "green")
    for step in connection.next_steps:
        output.note(step, "yellow")
