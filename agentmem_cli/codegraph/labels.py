"""Labelling memories that may no longer hold."""

from collections.abc import Iterable
from dataclasses import replace

from agentmem_cli.index.view import View
from agentmem_cli.search.hits import Hit
from agentmem_cli.triggers.mentions import mentions_in
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset

MOST_REASONS = 3


def label_stale(view: View, hits: list[Hit]) -> list[Hit]:
    """The same hits, with a note on each that is stale."""
    notes = stale_notes(view, hits)
    return [replace(hit, notes=(*hit.notes, notes[hit.path])) if hit.path in notes else hit for hit in hits]


def stale_notes(view: View, memories: Iterable[Hit | Asset]) -> dict[str, str]:
    """A warning for each that is stale, by its path."""
    paths = {memory.path for memory in memories if _can_be_stale(memory)}
    if not paths:
        return {}
    from agentmem_cli.codegraph.staleness import quick_reasons  # most searches end above, without this import

    notes = {}
    for path, reasons in quick_reasons(view, sorted(paths)).items():
        if reasons:
            notes[path] = "stale: " + "; ".join(reason.text for reason in reasons[:MOST_REASONS])
    return notes


def _can_be_stale(memory: Hit | Asset) -> bool:
    """Steps also go stale by not being tested. Other advice does only if it names code."""
    if memory.status != "active" or memory.kind not in kinds.having(kinds.Trait.ADVICE):
        return False
    return memory.kind in kinds.having(kinds.Trait.STEPS) or bool(mentions_in(memory.text))
