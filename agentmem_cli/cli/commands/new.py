from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output


def command(
    kind: Annotated[
        str,
        Argument(
            metavar="KIND",
            help="procedure, skill, loadout, note, wiki, scenario, atom, daily, profile, snapshot or feedback.",
        ),
    ],
    name: Annotated[str, Argument(metavar="NAME", help="Its name or title.")] = "",
    as_json: context.Json = False,
) -> None:
    """Start a file from its template, and print its path.

    Example: `agentmem new procedure "Rotate the signing key"`
    """
    memory = context.memory()
    path = memory.new(kind.lower(), name)
    if as_json:
        output.as_json({"path": path})
    else:
        output.out(str(memory.root / path))
