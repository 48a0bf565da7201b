from agentmem_cli.cli import context, output
from agentmem_cli.workspace.yamltext import inline


def command(reference: context.Reference, as_json: context.Json = False) -> None:
    """Print an asset: its fields, then its text."""
    asset = context.memory().show(reference)
    if asset.problem:
        output.note(f"warning: {asset.problem}", "yellow")
    if as_json:
        output.as_json(asset)
        return
    fields = {name: value for name, value in asset.to_json().items() if value and name not in ("text", "metadata")}
    output.table(
        [(name, value if isinstance(value, str) else inline(value)) for name, value in fields.items()], ("dim",)
    )
    output.out("\n" + asset.text.strip("\n"))
