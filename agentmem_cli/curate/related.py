"""The atoms, scenarios and profiles that belong with an asset, which the Hub shows beside it."""

from dataclasses import dataclass

from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset


@dataclass(frozen=True, slots=True)
class Related:
    profiles: list[Asset]
    scenarios: list[Asset]
    atoms: list[Asset]


def related_to(view: View, asset: Asset) -> Related:
    def current(kind: str) -> list[Asset]:
        return view.assets(Scope([kind], all_projects=True))

    def of_same_agent(kind: str) -> list[Asset]:
        return [other for other in current(kind) if (other.team, other.agent) == (asset.team, asset.agent)]

    if asset.kind == "profile":
        return Related([asset], of_same_agent("scenario"), [atom for atom in current("atom") if atom.id in asset.text])
    if asset.kind == "scenario":
        return Related(of_same_agent("profile"), [asset], [atom for atom in current("atom") if _covers(asset, atom)])
    if asset.kind == "atom" and asset.status in NOT_RECALLED:  # No summary holds it.
        return Related([], [], [asset])
    if asset.kind == "atom":
        atoms = [asset]
    elif asset.kind in kinds.in_layer("L0"):
        atoms = [derived for derived in view.citing(asset.path) if derived.kind == "atom"]
    else:
        return Related([], [], [])
    scenarios = [scenario for scenario in current("scenario") if any(_covers(scenario, atom) for atom in atoms)]
    return Related(of_same_agent("profile"), scenarios, atoms)


def _covers(scenario: Asset, atom: Asset) -> bool:
    """A scenario covers the atoms that it names, and those of its project and agent."""
    is_named = atom.id in scenario.text or atom.path in scenario.sources
    is_alike = (scenario.team, scenario.agent, scenario.project) == (atom.team, atom.agent, atom.project)
    return is_named or (is_alike and bool(atom.project))
