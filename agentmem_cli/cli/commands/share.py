from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, proposals
from agentmem_cli.cli.commands.edit import parse_setting


def command(
    selectors: Annotated[list[str], Argument(metavar="SELECTOR", help="An id, a path, or one such as tag:T.")],
    team: proposals.Team = None,
    visibility: Annotated[str, Option(metavar="WHO", help="team (the default), restricted or agent.")] = "",
    acl: Annotated[
        list[str] | None, Option(metavar="SUBJECT", help="user:NAME, role:NAME or agent:NAME. Repeatable.")
    ] = None,
    evidence: Annotated[
        bool | None, Option("--evidence/--no-evidence", help="Send the short quote of its source.")
    ] = None,
    text: Annotated[
        str | None, Option(metavar="TEXT", help="Propose this text for an asset of the team. `-` reads stdin.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="FIELD=VALUE", help="Propose a field for an asset of the team.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what a teammate changed since.")] = False,
    dry_run: proposals.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Propose memory to a team. It shows all that would leave, and asks first.

    Example: `agentmem share tag:webhooks --acl role:reviewer --dry-run`
    """
    memory = context.memory()
    preview = memory.teams.preview(
        *selectors,
        team=team,
        visibility=visibility,
        acl=acl or (),
        evidence=evidence,
        overwrite=overwrite,
        text=text and context.text_or_stdin(text),
        fields={name.lower(): value for name, value in map(parse_setting, settings or ())},
    )
    proposals.send(memory, preview, dry_run, yes, as_json)
