"""Fitting new statements to the atoms that exist, by when each was said rather than when it was imported."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from agentmem_cli.distill.candidates import FIX, Candidate
from agentmem_cli.distill.claims import CHOICE_OF, Claim, claim_of
from agentmem_cli.distill.relations import Relation, relate
from agentmem_cli.index import analysis
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, ledger
from agentmem_cli.workspace.assets import NOT_CURRENT, NOT_RECALLED, Asset

MOST_SOURCES = 20
MOST_COMPARED = 40


@dataclass(eq=False)
class Record:
    """An atom or a procedure, and the fields that this run sets on it."""

    asset: Asset
    is_new: bool = False
    changes: dict[str, object] = field(default_factory=dict)

    @property
    def status(self) -> str:
        return str(self.changes.get("status", self.asset.status))

    @property
    def last_said(self) -> str:
        return str(self.changes.get("last_said") or self.asset.fields.get("last_said") or self.asset.date)

    def listed(self, name: str) -> list[str]:
        changed = self.changes.get(name)
        return changed if isinstance(changed, list) else self.asset.list_field(name)

    def add(self, name: str, *entries: str) -> None:
        if new := [entry for entry in entries if entry not in self.listed(name)]:
            self.changes[name] = [*self.listed(name), *new]


class Pool:
    """Atoms, found by their words, so that a statement is compared with a few and not with all."""

    def __init__(self, known: Iterable[Asset], forgotten: set[str]) -> None:
        self.atoms: dict[str, Record] = {}
        self.repeats = 0
        self._forgotten = forgotten
        self._by_term: dict[str, list[Record]] = defaultdict(list)
        for asset in known:
            self._add(Record(asset))

    def near(self, text: str) -> list[Record]:
        weights: Counter[Record] = Counter()
        for term in sorted(_index_terms(text)):
            holders = self._by_term.get(term, [])
            for atom in holders[-500:]:
                weights[atom] += 1000 // len(holders) + 1
        return sorted(weights, key=lambda atom: -weights[atom])

    def take(self, candidate: Candidate) -> None:
        new = _atom_of(candidate)
        texts = [new.asset.id, candidate.text, *filter(str.strip, candidate.evidence.split("\n"))]
        if new.asset.id in self.atoms or self._forgotten & set(map(ledger.fingerprint, texts)):
            return
        others = [atom for atom in self.near(candidate.text) if _meets(new.asset, atom.asset)][:MOST_COMPARED]
        related = [(atom, _relation(atom, new)) for atom in others]
        rivals: list[tuple[Record, Relation]] = [
            (atom, relation)
            for atom, relation in related
            if relation in (Relation.CHANGED, Relation.UNCLEAR)
            and atom.status not in NOT_RECALLED
            and not _said_together(atom, new)
        ]
        if candidate.faint and any(relation is Relation.CHANGED for _, relation in rivals):
            new.changes |= {"status": "active", "doubt": None}
        elif candidate.errand:
            return
        twins = [atom for atom, relation in related if relation is Relation.SAME]
        for twin in sorted(twins, key=lambda atom: atom.status in NOT_CURRENT):
            if self._repeat(twin, new, rivals):
                self.repeats += 1
                return
        self._add(new)
        for rival, relation in rivals:
            _settle(rival, new, relation)

    def _add(self, atom: Record) -> None:
        self.atoms[atom.asset.id] = atom
        for term in _index_terms(atom.asset.text):
            self._by_term[term].append(atom)

    def _repeat(self, twin: Record, new: Record, rivals: list[tuple[Record, Relation]]) -> bool:
        """Count the statement towards its twin, unless it has to stand by itself."""
        if twin.asset.project not in ("", new.asset.project) or twin.status == "expired":
            return False
        if twin.asset.team:
            return twin.status not in NOT_CURRENT
        if twin.status in ("deprecated", "archived"):
            if new.status == "draft" or new.asset.date <= str(twin.asset.fields.get("retired", "9")):
                return True
            new.changes |= {"status": "draft", "doubt": f"it repeats {twin.asset.id}, which was retired"}
            return False
        if twin.status == "superseded" and all(rival.last_said < new.last_said for rival, _ in rivals):
            return False  # back to an earlier value
        if twin.asset.problem:
            return True
        if len(twin.listed("sources")) < MOST_SOURCES:
            twin.add("sources", new.asset.sources[0])
        if new.last_said > twin.last_said and new.status != "draft":
            twin.changes["last_said"] = new.last_said
        if twin.status == "draft" and new.status != "draft" and not twin.listed("conflicts"):
            twin.changes |= {"status": "active", "doubt": None}
            for rival, relation in rivals:
                _settle(rival, twin, relation)
        return True


def _index_terms(text: str) -> set[str]:
    """Far cheaper than a claim, which only the nearest atoms need."""
    choices = {CHOICE_OF[word] for word in analysis.tokens(text[:1000].lower()) if word in CHOICE_OF}
    return {*analysis.terms(text[:1000]), *choices}


def _atom_of(candidate: Candidate) -> Record:
    source, citations = candidate.source.asset, candidate.citations
    # The anchor of a line moves when a log is edited, so only a message's is part of the id.
    place = citations[0] if source.kind == "session" else source.path
    atom_id = assets.new_id("atom", place, candidate.source.project, ledger.fingerprint(candidate.text))
    fields: dict[str, object] = {
        "id": atom_id,
        "kind": "atom",
        "type": candidate.type,
        "owner": source.owner,
        "agent": source.agent,
        "project": candidate.source.project,
        "task": candidate.source.task,
        "version": 1,
        "status": "draft" if candidate.doubt else "active",
        "visibility": "private",
        "date": candidate.time[:10],
        "tags": [*candidate.source.tags, *candidate.tags],
        "sources": citations,
        "evidence": candidate.evidence,
    }
    more = {"topic": candidate.topic, "last_said": candidate.time, "doubt": candidate.doubt}
    path = assets.atom_path(atom_id, candidate.text)
    return Record(replace(Asset(path, text=candidate.text, **fields), fields=fields | more), is_new=True)  # type: ignore[arg-type]


def _meets(new: Asset, known: Asset) -> bool:
    """Whether the two are ever recalled together."""
    if new.project and known.project and new.project != known.project:
        return False
    return not new.agent if known.team else (known.owner, known.agent) == (new.owner, new.agent)


def _claim(atom: Asset) -> Claim:
    return claim_of(atom.text, atom.evidence)


def _relation(known: Record, new: Record) -> Relation:
    before, after = _claim(known.asset), _claim(new.asset)
    if FIX in (*known.asset.tags, *new.asset.tags):  # what was once broken stays true
        return Relation.SAME if relate(before, after) is Relation.SAME else Relation.APART
    if (relation := relate(before, after)) is Relation.SAME or known.last_said <= new.last_said:
        return relation
    return relate(after, before)


def _said_together(known: Record, new: Record) -> bool:
    """What one message says side by side is meant to hold side by side."""
    return new.asset.sources[0] in known.listed("sources")[:1]


def _settle(known: Record, new: Record, relation: Relation) -> None:
    older, newer = (known, new) if known.last_said <= new.last_said else (new, known)
    if known.asset.team:  # only a proposal can change it
        if newer is new:
            new.add("conflicts", known.asset.id)
            new.add("supersedes", known.asset.id)
        elif relation is Relation.CHANGED:
            new.changes |= {"status": "draft", "doubt": f"the team's {known.asset.id} is newer"}
        return
    announced = _claim(newer.asset).announces_change
    guarded = (
        known.asset.pinned
        or known.asset.problem
        or (not known.asset.sources and known.asset.date == new.asset.date and not announced)
    )
    if known.asset.project != new.asset.project and not announced:
        new.add("conflicts", known.asset.id)  # a project may well differ from the rule for all
    elif relation is Relation.CHANGED and new.status != "draft" and not guarded:
        older.changes["status"] = "superseded"
        newer.add("supersedes", older.asset.id)
    else:
        new.add("conflicts", known.asset.id)
        if relation is Relation.CHANGED:
            new.changes |= {"status": "draft", "doubt": f"it may contradict {known.asset.id}"}
            new.add("supersedes", known.asset.id)  # takes effect if it is approved


def contradicts(newer: Asset, older: Asset) -> bool:
    """Whether one atom seems to change or deny what another says."""
    relation = relate(_claim(older), _claim(newer))
    return relation in (Relation.CHANGED, Relation.UNCLEAR) and FIX not in (*newer.tags, *older.tags)


def likely_conflicts(view: View, atom: Asset) -> list[Asset]:
    """The current atoms that this one seems to contradict."""
    known = view.assets(Scope(["atom"], all_projects=True))
    others = (other for other in known if other.path != atom.path and other.id not in atom.supersedes)
    pool = Pool((other for other in others if other.project in ("", atom.project) or not atom.project), set())
    return [other.asset for other in pool.near(atom.text)[:MOST_COMPARED] if contradicts(atom, other.asset)]
