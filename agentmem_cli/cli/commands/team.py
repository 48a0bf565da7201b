import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from agentmem_cli.cli import context, output, proposals
from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.team.status import Team
from agentmem_cli.workspace import registry
from agentmem_cli.workspace.roster import Member

command = Typer(help="Create or join a team, and propose changes to its roster.", no_args_is_help=True)

_INSTALL_ADVICE = (
    "For the team's CI job to install agentmem, put a pip URL in the repository variable AGENTMEM_INSTALL_URL."
)

Url = Annotated[str, Argument(metavar="URL", help="A git remote, or the path of a bare repository.")]
Users = Annotated[list[str], Argument(metavar="USER", help="As `agentmem status` shows it on their machine.")]
Handle = Annotated[str, Option(metavar="LOGIN", help="The login on the git host, for CODEOWNERS and CI.")]


@command.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="The team's name.")],
    url: Annotated[
        str | None, Argument(metavar="URL", help="An empty git remote, or the path of a bare repository.")
    ] = None,
    in_repo: Annotated[bool, Option("--in-repo", help="Keep its memory in this repository, with the code.")] = False,
    rules_for: Annotated[
        list[str] | None,
        Option(metavar="CLIENT", help="With --in-repo: path-scoped rules for claude-code, cursor or copilot too."),
    ] = None,
    install_from: Annotated[str, Option(metavar="URL", help="Where the team's CI installs agentmem from.")] = "",
    email: Annotated[str, Option(metavar="ADDRESS", help="Another address that you commit with.")] = "",
    handle: Handle = "",
    as_json: context.Json = False,
) -> None:
    """Start a team: in the code's own repository, or on an empty remote with you as its admin.

    Example: `agentmem team create payments --in-repo`
    """
    if in_repo == bool(url):
        raise UsageError("give either --in-repo, or the URL of an empty repository")
    if url is None:
        if email or handle:
            raise UsageError("--email and --handle are for a roster, and a team with --in-repo has none")
        _create_in_repo(name, install_from, rules_for or [], as_json)
        return
    if rules_for:
        raise UsageError("--rules-for goes with --in-repo")
    team = context.memory().teams.create(name, url, install_from=install_from, email=email, handle=handle)
    _report(team, f"Created {team.name}, with you as its admin. Next: `agentmem team add USER`.", as_json)
    if not install_from and not os.path.isabs(team.url):  # a folder runs no CI
        output.note(_INSTALL_ADVICE)


def _create_in_repo(name: str, install_from: str, rules_for: list[str], as_json: bool) -> None:
    if registry.find_workspace(Path.cwd(), context.chosen.get("workspace")) is None:
        output.note(f"Created your own workspace, {Memory.init(user=context.chosen.get('user')).root}.")
    teams = context.memory().teams
    written = teams.create_in_repo(name, install_from=install_from, rules_for=rules_for)
    if as_json:
        [team] = [team for team in teams.list() if team.in_repo]
        output.as_json(asdict(team) | {"files": written})
    else:
        output.out("\n".join(written))
    output.note(f"Created {name.lower()} in these files. Next: `agentmem share ID...`, and commit them.", "green")
    output.note("Claude Code without agentmem reads the rules once CLAUDE.md has the line `@AGENTS.md`.")
    if any(path.startswith(".gitlab/") for path in written):
        output.note("To run the check in CI, add .gitlab/agentmem.yml under `include:` in .gitlab-ci.yml.")
    if not install_from:
        output.note(_INSTALL_ADVICE)


@command.command()
def join(
    url: Url,
    name: Annotated[str, Option("--name", metavar="NAME", help="Call it this here.")] = "",
    as_json: context.Json = False,
) -> None:
    """Clone a team's memory into your workspace.

    Example: `agentmem team join git@github.com:shop/memory.git`
    """
    team = context.memory().teams.join(url, name)
    _report(team, f"Joined {team.name} as {team.role}." if team.role else f"Joined {team.name}.", as_json)


def _report(team: Team, message: str, as_json: bool) -> None:
    if as_json:
        output.as_json(team)
    output.note(message, "green")
    if team.problem:
        output.note(team.problem, "yellow")


@command.command()
def add(
    users: Users,
    role: Annotated[str, Option("--role", metavar="ROLE", help="admin, reviewer or member (the default).")] = "",
    emails: Annotated[
        list[str] | None, Option("--email", metavar="ADDRESS", help="An address that they commit with. Repeatable.")
    ] = None,
    handle: Handle = "",
    team: proposals.Team = None,
    dry_run: proposals.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Propose new members, or a new role for old ones.

    Example: `agentmem team add ravi --role reviewer --email ravi@example.com`
    """
    memory = context.memory()
    preview = memory.teams.preview_add(*users, team=team, role=role, emails=emails or (), handle=handle)
    proposals.send(memory, preview, dry_run, yes or not output.is_interactive(), as_json)


@command.command()
def remove(
    users: Users,
    transfer_to: Annotated[str, Option(metavar="USER", help="The new owner of what they shared.")] = "",
    team: proposals.Team = None,
    dry_run: proposals.DryRun = False,
    yes: context.Yes = False,
    as_json: context.Json = False,
) -> None:
    """Propose taking members off the roster, and off every ACL.

    Example: `agentmem team remove ravi --transfer-to asha`
    """
    memory = context.memory()
    preview = memory.teams.preview_remove(*users, team=team, transfer_to=transfer_to)
    proposals.send(memory, preview, dry_run, yes or not output.is_interactive(), as_json)


@command.command()
def leave(name: Annotated[str, Argument(metavar="NAME", help="The team's name.")]) -> None:
    """Stop recalling a team's memory in this workspace. Its roster does not change."""
    folder = context.memory().teams.leave(name)
    output.note(f"Left {name}. Its clone is now {folder}, which you can delete.", "")


@command.command("list")
def list_(as_json: context.Json = False) -> None:
    """Show your teams, their members, and when each was last synced."""
    teams = context.memory().teams.list()
    if as_json:
        output.as_json(teams)
        return
    for team in teams:
        output.out((team.name, "cyan"), (f"  {team.url}  ", "dim"), team.summary)
        output.table([(f"  {member.id}", member.role, _contacts(member)) for member in team.members], ())
    if not teams:
        output.note("You are in no team yet: `agentmem team create NAME --in-repo`, or `agentmem team join URL`.")


def _contacts(member: Member) -> str:
    handles = [f"@{member.handle}"] if member.handle else []
    return " ".join([*member.emails, *handles])
