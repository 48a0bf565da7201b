"""Atoms and the passages they came from, among a search's candidates: one of the two is enough, and the new leads."""

import re
from collections import defaultdict
from typing import NamedTuple

from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.index.view import View
from agentmem_cli.search.bm25 import Keywords
from agentmem_cli.search.candidates import Candidate, Pool
from agentmem_cli.search.query import folded
from agentmem_cli.workspace.assets import RETIRED, Asset

OUTDATED = 0.4
SAME_CONVERSATION = 0.6  # of its best passage's score, for an atom that matches nothing itself
LONGEST_CHAIN = 50
_SUMMARIES = ("scenario", "profile", "snapshot")


class _Citation(NamedTuple):
    atom: int  # its file
    anchor: str
    quote: str
    retired: bool


class Lineage:
    def __init__(self, view: View, as_of: str = "") -> None:
        self._view, self._as_of = view, as_of

    def apply(self, pool: Pool, keywords: Keywords, leading: list[Candidate], widen: bool) -> None:
        """Look into the `leading` candidates. With `widen`, atoms that were not found by themselves are added."""
        citations = self._citations({candidate.file for candidate in leading if candidate.kind != "atom"})
        if citations:
            if widen:
                pool.add_files({citation.atom for found in citations.values() for citation in found})
            self._merge(pool, keywords, citations)
        for candidate in leading:
            if candidate.kind == "atom" and self._is_retired(candidate.file, candidate.group):
                candidate.outdated_by = candidate.file
        self._demote_outdated(pool, widen)
        self._drop_summaries(pool)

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

    def _is_retired(self, file: int, group: int) -> bool:
        if self._view.lapsed.get(file, self._view.groups[group].status) not in ("superseded", "deprecated", "expired"):
            return False
        return not self._as_of or not self.was_current(self._view.load([file], text=False)[file])

    def _citations(self, files: set[int]) -> dict[int, list[_Citation]]:
        rows = self._view.catalog.rows(
            "SELECT cited.id, atom.id, atom.access_group, anchor, quote FROM files cited"
            " CROSS JOIN links ON relation = 'cites' AND target = cited.path"
            f" CROSS JOIN files atom ON atom.id = links.file WHERE cited.id IN {EACH}",
            each(files),
        )
        citations = defaultdict(list)
        for cited, atom, group, anchor, quote in rows:
            if self._view.readable.admits(group, atom) and self._view.groups[group].kind == "atom":
                citations[cited].append(_Citation(atom, anchor, folded(quote), self._is_retired(atom, group)))
        return citations

    def _merge(self, pool: Pool, keywords: Keywords, citations: dict[int, list[_Citation]]) -> None:
        atoms = {candidate.file: candidate for candidate in pool if candidate.kind == "atom"}
        for atom in atoms.values():
            if not atom.signals:
                keywords.match(atom)
        cited = [candidate for candidate in pool if candidate.file in citations]
        dropped = set()
        for passage in cited:
            drawn = [citation for citation in citations[passage.file] if _cites(citation, passage)]
            own = [atoms[citation.atom] for citation in drawn if citation.atom in atoms]
            if own and _stand_in(own, drawn, passage):
                dropped.add(passage.id)
                for atom in own:
                    _lift(atom, passage.score, "its source")
                    atom.relevance = max(atom.relevance, passage.relevance * (len(own) == 1))
            elif own and passage.score > max(atom.score for atom in own) and not any(c.retired for c in drawn):
                dropped.update(atom.id for atom in own)
            elif own:
                dropped.add(passage.id)
            for citation in citations[passage.file]:
                if citation.retired and (citation in drawn or _repeats(citation, passage)):
                    passage.outdated_by = citation.atom
                if passage.role and citation.atom in atoms:
                    _lift(atoms[citation.atom], SAME_CONVERSATION * passage.score, "its conversation")
        for number in dropped:
            del pool.by_id[number]

    def _demote_outdated(self, pool: Pool, widen: bool) -> None:
        outdated = [candidate for candidate in pool if candidate.outdated_by]
        retired = self._view.load({candidate.outdated_by for candidate in outdated}, text=False)
        successors = {file: newer.path for file, old in retired.items() if (newer := self.current_successor(old))}
        files = dict(
            self._view.catalog.rows(f"SELECT path, id FROM files WHERE path IN {EACH}", each(successors.values()))
        )
        if widen and files:
            pool.add_files(files.values())
        by_file = {candidate.file: candidate for candidate in pool}
        for candidate in outdated:
            if newer_atom := by_file.get(files.get(successors.get(candidate.outdated_by), 0)):
                _lift(newer_atom, candidate.score, "what it replaced")
                newer_atom.relevance = max(newer_atom.relevance, candidate.relevance)
            candidate.score *= OUTDATED
            candidate.signals["outdated"] = OUTDATED

    def _drop_summaries(self, pool: Pool) -> None:
        """A scenario or a profile that lists an atom adds nothing to that atom."""
        texts = [candidate.text.rstrip(".") for candidate in pool if candidate.kind == "atom"]
        for summary in [candidate for candidate in pool if candidate.kind in _SUMMARIES]:
            if any(text in summary.text for text in texts):
                del pool.by_id[summary.id]


def _cites(citation: _Citation, passage: Candidate) -> bool:
    quoted = bool(citation.quote) and citation.quote[:80].rstrip("… ") in folded(passage.text)
    if passage.anchor:  # a long message is several passages
        return citation.anchor == passage.anchor and (quoted or not citation.quote or len(passage.text) < 400)
    line = re.match(r"L(\d{1,9})", citation.anchor)
    return quoted or (not citation.quote and line is not None and passage.line <= int(line[1]) <= passage.end_line)


def _repeats(citation: _Citation, passage: Candidate) -> bool:
    """Whether this is the reply to a retired statement, and gives its figures again."""
    figures = set(re.findall(r"\d+", citation.quote))
    is_reply = passage.anchor[1:].isdecimal() and citation.anchor == f"m{int(passage.anchor[1:]) - 1}"
    return is_reply and bool(figures) and figures <= set(re.findall(r"\d+", passage.text))


def _stand_in(atoms: list[Candidate], drawn: list[_Citation], passage: Candidate) -> bool:
    """Whether the atoms say most of what the passage does, or at least the part that matched."""
    if sum(len(citation.quote) for citation in drawn) >= len(passage.text) / 2:
        return True
    kept = sum(value for term, value in passage.matches.items() if any(term in atom.matches for atom in atoms))
    return kept >= 0.6 * sum(passage.matches.values())


def _lift(candidate: Candidate, score: float, reason: str) -> None:
    if score > candidate.score:
        candidate.signals[reason] = score - candidate.score
        candidate.score = score
