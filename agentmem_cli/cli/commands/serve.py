import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.errors import DeniedError, needs_extra
from agentmem_cli.hub.tokens import Tokens, data_folder

command = typer.Typer(invoke_without_command=True)
token = typer.Typer(no_args_is_help=True, help="Per-user tokens. Once there is one, every request needs one.")
command.add_typer(token, name="token")

Data = Annotated[
    Path | None,
    Option(metavar="DIR", envvar="AGENTMEM_SERVE_DATA", help="Where tokens and other users' workspaces are kept."),
]


@command.callback()
def serve(
    call: typer.Context,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8420,
    host: Annotated[str, Option(metavar="ADDRESS", help="Beyond loopback, tokens are required.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Answer to this host name too. Repeatable.")
    ] = None,
    team_id: Annotated[str, Option(metavar="ID", help="The API's `team_id` for this workspace.")] = "default",
    data: Data = None,
) -> None:
    """Serve the Hub to your browser, and the Memory Core API to programs.

    Example: `agentmem serve --port 8420`
    """
    call.obj = data
    if call.invoked_subcommand:
        return
    with needs_extra("hub"):
        from agentmem_cli.hub import app
        from agentmem_cli.hub.server import Server
        from agentmem_cli.hub.tenants import Tenants

    memory = context.memory().as_(project=context.chosen.get("project", ""), task="")
    memory = memory.in_agent_shell(False)  # whoever starts the Hub, a person uses it
    if memory.agent:
        raise DeniedError("an agent cannot serve a workspace: run this yourself, without --agent")
    folder, names = data_folder(data), frozenset(name.lower() for name in allow_host or ())
    server = Server(Tenants(memory, folder, team_id), Tokens(folder), host, names)
    with app.listen(host, port) as listener:
        url = app.url_of(listener)
        memory.index()
        output.out("Hub  ", (f"{url}/sign-in?key={server.sign_in_key}", "cyan"))
        output.out("API  ", url)
        sys.stdout.flush()
        if not server.needs_tokens():
            output.note("No token is configured, so the API accepts any bearer, on loopback only.", "yellow")
            output.note("`agentmem serve token add USER` makes every request need one.")
        if server.is_exposed:
            output.note("This is plain HTTP: put a TLS proxy in front, or tokens travel in the clear.", "yellow")
        output.note(f"Serving {memory.root}. Other teams and users are kept in {folder}. Ctrl+C stops.")
        app.run(server, listener)


@token.command()
def add(
    call: typer.Context,
    user: Annotated[str, Argument(metavar="USER", help="The `user_id` that the token stands for.")],
    data: Data = None,
) -> None:
    """Print a new token, once. Only its hash is kept.

    Example: `agentmem serve token add ravi`
    """
    output.out(_tokens(call, data).add(user))


@token.command("list")
def list_(call: typer.Context, data: Data = None, as_json: context.Json = False) -> None:
    """Show who has tokens."""
    rows = [(found.id, found.created, found.user) for found in _tokens(call, data).all()]
    if as_json:
        output.as_json([dict(zip(("id", "created", "user"), row, strict=True)) for row in rows])
    elif rows:
        output.table(rows)
    else:
        output.note("There are no tokens.")


@token.command()
def revoke(
    call: typer.Context,
    name: Annotated[str, Argument(metavar="ID|USER", help="A token's id, or a user, for all of theirs.")],
    data: Data = None,
) -> None:
    """End a token at once, in a running server too."""
    output.note(f"Revoked {output.counted(len(_tokens(call, data).revoke(name)), 'token')}.", "")


def _tokens(call: typer.Context, data: Path | None) -> Tokens:
    return Tokens(data_folder(data or call.obj))
