"""Ranked candidates to hits, within the caps on count and tokens."""

from dataclasses import replace

from agentmem_cli.index.view import View
from agentmem_cli.search.candidates import Candidate
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.lineage import Lineage
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.standing import standing_of
from agentmem_cli.workspace.text import clip_tokens, count_tokens

OUTCOME = 0.25  # the most that a record of use moves a score, up or down
SMALLEST_CLIP = 8  # tokens


class Presenter:
    def __init__(self, view: View, lineage: Lineage, as_of: str) -> None:
        self._view, self._lineage, self._as_of = view, lineage, as_of
        self._uses = view.uses()

    def hits(self, candidates: list[Candidate], limit: int, budget: int | None) -> list[Hit]:
        """A score is the candidate's share of the best, times how relevant the most relevant one is."""
        ranked = sorted(candidates, key=_order)
        if not self._as_of:
            # Keep some spare, since records of use can change the order, and repeated snapshots are left out.
            spare = sum(candidate.kind == "snapshot" for candidate in ranked) + (10 if self._uses else 0)
            ranked = ranked[: limit + spare]
        assets = self._view.load({candidate.file for candidate in ranked}, text=False)
        if self._as_of:
            ranked = [candidate for candidate in ranked if self._lineage.was_current(assets[candidate.file])]
        for candidate in ranked:
            if uses := self._uses.get(assets[candidate.file].id):
                balance = sum(1 if use.worked else -1 for use in uses)
                candidate.signals["outcomes"] = 1 + OUTCOME * balance / (len(uses) + 1)
                candidate.score *= candidate.signals["outcomes"]
        ranked.sort(key=_order)
        scale = max([0.01, *(candidate.relevance for candidate in ranked)]) / ranked[0].score if ranked else 0
        hits: list[Hit] = []
        seen = set()
        for candidate in ranked:
            if len(hits) < limit and (candidate.kind != "snapshot" or candidate.text not in seen):
                seen.add(candidate.text)
                hits.append(self._hit(candidate, assets[candidate.file], scale))
        return within_budget(hits, budget)

    def _hit(self, candidate: Candidate, asset: Asset, scale: float) -> Hit:
        hit = Hit(
            id=asset.id,
            kind=asset.kind,
            path=asset.path,
            line=candidate.line,
            end_line=candidate.end_line,
            text=candidate.text,
            score=round(candidate.score * scale, 4),
            status="active" if self._as_of else asset.status,
            date=candidate.date,
            owner=asset.owner,
            visibility=asset.visibility,
            team=asset.team,
            project=candidate.project,
            session=str(asset.fields.get("session") or asset.name) if asset.kind == "session" else "",
            message=candidate.message,
            role=candidate.role,
            standing=standing_of(asset).value,
            signals={name: round(value, 4) for name, value in candidate.signals.items()}
            | {"relevance": round(candidate.relevance, 4)},
        )
        if asset.kind == "session":
            hit = replace(hit, title=asset.title, branch=str(asset.fields.get("branch") or ""))
        if (uses := self._uses.get(asset.id)) and not uses[-1].worked:
            hit = replace(hit, notes=(f"it failed when it was last used, on {uses[-1].date}",))
        return self._as_history(hit, candidate.outdated_by) if candidate.outdated_by else hit

    def _as_history(self, hit: Hit, retired_file: int) -> Hit:
        retired = self._view.load([retired_file])[retired_file]
        if (newer := self._lineage.current_successor(retired)) and (self._as_of or newer.status not in RETIRED):
            note = f"superseded on {newer.date} by {newer.id}: {newer.summary}"
            return replace(hit, status="superseded", superseded_by=newer.id, notes=(*hit.notes, note))
        return replace(hit, status=retired.status, notes=(*hit.notes, f"{retired.status}: {retired.summary}"))


def _order(candidate: Candidate) -> tuple[float, int]:
    return -candidate.score, candidate.id


def within_budget(hits: list[Hit], budget: int | None) -> list[Hit]:
    """Whole hits while they fit. Only the best is ever cut short, since nothing at all would be worse."""
    if budget is None:
        return hits
    kept: list[Hit] = []
    for hit in hits:
        if count_tokens(hit.text) > budget >= SMALLEST_CLIP and not kept:
            text = clip_tokens(hit.text, budget)
            hit = replace(hit, text=text, end_line=hit.line + text.count("\n"), notes=(*hit.notes, "cut short"))
        if count_tokens(hit.text) <= budget:
            budget -= count_tokens(hit.text)
            kept.append(hit)
    return kept
