"""Current atoms of one tree that seem to contradict each other."""

from collections.abc import Iterable, Iterator

from agentmem_cli.team.findings import Finding
from agentmem_cli.team.trees import Tree
from agentmem_cli.workspace.assets import Asset


def pairs(tree: Tree, atoms: Iterable[Asset]) -> Iterator[tuple[Asset, Asset]]:
    return iter(())


def findings(tree: Tree, atoms: Iterable[Asset]) -> Iterator[Finding]:
    return iter(())
