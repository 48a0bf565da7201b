import sys
from contextlib import nullcontext
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.cli.conversations import print_outline
from agentmem_cli.conversations.outline import Outline, Part
from agentmem_cli.errors import UsageError
from agentmem_cli.index.triggers import stated_when, when_of
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.yamltext import inline

SHORT_CONVERSATION = 80  # lines; a longer one opens as its outline


def command(
    reference: Annotated[
        str,
        Argument(
            metavar="ID", help="An id, a path, PATH:LINE, or the start of the id that a client gave a conversation."
        ),
    ],
    outline: Annotated[bool, Option("--outline", help="A conversation's requests, outcome and memories.")] = False,
    part: Annotated[int | None, Option(min=1, metavar="N", help="One part of a conversation's outline.")] = None,
    whole: Annotated[bool, Option("--all", help="All of a long conversation, on a terminal too.")] = False,
    access: Annotated[bool, Option("--access", help="Say who can read it, and why.")] = False,
    as_json: context.Json = False,
) -> None:
    """Print an asset: its fields, then its text. On a terminal, a long conversation opens as an outline."""
    if outline + bool(part) + whole + access > 1:
        raise UsageError("give only one of --outline, --part, --all and --access")
    memory = context.memory()
    asset = memory.show(reference)
    is_for_reading = sys.stdout.isatty() and not (whole or as_json or selectors.split_line(reference)[1])
    is_long = asset.kind == "session" and asset.text.count("\n") > SHORT_CONVERSATION and asset.fields["messages"]
    if access:
        _show_access(memory, asset.path, as_json)
    elif part:
        _show_part(memory.outline(asset.path).part(part), as_json)
    elif outline or (is_long and is_for_reading):
        _show_outline(memory.outline(asset.path), as_json)
    else:
        with output.paged() if asset.kind == "session" and not as_json else nullcontext():
            _show_asset(memory, asset, reference, as_json)


def _show_outline(outline: Outline, as_json: bool) -> None:
    if as_json:
        output.as_json(outline)
        return
    with output.paged():
        print_outline(outline)


def _show_part(part: Part, as_json: bool) -> None:
    if as_json:
        output.as_json(part.to_json() | {"text": part.text})
        return
    with output.paged():
        output.out(part.text)


def _show_asset(memory: Memory, asset: Asset, reference: str, as_json: bool) -> None:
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
        option = " --all" if asset.kind == "session" else ""
        output.note(f"\nFrom line {cited}. `agentmem show {asset.path}{option}` prints it all.")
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
