from typing import Annotated

from typer import Option

from agentmem_cli.cli import context, output
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.yamltext import inline


def command(
    reference: context.Reference,
    access: Annotated[bool, Option("--access", help="Say who can read it, and why.")] = False,
    as_json: context.Json = False,
) -> None:
    """Print an asset: its fields, then its text."""
    memory = context.memory()
    if access:
        _show_access(memory, reference, as_json)
        return
    asset = memory.show(reference)
    if asset.problem:
        output.note(f"warning: {asset.problem}", "yellow")
    shown = asset.to_json()
    if asset.kind == "wiki":
        found = memory.wiki.links(asset.path)
        shown |= {"links": [page.path for page in found.links], "backlinks": [page.path for page in found.backlinks]}
    if as_json:
        output.as_json(shown)
        return
    fields = {name: value for name, value in shown.items() if value and name not in ("text", "metadata")}
    output.table(
        [(name, value if isinstance(value, str) else inline(value)) for name, value in fields.items()], ("dim",)
    )
    output.out("\n" + asset.text.strip("\n"))


def _show_access(memory: Memory, reference: str, as_json: bool) -> None:
    access = memory.teams.access(reference)
    if as_json:
        output.as_json(access)
        return
    output.out((f"{access.id} is {access.visibility}" + f", in the team {access.team}" * bool(access.team), "bold"))
    output.table([(str(reader), reader.reason) for reader in access.readers])
    if access.note:
        output.note(access.note)
