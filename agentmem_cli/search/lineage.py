"""Shows an atom or the passage that it came from, never both, and ranks a retired atom below its successor."""

import re
from collections import defaultdict

from agentmem_cli.index.view import Citation, Scope, View
from agentmem_cli.search.bm25 import Bm25
from agentmem_cli.search.candidates import Candidate, Pool
from agentmem_cli.search.query import folded
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import RETIRED, Asset

OUTDATED = 0.4
SAME_CONVERSATION = 0.6  # of its best passage's score, for an atom that matches nothing itself
LONGEST_CHAIN = 50
_ENDED = ("superseded", "deprecated", "expired")
_SUMMARIES = kinds.having(kinds.Trait.SUMMARY)


class Lineage:
    def __init__(self, view: View, as_of: str = "") -> None:
        self._view, self._as_of = view, as_of

    def apply(self, pool: Pool, bm25: Bm25, leading: list[Candidate], widen: bool) -> None:
        """Look into the `leading` candidates. With `widen`, atoms that were not found by themselves are added."""
        citations: dict[int, list[Citation]] = defaultdict(list)
        for citation in self._view.citations({candidate.file for candidate in leading if candidate.kind != "atom"}):
            citations[citation.source].append(citation._replace(quote=folded(citation.quote)))
        if citations:
            citing = {citation.atom for found in citations.values() for citation in found}
            if widen:
                pool.add_files(citing)
            # A person also retires an atom for being needless, which says nothing against its source.
            self._merge(pool, bm25, citations, self._retired(citing, ("superseded", "expired")))
        retired = self._retired({candidate.file for candidate in leading if candidate.kind == "atom"})
        for candidate in leading:
            if candidate.file in retired:
                candidate.outdated_by = candidate.file
        self._demote_outdated(pool, widen)
        _drop_summaries(pool)

    def current_successor(self, retired: Asset) -> Asset | None:
        """The end of the chain of what replaced it."""
        newest = None
        for _ in range(LONGEST_CHAIN):
            newer = [asset for asset in self._view.successors(newest or retired) if asset.date <= (self._as_of or "9")]
            if not newer:
                break
            newest = newer[-1]
        return newest

    def was_current(self, asset: Asset) -> bool:
        """On the `as_of` day."""
        if asset.status == "expired":
            return asset.expires >= self._as_of
        if asset.status not in RETIRED:
            return asset.status != "draft"
        ends = [newer.date for newer in self._view.successors(asset)] + [str(asset.fields.get("retired") or "")]
        return asset.status != "archived" and min(filter(None, ends), default="") > self._as_of

    def _retired(self, files: set[int], statuses: tuple[str, ...] = _ENDED) -> set[int]:
        atoms = self._view.load(files, text=False)
        ended = {file for file, atom in atoms.items() if atom.status in statuses}
        return {file for file in ended if not (self._as_of and self.was_current(atoms[file]))}

    def _merge(self, pool: Pool, bm25: Bm25, citations: dict[int, list[Citation]], retired: set[int]) -> None:
        atoms = {candidate.file: candidate for candidate in pool if candidate.kind == "atom"}
        for atom in atoms.values():
            if not atom.signals:  # it was added after the ranking
                bm25.match(atom)
        dropped = set()
        for passage in [candidate for candidate in pool if candidate.file in citations]:
            drawn = [citation for citation in citations[passage.file] if _cites(citation, passage)]
            own = [atoms[citation.atom] for citation in drawn if citation.atom in atoms]
            is_current = all(citation.atom not in retired for citation in drawn)
            if own and _stand_in(own, drawn, passage):
                dropped.add(passage.id)
                for atom in own:
                    _lift(atom, passage.score, "its source")
                if len(own) == 1:
                    own[0].relevance = max(own[0].relevance, passage.relevance)
            elif own and is_current and passage.score > max(atom.score for atom in own):
                dropped.update(atom.id for atom in own)
            elif own:
                dropped.add(passage.id)
            for citation in citations[passage.file]:
                if citation.atom in retired and (citation in drawn or _repeats(citation, passage)):
                    passage.outdated_by = citation.atom
                if passage.role and citation.atom in atoms:
                    _lift(atoms[citation.atom], SAME_CONVERSATION * passage.score, "its conversation")
        for number in dropped:
            del pool.by_id[number]

    def _demote_outdated(self, pool: Pool, widen: bool) -> None:
        outdated = [candidate for candidate in pool if candidate.outdated_by]
        successors = {}  # from the file of a retired atom to the file of its successor
        for retired, atom in self._view.load({candidate.outdated_by for candidate in outdated}, text=False).items():
            if newer := self.current_successor(atom):
                for file in self._view.files(Scope(all=True, all_projects=True, paths=[newer.path])):
                    successors[retired] = file.id
        if widen:
            pool.add_files(successors.values())
        by_file = {candidate.file: candidate for candidate in pool}
        for candidate in outdated:
            if successor := by_file.get(successors.get(candidate.outdated_by, 0)):
                _lift(successor, candidate.score, "what it replaced")
                successor.relevance = max(successor.relevance, candidate.relevance)
            candidate.score *= OUTDATED
            candidate.signals["outdated"] = OUTDATED


def _drop_summaries(pool: Pool) -> None:
    """A scenario or a profile that lists an atom adds nothing to that atom."""
    texts = [candidate.text.rstrip(".") for candidate in pool if candidate.kind == "atom"]
    for summary in [candidate for candidate in pool if candidate.kind in _SUMMARIES]:
        if any(text in summary.text for text in texts):
            del pool.by_id[summary.id]


def _cites(citation: Citation, passage: Candidate) -> bool:
    quoted = bool(citation.quote) and citation.quote[:80].rstrip("… ") in folded(passage.text)
    if passage.anchor:  # a long message is several passages
        return citation.anchor == passage.anchor and (quoted or not citation.quote or len(passage.text) < 400)
    line = re.match(r"L(\d{1,9})", citation.anchor)
    return quoted or (not citation.quote and line is not None and passage.line <= int(line[1]) <= passage.end_line)


def _repeats(citation: Citation, passage: Candidate) -> bool:
    """Whether this is the reply to a retired statement, and gives its figures again."""
    figures = set(re.findall(r"\d+", citation.quote))
    is_reply = passage.anchor[1:].isdecimal() and citation.anchor == f"m{int(passage.anchor[1:]) - 1}"
    return is_reply and bool(figures) and figures <= set(re.findall(r"\d+", passage.text))


def _stand_in(atoms: list[Candidate], drawn: list[Citation], passage: Candidate) -> bool:
    """Whether the atoms say most of what the passage does, or at least the part that matched."""
    if sum(len(citation.quote) for citation in drawn) >= len(passage.text) / 2:
        return True
    kept = sum(value for term, value in passage.matches.items() if any(term in atom.matches for atom in atoms))
    return kept >= 0.6 * sum(passage.matches.values())


def _lift(candidate: Candidate, score: float, reason: str) -> None:
    if score > candidate.score:
        candidate.signals[reason] = score - candidate.score
        candidate.score = score
