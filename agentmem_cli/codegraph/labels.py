"""Labelling the hits of a search that may no longer hold."""

from dataclasses import replace

from agentmem_cli.index.view import View
from agentmem_cli.search.hits import Hit
from agentmem_cli.triggers.mentions import mentions_in
from agentmem_cli.workspace import kinds

MOST_REASONS = 3


def label_stale(view: View, hits: list[Hit]) -> list[Hit]:
    """The same hits, with a note on each that is stale."""
    paths = {hit.path for hit in hits if _can_be_stale(hit)}
    if not paths:
        return hits
    from agentmem_cli.codegraph.staleness import quick_reasons  # most searches end above, without this import

    notes = {}
    for path, reasons in quick_reasons(view, sorted(paths)).items():
        if reasons:
            notes[path] = ("stale: " + "; ".join(reason.text for reason in reasons[:MOST_REASONS]),)
    return [replace(hit, notes=hit.notes + notes.get(hit.path, ())) for hit in hits]


def _can_be_stale(hit: Hit) -> bool:
    """Steps also go stale by not being tested. Other advice does only if it names code."""
    if hit.status != "active" or hit.kind not in kinds.having(kinds.Trait.ADVICE):
        return False
    return hit.kind in kinds.having(kinds.Trait.STEPS) or bool(mentions_in(hit.text))
