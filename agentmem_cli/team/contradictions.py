"""Current atoms of one tree that seem to contradict each other."""

from collections.abc import Iterable, Iterator
from itertools import islice

from agentmem_cli.distill.neighbours import MOST_COMPARED, WordIndex
from agentmem_cli.distill.reconcile import contradicts
from agentmem_cli.team import audiences
from agentmem_cli.team.findings import WARNING, Finding
from agentmem_cli.team.trees import Tree, repo_path
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today


def pairs(tree: Tree, atoms: Iterable[Asset]) -> Iterator[tuple[Asset, Asset]]:
    """Each of `atoms` with an atom that it may contradict, unless one of its readers may not see that other atom."""
    wanted = {atom.path for atom in atoms if atom.kind == "atom"}
    if not wanted:
        return
    current = current_atoms(tree.current)
    by_words, paired = WordIndex(current), set()
    for atom in sorted((one for one in current if one.path in wanted), key=lambda one: one.date, reverse=True):
        near = (other for other in by_words.near(atom.text) if _are_comparable(atom, other))
        for other in islice(near, MOST_COMPARED):
            if (other.path, atom.path) in paired or not contradicts(atom, other):
                continue
            if not (tree.team and audiences.reaches_beyond(atom, other, tree.roster)):
                paired.add((atom.path, other.path))
                yield atom, other


def findings(tree: Tree, atoms: Iterable[Asset]) -> Iterator[Finding]:
    for atom, other in pairs(tree, atoms):
        message = f"it may contradict {other.id}; if it replaces that, list it under `supersedes`"
        yield Finding(repo_path(atom), atom.line, "contradiction", message, WARNING)


def current_atoms(assets: Iterable[Asset]) -> list[Asset]:
    return [asset for asset in assets if asset.kind == "atom" and not (asset.expires and asset.expires < today())]


def _are_comparable(atom: Asset, other: Asset) -> bool:
    return atom.path != other.path and (not atom.project or other.project in ("", atom.project))
