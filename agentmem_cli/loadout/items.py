"""What could go into an agent's loadout, in order of importance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.templates import filled_in

SECTIONS = ("Role", "Profile", "Equipped", "Scenarios", "Skills and procedures", "Team", "Code")
MAP_TOKENS = (1000, 500, 250, 120)  # the sizes of a code map that are offered
# Raw history is there to be searched, not to be sent with every request.
_SEARCH_ONLY = ("session", "daily", "snapshot", "loadout")
_LINK_TO_ATOM = re.compile(r"\[\[(atom-\w++)\]\]")
_TYPE_ORDER = ("constraint", "lesson", "howto", "decision", "preference")


@dataclass(frozen=True, slots=True)
class Item:
    asset: Asset
    section: str
    reason: str
    forms: tuple[str, ...]  # the fullest first; the first that fits is used


def items_for(view: View) -> list[Item]:
    """`view` is the agent's own, so nothing here is more than the agent could find by searching."""
    items: dict[str, Item] = {}
    for item in _candidates(view):
        if item.forms:
            items.setdefault(item.asset.path, item)
    return list(items.values())


def _candidates(view: View) -> Iterator[Item]:
    equipment = view.loadout.list_field("equip") if view.loadout else []
    if view.loadout:
        yield Item(view.loadout, "Role", "the agent's role", _whole(view.loadout))
    for profile in view.assets(Scope(kinds=["profile"])):
        yield Item(profile, "Profile", "profile", _whole(profile))
    named = [selector for selector in equipment if not selectors.is_group(selector)]
    of_teams = [selector for selector in equipment if selector.lower().startswith("team:")]
    groups = [selector for selector in equipment if selector not in named + of_teams]
    yield from _selected(view, ["is:pinned"], "Equipped", "pinned")
    for selector in named:
        yield from _selected(
            view, view.with_successors([selector]), "Equipped", f"equipped by name: {selector}", in_full=True
        )
    for selector in groups:
        yield from _selected(view, [selector], "Equipped", f"equipped by {selector}")
    for scenario in view.assets(Scope(kinds=["scenario"])):
        yield Item(scenario, "Scenarios", "scenario", (*_whole(scenario), _pointer(scenario)))
    for skill in view.assets(Scope(kinds=["skill", "procedure"])):
        yield Item(skill, "Skills and procedures", f"{skill.kind} summary", (_pointer(skill),))
    yield from _selected(view, [selectors.EVERY_TEAM], "Team", "the team's asset")


def _selected(view: View, selected: list[str], section: str, reason: str, in_full: bool = False) -> Iterator[Item]:
    def importance(asset: Asset) -> tuple[bool, int]:
        return asset.kind != "atom", (*_TYPE_ORDER, asset.type).index(asset.type)

    for asset in sorted(view.assets(selected=selected), key=importance):
        if asset.kind == "atom":
            yield Item(asset, section, reason, (_bullet(asset),))
        elif asset.kind == "code":
            yield Item(asset, "Code", reason, (*_code_maps(view, asset), _pointer(asset)))
        elif asset.kind in ("skill", "procedure") and not in_full:
            yield Item(asset, "Skills and procedures", reason, (_pointer(asset),))
        elif asset.kind not in _SEARCH_ONLY:
            whole = _whole(asset) if in_full or asset.pinned or asset.kind == "scenario" else ()
            yield Item(asset, section, reason, (*whole, _pointer(asset)))
        elif in_full:
            yield Item(asset, section, reason, (_pointer(asset),))


def _code_maps(view: View, asset: Asset) -> list[str]:
    from agentmem_cli.codegraph.api import loadout_map

    return [text for tokens in MAP_TOKENS if (text := loadout_map(view, asset, tokens))]


def _bullet(atom: Asset) -> str:
    return "- " + atom.text.strip().replace("\n", "\n  ") + f" [{atom.id}]"


def _pointer(asset: Asset) -> str:
    return f"- {asset.summary or asset.name} [{asset.id}]"


def _whole(asset: Asset) -> tuple[str, ...]:
    text = nested(filled_in(_LINK_TO_ATOM.sub(r"[\1]", asset.text)))
    return (text,) if text else ()


def nested(markdown: str, depth: int = 2) -> str:
    """With its headings below the loadout's own. A `#` inside a fence is a comment, and stays."""
    pattern = r"(?ms)(^ *+(`{3,}+).*?(?:^ *+\2|\Z))|^(#{1,4})(?= )"
    return re.sub(pattern, lambda found: found[1] or "#" * (len(found[3]) + depth), markdown)
