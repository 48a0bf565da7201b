from agentmem_cli.cli import context, output


def command(reference: context.Reference, yes: context.Yes = False, as_json: context.Json = False) -> None:
    """Delete an asset and what was derived from it. The lines it cites are never recalled or distilled again."""
    memory = context.memory()
    asset = memory.show(reference)
    if output.is_interactive() and not output.confirm(f"Forget {asset.id}, “{asset.summary}”?", yes):
        return
    forgotten = memory.forget(reference)
    if as_json:
        output.as_json({"ids": [asset.id for asset in forgotten.assets], "paths": forgotten.paths})
    output.note(f"Forgot {', '.join(asset.id for asset in forgotten.assets)}.", "")
    output.note("Git history still holds whatever was committed; `forget --purge` is for a secret.", "yellow")
    for team in forgotten.shared_with:
        output.note(f"The team {team} still has its copy: `agentmem unshare` proposes removing it.", "yellow")
