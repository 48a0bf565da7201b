from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.workspace.assets import Asset

command = typer.Typer(no_args_is_help=True, help="Make, import and list Agent Skills folders.")

Name = Annotated[str, Option("--name", metavar="NAME", help="The skill's name, if not the one it comes with.")]
Description = Annotated[str, Option(metavar="TEXT", help="What it does and when to use it. A loadout shows only this.")]


@command.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="The skill's name.")],
    description: Description = "",
    as_json: context.Json = False,
) -> None:
    """Start a skill from the template.

    Example: `agentmem skill new replay-webhooks --description "Replay missed webhooks after an outage."`
    """
    _show(context.memory().skills.new(name, description), as_json)


@command.command()
def add(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder with a SKILL.md.")],
    name: Name = "",
    as_json: context.Json = False,
) -> None:
    """Import a skill with its resource files. Importing it again makes a new version.

    Example: `agentmem skill add vendor/skills/pdf-forms`
    """
    _show(context.memory().skills.add(folder, name=name), as_json)


@command.command()
def promote(
    reference: context.Reference, name: Name = "", description: Description = "", as_json: context.Json = False
) -> None:
    """Make a skill of a procedure, which it then supersedes.

    Example: `agentmem skill promote procedure-4k2m9x7q --name rotate-certs`
    """
    _show(context.memory().skills.promote(reference, name=name, description=description), as_json)


@command.command("list")
def list_(
    everything: context.All = False, all_projects: context.AllProjects = False, as_json: context.Json = False
) -> None:
    """List the skills.

    Example: `agentmem skill list --json`
    """
    skills = context.memory().skills
    found = skills.list(all=everything, all_projects=all_projects)
    if as_json:
        output.as_json([skill.to_json() | {"resources": skills.resources(skill.path)} for skill in found])
    elif found:
        output.table([(skill.name, f"v{skill.version}", skill.summary) for skill in found], ("cyan", "dim"))
    else:
        output.note("There are no skills yet: `agentmem skill new NAME` starts one.")


def _show(skill: Asset, as_json: bool) -> None:
    if as_json:
        output.as_json(skill)
    else:
        output.out(skill.path)
