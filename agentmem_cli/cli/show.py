from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.index.triggers import stated_when, when_of
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.yamltext import inline


def command(
    reference: Annotated[str, Argument(metavar="ID", help="An id, a path, or PATH:LINE as a search prints it.")],
    access: Annotated[bool, Option("--access", help="Say who can read it, and why.")] = False,
    as_json: context.Json = False,
) -> None:
    """Print an asset: its fields, then its text."""
    memory = context.memory()
    asset = memory.show(reference)
    if access:
        _show_access(memory, asset.path, as_json)
        return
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
    rows = [(name, value if isinstance(value, str) else inline(value)) for name, value in fields.items()]
    if not stated_when(asset) and (inferred := when_of(asset)):
        rows.append(("when", f"{inline(inferred.as_field())}, from its text"))
    output.table(rows, ("dim",))
    _show_text(asset, reference)


def _show_text(asset: Asset, reference: str) -> None:
    """From the line that the reference cites, if it cites one that the text has."""
    lines = asset.text.rstrip("\n").split("\n")
    _, cited = selectors.split_line(reference)
    skipped = cited - asset.line
    if 0 < skipped < len(lines) and any(lines[:skipped]):
        output.note(f"\nFrom line {cited}. `agentmem show {asset.path}` prints it all.")
        lines = lines[skipped:]
    output.out("\n" + "\n".join(lines).strip("\n"))


def _show_access(memory: Memory, reference: str, as_json: bool) -> None:
    access = memory.teams.access(reference)
    if as_json:
        output.as_json(access)
        return
    team = f", in the team {access.team}" if access.team else ""
    output.out((f"{access.id} is {access.visibility}{team}", "bold"))
    output.table([(str(reader), reader.reason) for reader in access.readers])
    if access.note:
        output.note(access.note)
