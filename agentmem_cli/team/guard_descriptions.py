"""A rule's guard in words, for whoever proposes or reviews it."""

from agentmem_cli.index.triggers import stated_when
from agentmem_cli.triggers import fields
from agentmem_cli.workspace.assets import Asset

_EFFECTS = {"deny": "stops every member's agent", "ask": "makes every member's agent ask"}


def describe(asset: Asset) -> str:
    """What its guard does, or "" if it has none."""
    guard, when = fields.guard_in(asset.fields), stated_when(asset)
    if not (guard and when):
        return ""
    actions = [f"running `{command}`" for command in when.commands] + [f"editing `{path}`" for path in when.paths]
    return f"{_EFFECTS[guard]} before {' or '.join(actions)}"
