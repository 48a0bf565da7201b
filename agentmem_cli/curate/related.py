"""An asset's neighbours in the four layers: its atoms, its scenarios and its profile."""

from dataclasses import dataclass

from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace.assets import Asset

LAYERS = ("session", "atom", "scenario", "profile")


@dataclass(frozen=True, slots=True)
class Related:
    """An asset's neighbours in the layers above and below it."""

    profiles: list[Asset]
    scenarios: list[Asset]
    atoms: list[Asset]


def related_to(view: View, asset: Asset) -> Related:
    """A scenario gathers the atoms that it names, and those of its project and agent."""

    def gathers(scenario: Asset, atom: Asset) -> bool:
        if atom.id in scenario.text or atom.path in scenario.sources:
            return True
        same = (scenario.team, scenario.agent, scenario.project) == (atom.team, atom.agent, atom.project)
        return same and bool(atom.project)

    def current(kind: str) -> list[Asset]:
        return view.assets(Scope([kind], all_projects=True))

    if asset.kind not in (*LAYERS, "daily"):
        return Related([], [], [])
    if asset.kind == "profile":
        scenarios = [found for found in current("scenario") if (found.team, found.agent) == (asset.team, asset.agent)]
        return Related([asset], scenarios, [atom for atom in current("atom") if atom.id in asset.text])
    if asset.kind == "scenario":
        scenarios, atoms = [asset], [atom for atom in current("atom") if gathers(asset, atom)]
    else:
        atoms = [asset] if asset.kind == "atom" else [one for one in view.citing(asset.path) if one.kind == "atom"]
        scenarios = [found for found in current("scenario") if any(gathers(found, atom) for atom in atoms)]
    profiles = [found for found in current("profile") if (found.team, found.agent) == (asset.team, asset.agent)]
    return Related(profiles, scenarios, atoms)
