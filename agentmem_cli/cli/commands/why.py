from textwrap import indent
from typing import Annotated

from typer import Argument

from agentmem_cli.cli import context, output
from agentmem_cli.cli.conversations import print_file_history
from agentmem_cli.curate.why import Provenance


def command(
    reference: Annotated[str, Argument(metavar="ID", help="An asset's id or path, or the path of a source file.")],
    as_json: context.Json = False,
) -> None:
    """Show the words that an asset came from, and what it replaced.

    For a source file, list the conversations that changed it and the memories about it.
    """
    memory = context.memory()
    found = memory.why_file(reference) if memory.names_file(reference) else memory.why(reference)
    if as_json:
        output.as_json(found)
    elif isinstance(found, Provenance):
        _print_provenance(found)
    else:
        with output.paged():
            print_file_history(found)


def _print_provenance(found: Provenance) -> None:
    asset = found.asset
    output.out((asset.summary, "bold"))
    output.out((output.dotted(asset.id, asset.status, asset.date, asset.agent or asset.owner), "dim"))
    if asset.evidence:
        output.out("\n", ("In their words", "dim"), "\n" + indent(asset.evidence, "  > "))
    for source in found.sources:
        said = output.dotted(source.speaker, source.date)
        output.out(
            "\n", (f"{source.path}:{source.line}", "cyan"), (f"  {said}", "dim"), "\n" + indent(source.text, "  ")
        )
    if asset.kind == "wiki" and asset.sources:
        output.out(f"\nMade from {', '.join(asset.sources)}")
    if not asset.evidence and not asset.sources:
        output.out(f"\nIt cites no source: {asset.agent or asset.owner or 'someone'} wrote it directly.")
    for label, others in (("Replaces", found.supersedes), ("Replaced by", found.superseded_by)):
        for other in others:
            output.out("\n", (f"{label} {other.id} ({other.date})", "yellow"), f"\n  {other.summary}")
