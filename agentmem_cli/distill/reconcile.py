"""Fitting new statements to the atoms that exist, by when each was said rather than when it was imported."""

from functools import cached_property

from agentmem_cli.distill import neighbours
from agentmem_cli.distill.candidates import MAY_NOT_LAST, Candidate
from agentmem_cli.distill.claims import Claim, claim_of
from agentmem_cli.distill.documented import Documents
from agentmem_cli.distill.edits import Edit, new_atom
from agentmem_cli.distill.relations import Relation, relate
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.assets import NOT_CURRENT, NOT_RECALLED, Asset

FOR_REVIEW = "distilling is set to `review`"
FIX = "fix"  # the first release's tag for the cause of a mended fault, which no later statement makes untrue

Rivals = list[tuple[Edit, Relation]]


class Reconciler:
    """Gathers the edits of one run."""

    def __init__(self, view: View) -> None:
        self.edits: dict[str, Edit] = {}  # by path
        self.repeats = 0
        self.is_for_review = view.workspace.config.distill == "review"  # then nothing becomes current by itself
        self._view = view
        self._forgotten = ledger.forgotten(view.workspace.root)
        self._has_atoms = view.count(Scope.everything("atom")) > 0
        self._new = neighbours.WordIndex()

    def edit_of(self, atom: Asset) -> Edit:
        return self.edits.setdefault(atom.path, Edit(atom))

    def take(self, candidate: Candidate) -> None:
        """Add the statement, or count it as a repeat, and settle what it contradicts."""
        new = self.prepare(candidate)
        if new is None:
            return
        related = [(known, _relation(known, new)) for known in self._near(new)]
        rivals = [(known, relation) for known, relation in related if _is_rival(known, new, relation)]
        is_change = any(relation is Relation.CHANGED for _, relation in rivals)
        if candidate.only_as_change and not is_change:
            return
        if candidate.doubt == MAY_NOT_LAST and is_change and not self.is_for_review:
            new.make_current()
        twins = [known for known, relation in related if relation is Relation.SAME]
        for twin in sorted(twins, key=lambda twin: twin.status in NOT_CURRENT):
            if self.repeat(twin, new, rivals):
                return
        if not rivals and self._is_documented(new):
            return
        self.add(new)
        for rival, relation in rivals:
            # The assistant's word never retires anything.
            is_sure = relation is Relation.CHANGED and candidate.turns[0].message.role == "user"
            _settle(rival, new, is_sure)

    def prepare(self, candidate: Candidate) -> Edit | None:
        """The atom that a candidate would make. None if it was forgotten, or was made before."""
        new = new_atom(candidate)
        texts = [new.asset.id, candidate.text, *filter(str.strip, candidate.evidence.split("\n"))]
        if self._forgotten & set(map(ledger.fingerprint, texts)) or new.asset.path in self.edits:
            return None
        if self._has_atoms and (made := self._view.find(new.asset.id)):
            if made.status == "draft" and new.status != "draft" and not made.team and not self.is_for_review:
                self.repeat(self.edit_of(made), new, [])  # a later turn has confirmed it
            return None
        if self.is_for_review and new.status != "draft":
            new.make_draft(FOR_REVIEW)
        return new

    def add(self, new: Edit) -> None:
        self.edits[new.asset.path] = new
        self._new.add(new.asset)

    def add_unless_known(self, new: Edit) -> None:
        """For an atom whose conflicts a model has judged. It has not seen drafts, or what a person retired."""
        twins = [known for known in self._near(new) if _relation(known, new) is Relation.SAME]
        if not any(self.repeat(twin, new, []) for twin in twins) and not self._is_documented(new):
            self.add(new)

    def repeat(self, twin: Edit, new: Edit, rivals: Rivals) -> bool:
        """Count a statement towards the atom that says the same. False if it has to stand by itself."""
        if not _can_stand_for(twin, new, rivals):
            return False
        self.repeats += 1
        if twin.asset.team or twin.asset.problem or twin.status in ("deprecated", "archived"):
            return True
        conversation = new.asset.sources[0].partition("#")[0]
        is_said_again = not any(source.startswith(conversation) for source in twin.listed("sources"))
        twin.add_source(new.asset.sources[0])
        if new.last_said > twin.last_said and new.status != "draft":
            twin.changes["last_said"] = new.last_said
        has_lasted = (
            is_said_again and twin.field("doubt") == new.field("doubt") == MAY_NOT_LAST and not self.is_for_review
        )
        if twin.status == "draft" and not twin.listed("conflicts") and (new.status != "draft" or has_lasted):
            twin.make_current()
            for rival, relation in rivals:
                _settle(rival, twin, relation is Relation.CHANGED)
        return True

    @cached_property
    def _documents(self) -> Documents:
        return Documents(self._view, all_projects=True)

    def _is_documented(self, new: Edit) -> bool:
        """What the project's own files say counts as a repeat. An atom would go stale when they change."""
        if not self._documents.say(new.asset):
            return False
        self.repeats += 1
        return True

    def _near(self, new: Edit) -> list[Edit]:
        atoms = self._new.near(new.asset.text)[: neighbours.MOST_COMPARED]
        if self._has_atoms:
            atoms += neighbours.stored_near(self._view, new.asset.text, Scope.everything("atom"))
        near = [self.edit_of(atom) for atom in atoms if _are_recalled_together(new.asset, atom)]
        return [edit for edit in near if not (edit.status == "archived" and edit.field("retired_by") == "distill")]


