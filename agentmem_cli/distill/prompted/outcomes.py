"""Carrying out a model's decisions, as far as a model may. Changing a rule or a team's memory is left to a person."""

from agentmem_cli.distill import documented
from agentmem_cli.distill.builtin import extractor
from agentmem_cli.distill.edits import Edit, is_unreviewed, new_atom
from agentmem_cli.distill.prompted.consolidation import Decision
from agentmem_cli.distill.prompted.grounding import EXTRACTOR
from agentmem_cli.distill.reconcile import Reconciler
from agentmem_cli.index.view import View
from agentmem_cli.workspace.assets import Asset


def builtin_atoms(view: View, citations: set[str]) -> list[Asset]:
    """The built-in extractor's unreviewed atoms for these turns. A model's reading of the same words replaces them."""
    paths = {citation.partition("#")[0] for citation in citations}
    citing = [atom for path in sorted(paths) for atom in view.citing(path) if atom.kind == "atom"]
    return [
        atom
        for atom in citing
        if atom.status in ("active", "draft")
        and atom.fields.get("extractor") == extractor.NAME
        and is_unreviewed(atom)
        and atom.sources[0] in citations
    ]


def carry_out(view: View, reconciler: Reconciler, decisions: list[Decision], outdated: list[Asset]) -> None:
    by_id = {atom.id: reconciler.edit_of(atom) for atom in outdated}
    if reconciler.is_for_review:  # nothing is taken away before a person has seen what replaces it
        by_id = {}
    for edit in by_id.values():
        edit.archive("a model has read the same words")
    for decision in decisions:
        if same := by_id.get(new_atom(decision.candidate).asset.id):  # the model chose the very same wording
            same.changes = {"extractor": EXTRACTOR, **decision.fields}
        elif not decision.action:
            reconciler.take(decision.candidate)
        else:
            _carry_out(view, reconciler, decision)


def _carry_out(view: View, reconciler: Reconciler, decision: Decision) -> None:
    # The model took its time, in which a person may have changed the target.
    current = view.find(decision.target.path) if decision.target else None
    target = reconciler.edit_of(current) if current and current.status == "active" else None
    new = reconciler.prepare(decision.candidate)
    if new is None or (decision.action == "drop" and target is None):
        return
    new.changes |= decision.fields
    for citation in decision.citations:
        new.add_source(citation)
    if decision.target and decision.target.kind == "document":
        _meet_document(reconciler, new, decision.action, decision.target)
    elif target is None:
        reconciler.add_unless_known(new)
    elif decision.action == "merge":
        _merge(new, target, decision)
        reconciler.repeats += 1
    elif not is_unreviewed(target.asset) or new.status == "draft" or target.asset.project != new.asset.project:
        new.propose_to_supersede(target)
        reconciler.add(new)
    elif new.last_said < target.last_said:
        return  # history was read out of order, and the memory is the later word
    elif decision.action == "drop":
        target.archive("a later conversation disproved it")
    else:
        new.supersede(target)
        reconciler.add(new)


def _meet_document(reconciler: Reconciler, new: Edit, action: str, statement: Asset) -> None:
    """Only a person changes the project's files, so a contradiction is left for the inbox."""
    if action == "merge":
        reconciler.repeats += 1
        return
    new.add(documented.CONTRADICTS, documented.mark_of(statement))
    if action == "drop":
        new.make_draft("it was not worth keeping, but it disproves what the project's files say")
    reconciler.add_unless_known(new)


def _merge(new: Edit, target: Edit, decision: Decision) -> None:
    if target.asset.team or target.asset.problem or new.status == "draft":
        return
    if target.asset.sources:  # a person's own atom has no source, and gains none
        for citation in new.listed("sources"):
            target.add_source(citation)
    if is_unreviewed(target.asset):
        target.changes |= decision.fields | {"last_said": max(new.last_said, target.last_said)}
