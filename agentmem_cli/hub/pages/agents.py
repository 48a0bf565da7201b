"""Agents: what each is equipped with, what that costs, and the exact text that it gets."""

from difflib import get_close_matches
from typing import NamedTuple

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.loadout.render import Loadout
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.assets import Asset

SUGGESTED = ("kind:procedure", "kind:skill", "kind:wiki", "kind:code", selectors.EVERY_TEAM)


class Equipment(NamedTuple):
    selector: str
    asset: Asset | None  # the one that it names, unless it is a group
    caution: str


def agent_names(memory: Memory) -> list[str]:
    return [DEFAULT_AGENT, *sorted(set(memory.layers.agents()) - {DEFAULT_AGENT})]


def overview(request: PageRequest) -> Response:
    memory, files = request.memory, _loadout_files(request.memory)
    cards: list[tuple[str, Asset | None, Loadout | None, str]] = []
    for name in agent_names(memory):
        try:
            cards.append((name, files.get(name), memory.loadout(name), ""))
        except AgentmemError as error:  # one broken loadout must not hide the others
            cards.append((name, files.get(name), None, str(error)))
    return request.page("agents", here="agents", cards=cards)


def show(request: PageRequest) -> Response:
    memory = request.memory
    loadout = memory.loadout(request.name)
    file = _loadout_files(memory).get(loadout.agent)
    tags = sorted({f"tag:{tag}" for atom in memory.list(kinds="atom") for tag in atom.tags})
    named = memory.list(*(item.id for item in loadout.items), all=True) if loadout.items else []
    return request.page(
        "agent",
        here="agents",
        loadout=loadout,
        file=file,
        equipment=[_equipment(memory, selector) for selector in file.list_field("equip")] if file else [],
        summaries={asset.id: asset.summary for asset in named},
        suggested=[*SUGGESTED, *tags[:200]],
    )


def equip(request: PageRequest) -> Response:
    agent, selector = request.text("agent").strip(), request.text("selector").strip()
    budget = request.number("budget") or None
    if request.text("budget") and budget is None:
        raise UsageError("a budget is a positive number of tokens")
    equipment = [selector] if selector else []
    try:
        loadout = request.memory.equip(agent, *equipment, budget=budget)
    except NotFoundError:
        raise NotFoundError(_nothing_called(request.memory, selector)) from None
    done = f"Equipped {loadout.agent} with {selector}." if selector else f"Saved the loadout of {loadout.agent}."
    return request.redirect(address("agents", loadout.agent), done)


def unequip(request: PageRequest) -> Response:
    loadout = request.memory.unequip(request.text("agent"), request.text("selector"))
    return request.redirect(address("agents", loadout.agent), f"Unequipped {request.text('selector')}.")


def _equipment(memory: Memory, selector: str) -> Equipment:
    named = [] if selectors.is_group(selector) else memory.list(selector, all=True, all_projects=True)
    if selector == selectors.EVERY_TEAM:  # Every loadout starts with it, in a team or not.
        return Equipment(selector, None, "")
    return Equipment(selector, next(iter(named), None), memory.layers.why_idle(selector))


def _nothing_called(memory: Memory, selector: str) -> str:
    assets = memory.list()
    names = {asset.id for asset in assets} | {f"tag:{tag}" for asset in assets for tag in asset.tags} | {*SUGGESTED}
    close = " or ".join(f"`{name}`" for name in get_close_matches(selector, names))
    advice = (
        f"Did you mean {close}?" if close else "Pick a group from the list, or open a memory and press Equip there."
    )
    return f"Nothing is called “{selector}”. {advice}"


def _loadout_files(memory: Memory) -> dict[str, Asset]:
    """By agent. The user's own loadout wins over a team's of the same name, so it is sorted last."""
    found = sorted(memory.list(kinds="loadout", all_projects=True), key=lambda asset: not asset.team)
    return {asset.name: asset for asset in found}
