"""A candidate's score: its evidence (keywords + context + meaning), times the factors in signals.py.

Scores are fused rather than ranks, so that a weak best match stays weak. docs/benchmarks.md compares that with RRF.
"""

import math
from collections import defaultdict

from agentmem_cli.search.bm25 import Bm25
from agentmem_cli.search.candidates import Candidate, Pool
from agentmem_cli.search.query import Query
from agentmem_cli.search.signals import SIGNALS, Context, period

NEIGHBOURS = {-1: 0.5, 1: 0.3, -2: 0.25, 2: 0.2}  # what a word counts for in the turns around
AFTER_QUESTION = 0.9  # and in the turn before, if that was a question
CONVERSATION_WEIGHT = 0.45  # what the whole conversation's match adds to a turn's own
WHOLE_CONVERSATION = 0.3
MEANING_OF_TURN = 0.6  # a turn leans on those around it, so its own vector says less
MEANING_OF_NEIGHBOURS = 0.2
WEAK_MATCH = 0.6  # below this share of a short query, even the best keyword match does not get full marks
ASKED_FOR = 0.2  # for being in the period, or holding the phrase, which counts even where no term matches


def rank(pool: Pool, query: Query, bm25: Bm25, noise: float | None) -> None:
    """`noise` is the similarity of passages that have nothing to do with the query; None if vectors are off."""
    for candidate in pool:
        bm25.match(candidate)
    _add_keywords(pool, query, bm25)
    if noise is not None:
        _add_meaning(pool, noise)
    context = Context(query, bm25.speakers, newest=max((candidate.date for candidate in pool), default=""))
    for candidate in pool:
        factors = {signal.__name__: factor for signal in SIGNALS if (factor := signal(candidate, context)) is not None}
        if period.__name__ in factors:
            candidate.signals["asked for"] = ASKED_FOR * (factors[period.__name__] - 1)
        elif query.phrases:
            candidate.signals["asked for"] = ASKED_FOR
        candidate.score = sum(candidate.signals.values()) * math.prod(factors.values())
        candidate.signals |= factors
    # Measured: with vectors this finds no more conversations, and it puts fewer of them first.
    if noise is None and query.is_short and not query.only_period:
        _lift_whole_conversations(pool, bm25)


def _lift_whole_conversations(pool: Pool, bm25: Bm25) -> None:
    """A conversation's best passage stands for it, and gains if all its talk is about the query."""
    scores = bm25.of_whole_conversations(pool.talk())
    best = max(scores.values(), default=0) or 1
    for candidate in sorted(pool, key=lambda candidate: -candidate.score):
        if score := scores.pop(candidate.file, 0):
            candidate.signals["conversation"] = 1 + WHOLE_CONVERSATION * (score / best) ** 2
            candidate.score *= candidate.signals["conversation"]


def _add_keywords(pool: Pool, query: Query, bm25: Bm25) -> None:
    own = {candidate.id: _with_neighbours(candidate, pool, bm25) for candidate in pool}
    floor = WEAK_MATCH * bm25.ideal if query.is_short else 0
    best = max([*own.values(), floor]) or 1
    turns_by_file = defaultdict(list)
    for candidate in pool:
        if candidate.role:
            turns_by_file[candidate.file].append(candidate)
    conversations = {file: bm25.of_conversation(turns) for file, turns in turns_by_file.items()}
    best_conversation = max([*conversations.values(), best])
    for candidate in pool:
        share = own[candidate.id] / best
        around = conversations[candidate.file] / best_conversation if candidate.role else share
        candidate.signals = {"keywords": share, "context": CONVERSATION_WEIGHT * around}


def _with_neighbours(candidate: Candidate, pool: Pool, bm25: Bm25) -> float:
    """Each term counts where it counts most: here, or for less in a turn nearby."""
    best = dict(candidate.matches)
    if not candidate.role:
        return sum(best.values())
    for step, weight in NEIGHBOURS.items():
        other = pool.neighbour(candidate, step)
        if other is None:
            continue
        if step == -1 and "?" in other.text and other.role != "tool":
            weight = AFTER_QUESTION
        elif candidate.length < 3:
            continue  # a bare "Noted." gains nothing by standing near a match
        for term, value in other.matches.items():
            best[term] = max(best.get(term, 0), value * weight)
    for name in bm25.speakers & best.keys():
        best[name] *= 0.1  # in a conversation, a name is mostly a form of address and not the topic
    return sum(best.values())


def _add_meaning(pool: Pool, noise: float) -> None:
    span = max([0.2, *((candidate.similarity or 0) - noise for candidate in pool)])
    own = {}
    for candidate in pool:
        if candidate.similarity is None:  # it has no vector yet, so its keywords stand in
            own[candidate.id] = candidate.signals["keywords"] / 2
        else:
            own[candidate.id] = max(0, candidate.similarity - noise) / span
    for candidate in pool:
        weight, nearby = 1.0, own[candidate.id]
        if candidate.role:
            neighbours = (pool.neighbour(candidate, step) for step in (-1, 1))
            weight, nearby = MEANING_OF_TURN, max((own[other.id] for other in neighbours if other), default=0)
        candidate.signals["meaning"] = weight * (own[candidate.id] + MEANING_OF_NEIGHBOURS * nearby)
