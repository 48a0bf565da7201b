"""Current atoms of one tree that seem to contradict each other."""

from collections.abc import Iterable, Iterator
from itertools import islice

from agentmem_cli.distill.reconciling import MOST_COMPARED, Pool, contradicts
from agentmem_cli.team import audiences
from agentmem_cli.team.findings import WARNING, Finding
from agentmem_cli.team.trees import Tree, inner
from agentmem_cli.workspace.assets import NOT_CURRENT, Asset
from agentmem_cli.workspace.dates import today


def pairs(tree: Tree, atoms: Iterable[Asset]) -> Iterator[tuple[Asset, Asset]]:
    """Each of `atoms` with what it may contradict. Only what all of its readers may see is named."""
    if not (wanted := {atom.path for atom in atoms if atom.kind == "atom"}):
        return
    retired = {name for asset in tree.assets.values() if asset.status != "draft" for name in asset.supersedes}
    current = [asset for asset in tree.assets.values() if _is_current(asset) and asset.id not in retired]
    pool, named = Pool(current, set()), set()
    for atom in sorted((one for one in current if one.path in wanted), key=lambda one: one.date, reverse=True):
        near = (known.asset for known in pool.near(atom.text) if _meet(atom, known.asset))
        for other in islice(near, MOST_COMPARED):
            if (other.path, atom.path) in named or not contradicts(atom, other):
                continue
            if not (tree.team and audiences.reaches_beyond(atom, other, tree.roster)):
                named.add((atom.path, other.path))
                yield atom, other


def findings(tree: Tree, atoms: Iterable[Asset]) -> Iterator[Finding]:
    for atom, other in pairs(tree, atoms):
        message = f"it may contradict {other.id}; if it replaces that, list it under `supersedes`"
        yield Finding(inner(atom), atom.line, "contradiction", message, WARNING)


def _is_current(asset: Asset) -> bool:
    return asset.kind == "atom" and asset.status not in NOT_CURRENT and not "" < asset.expires < today()


def _meet(atom: Asset, other: Asset) -> bool:
    return atom.path != other.path and (not atom.project or other.project in ("", atom.project))