def _are_recalled_together(new: Asset, known: Asset) -> bool:
    if new.project and known.project and new.project != known.project:
        return False
    if known.team:
        return not new.agent
    return (known.owner, known.agent) == (new.owner, new.agent)


def contradicts(newer: Asset, older: Asset) -> bool:
    """Whether one atom seems to change or deny what another says."""
    relation = relate(_claim(older), _claim(newer))
    return relation in (Relation.CHANGED, Relation.UNCLEAR) and FIX not in (*newer.tags, *older.tags)


def likely_conflicts(view: View, atom: Asset) -> list[Asset]:
    """The current atoms that this one seems to contradict."""
    conflicts = []
    for other in neighbours.stored_near(view, atom.text, Scope(["atom"], all_projects=True)):
        is_in_scope = not atom.project or other.project in ("", atom.project)
        if is_in_scope and other.path != atom.path and other.id not in atom.supersedes and contradicts(atom, other):
            conflicts.append(other)
    return conflicts


def _claim(atom: Asset) -> Claim:
    return claim_of(atom.text, atom.evidence)


def _relation(known: Edit, new: Edit) -> Relation:
    before, after = _claim(known.asset), _claim(new.asset)
    relation = relate(before, after)
    if relation is Relation.SAME:
        return relation
    if FIX in known.asset.tags:
        return Relation.APART
    return relation if known.last_said <= new.last_said else relate(after, before)


def _is_rival(known: Edit, new: Edit, relation: Relation) -> bool:
    # What one message says side by side is meant to hold side by side.
    is_same_message = new.asset.sources[0] in known.listed("sources")[:1]
    is_at_odds = relation in (Relation.CHANGED, Relation.UNCLEAR)
    return is_at_odds and known.status not in NOT_RECALLED and not is_same_message


def _can_stand_for(twin: Edit, new: Edit, rivals: Rivals) -> bool:
    if twin.asset.project not in ("", new.asset.project) or twin.status == "expired":
        return False
    if twin.asset.team:
        return twin.status not in NOT_CURRENT
    if twin.status in ("deprecated", "archived"):
        if new.status == "draft" or new.asset.date <= str(twin.field("retired") or "9"):
            return True
        new.make_draft(f"it repeats {twin.asset.id}, which was retired")
        return False
    is_back_to_an_old_value = twin.status == "superseded" and all(old.last_said < new.last_said for old, _ in rivals)
    return not is_back_to_an_old_value


def _settle(known: Edit, new: Edit, is_sure: bool) -> None:
    """`is_sure` says that one of the two changes the other, where otherwise they only may conflict."""
    older, newer = (known, new) if known.last_said <= new.last_said else (new, known)
    is_announced = _claim(newer.asset).announces_change
    if known.asset.team:  # only a proposal can change it
        if newer is new:
            new.add("conflicts", known.asset.id)
            new.add("supersedes", known.asset.id)
        elif is_sure:
            new.make_draft(f"the team's {known.asset.id} is newer")
    elif not is_sure or (known.asset.project != new.asset.project and not is_announced):
        new.add("conflicts", known.asset.id)  # a project may well differ from the rule for all
    elif new.status == "draft" or _is_protected(known.asset, new.asset, is_announced):
        new.propose_to_supersede(known)
    else:
        newer.supersede(older)


def _is_protected(known: Asset, new: Asset, is_announced: bool) -> bool:
    if known.pinned or known.problem or known.fields.get("guard"):
        return True
    # A person's own atom has only a day, so there is no telling which of the two came later.
    return not known.sources and known.date == new.date and not is_announced
