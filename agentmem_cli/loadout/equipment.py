"""Changing what an agent is equipped with."""

import logging
from collections.abc import Sequence

from agentmem_cli.errors import NotFoundError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, layout, selectors, templates
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset

log = logging.getLogger("agentmem")


def equip(view: View, agent: str, selected: Sequence[str], budget: int | None = None) -> None:
    view.actor.require_person("change a loadout")
    if budget is not None and budget < 1:
        raise UsageError("a budget is a positive number of tokens")
    added = [_stored_form(view, selector) for selector in selected]
    for selector in added:
        if caution := why_idle(view, selector):
            log.warning("%s %s", selector, caution)
    with view.workspace.change(f"Equip {agent}") as change:
        path, current = _own_loadout(view, agent)
        equipped = current.list_field("equip") if current else [selectors.EVERY_TEAM]
        fields: dict[str, object] = {"equip": list(dict.fromkeys(equipped + added))}
        if budget:
            fields["budget"] = budget
        if current and not current.team:
            change.edit(path, fields)
        else:
            inherited = {"budget": current.fields.get("budget")} if current else {}
            change.write(path, new_loadout(view, agent, inherited | fields))


def unequip(view: View, agent: str, selected: Sequence[str]) -> None:
    view.actor.require_person("change a loadout")
    with view.workspace.change(f"Unequip {agent}") as change:
        path, current = _own_loadout(view, agent)
        if current is None or current.team:
            raise NotFoundError(f"you have no loadout for {agent}: `agentmem equip {agent} SELECTOR` makes one")
        equipment = current.list_field("equip")
        for selector in selected:
            asset = view.find(selector)
            names = {selectors.normal(selector)}
            if asset:
                names |= {asset.id, asset.path, _stored_form(view, selector)}
            kept = [entry for entry in equipment if selectors.normal(entry) not in names]
            if kept == equipment:
                raise NotFoundError(
                    f"{agent} is not equipped with {selector}; it has: {', '.join(equipment) or 'nothing'}"
                )
            equipment = kept
        change.edit(path, {"equip": equipment})


def why_idle(view: View, selector: str) -> str:
    """Why this equipment gives an agent nothing for now, or "" if it gives something."""
    matching = view.assets(Scope.everything(), view.with_successors([selector]))
    if any(asset.status not in NOT_RECALLED for asset in matching):
        return ""
    if not matching:
        return "matches nothing"
    if selectors.is_group(selector):
        return "matches only drafts and what is retired"
    return f"is not recalled while its status is {matching[0].status}"


def new_loadout(view: View, agent: str, fields: dict[str, object]) -> str:
    header = view.actor.new_fields(assets.new_id("loadout"), "loadout", project="", task="")
    return frontmatter.compose(header | fields, templates.render(view.workspace.root, "loadout", name=agent))


def _own_loadout(view: View, agent: str) -> tuple[str, Asset | None]:
    """The path of the user's own loadout file, and the agent's present loadout, which may be a team's."""
    current = view.acting_as(agent).loadout
    if current and not current.team:
        return current.path, current
    path = layout.path_for("loadout", agent)
    if (view.workspace.root / path).exists():
        raise UsageError(f"{path} is retired or is not yours: restore it, or choose another name")
    return path, current


def _stored_form(view: View, selector: str) -> str:
    """An asset is kept by id, which outlives a rename; a team's with the team's name, so that it stays that one."""
    if selectors.is_group(selector):
        return selectors.checked(selector)
    asset = view.get(selector)
    prefix = f"{asset.team}/" if asset.team and not asset.id.startswith((f"{asset.team}/", "teams/")) else ""
    return prefix + asset.id
