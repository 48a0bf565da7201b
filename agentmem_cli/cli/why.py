from textwrap import indent

from agentmem_cli.cli import context, output


def command(reference: context.Reference, as_json: context.Json = False) -> None:
    """Show the words that an asset came from, and what it replaced."""
    found = context.memory().why(reference)
    if as_json:
        output.as_json(found)
        return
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
