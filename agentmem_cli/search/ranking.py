"""A candidate's score: evidence is added up, then weighed by what kind of passage it is.

    (keywords + conversation + meaning) x layer x speaker x period x verbatim x recency

Scores are fused rather than ranks, so that a weak best match stays weak. docs/benchmarks.md compares that with RRF.
"""

import math
import re
from collections import defaultdict
from datetime import date

from agentmem_cli.search.bm25 import Keywords
from agentmem_cli.search.candidates import Candidate, Pool
from agentmem_cli.search.query import Query, folded

NEIGHBOURS = {-1: 0.5, 1: 0.3, -2: 0.25, 2: 0.2}  # what a word counts for in the turns around
AFTER_QUESTION = 0.9  # the turn before, if it was a question
CONVERSATION = 0.45
MEANING = 1.0
MEANING_OF_TURN = 0.6  # a turn leans on those around it, so its own vector says less
MEANING_OF_NEIGHBOURS = 0.2
WEAK_MATCH = 0.6  # below this share of the query, even the best keyword match does not get full marks
LAYERS = {"atom": 1.8, "procedure": 1.15, "skill": 1.15, "snapshot": 0.8, "scenario": 0.7, "loadout": 0.5}
ROLES = {"assistant": 0.9, "tool": 0.7}
OPENING, QUESTION = 1.15, 0.85  # the first turn says what it is all about; a question states nothing
SPEAKER, VERBATIM = 1.5, 2.5
PERIOD, REPORTED_WITHIN = 1.0, 14  # what happened in a period is often told in the days after it
RECENCY, HALF_LIFE = 0.03, 60


def rank(pool: Pool, query: Query, keywords: Keywords, noise: float | None) -> None:
    """`noise` is the similarity of passages that have nothing to do with the query; None if vectors are off."""
    for candidate in pool:
        keywords.match(candidate)
    _add_keywords(pool, query, keywords)
    if noise is not None:
        _add_meaning(pool, noise)
    newest = max((candidate.date for candidate in pool), default="")
    verbatim = folded(query.text) if query.is_short and len(query.weights.keys() - query.other_stems) > 1 else ""
    for candidate in pool:
        signals = candidate.signals
        factors = _factors(candidate, query, keywords, newest)
        if verbatim and candidate.matches and _holds(folded(candidate.text), verbatim):
            factors["verbatim"] = VERBATIM
        if "period" in factors or query.phrases:  # evidence even where no word matches
            signals["asked for"] = 0.2 * (factors.get("period", 2) - 1)
        candidate.score = sum(signals.values()) * math.prod(factors.values())
        signals |= factors


def _add_keywords(pool: Pool, query: Query, keywords: Keywords) -> None:
    own = {candidate.id: _in_context(candidate, pool, keywords) for candidate in pool}
    best = max([*own.values(), WEAK_MATCH * keywords.ideal * query.is_short]) or 1
    conversations = defaultdict(list)
    for candidate in pool:
        if candidate.role:
            conversations[candidate.file].append(candidate)
    shared = {file: keywords.of_conversation(turns) for file, turns in conversations.items()}
    best_shared = max([*shared.values(), best])
    for candidate in pool:
        share = own[candidate.id] / best
        around = shared[candidate.file] / best_shared if candidate.role else share
        candidate.signals = {"keywords": share, "context": CONVERSATION * around}


def _in_context(candidate: Candidate, pool: Pool, keywords: Keywords) -> float:
    """Each term counts where it counts most: here, or for less in a turn nearby."""
    if not candidate.role:
        return sum(candidate.matches.values())
    best = dict(candidate.matches)
    says_little = candidate.length < 3  # "Noted." is no hit for standing near one; "Frankfurt." after a question is
    for step, weight in NEIGHBOURS.items():
        if (other := pool.by_id.get(candidate.id + step)) and other.file == candidate.file:
            is_answer = step == -1 and "?" in other.text and other.role != "tool"
            weight = AFTER_QUESTION if is_answer else 0 if says_little else weight
            for term, value in other.matches.items():
                best[term] = max(best.get(term, 0), value * weight)
    for name in keywords.speakers & best.keys():  # in talk, a name is mostly said to its bearer
        best[name] *= 0.1
    return sum(best.values())


def _add_meaning(pool: Pool, noise: float) -> None:
    span = max([0.2, *((candidate.similarity or 0) - noise for candidate in pool)])
    own = {
        # A passage with no vector yet is taken to mean about what its words suggest.
        candidate.id: candidate.signals["keywords"] / 2
        if candidate.similarity is None
        else max(0, candidate.similarity - noise) / span
        for candidate in pool
    }
    for candidate in pool:
        around = [pool.by_id.get(candidate.id + step) for step in (-1, 1)] if candidate.role else [candidate]
        near = max((own[other.id] for other in around if other and other.file == candidate.file), default=0)
        weight = MEANING_OF_TURN if candidate.role else MEANING
        candidate.signals["meaning"] = weight * (own[candidate.id] + MEANING_OF_NEIGHBOURS * near)


def _factors(candidate: Candidate, query: Query, keywords: Keywords, newest: str) -> dict[str, float]:
    layer = LAYERS.get(candidate.kind, 1) * ROLES.get(candidate.role, 1)
    if candidate.role == "user":
        layer *= QUESTION if candidate.text.endswith(("?", "？")) else OPENING if candidate.anchor == "m1" else 1
    factors = {"layer": layer}
    if candidate.speaker and keywords.speakers.intersection(candidate.speaker.split()):
        factors["speaker"] = SPEAKER
    if candidate.date:
        age = (date.fromisoformat(newest) - date.fromisoformat(candidate.date)).days
        factors["recency"] = 1 + RECENCY * 0.5 ** (age / HALF_LIFE)
        if query.period and 0 <= (late := query.period.days_from(candidate.date)) < REPORTED_WITHIN:
            factors["period"] = 1 + PERIOD * (0.7 * (1 - late / REPORTED_WITHIN) if late else 1)
    return factors


def _holds(text: str, words: str) -> bool:
    """`DEC-00541` does not hold `DEC-0054`."""
    return words in text and re.search(rf"(?<![a-z0-9_]){re.escape(words)}(?![a-z0-9_])", text) is not None
