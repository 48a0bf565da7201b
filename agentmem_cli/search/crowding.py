"""A conversation says the same thing many times, and must not take every place among the hits."""

import heapq
from collections import Counter
from collections.abc import Iterable

from agentmem_cli.search.candidates import Candidate
from agentmem_cli.workspace import kinds

CHATTY = 0.2  # of the nominees
FULL_MARKS = 5  # for this many passages of one conversation
REPEAT = 0.95  # and each further one counts for this much of the one before
MOST_MEMORIES = 5
RELEVANT = 0.4  # enough for a memory or a document to have a place kept for it

_RECORDS = kinds.in_layer("L0")


def chatty(nominees: Iterable[Candidate], places: int) -> set[int]:
    """The conversations that took so many of the places that others may have found none."""
    counts = Counter(nominee.file for nominee in nominees if nominee.role)
    return {file for file, count in counts.items() if count >= CHATTY * places}


def best_memories(candidates: Iterable[Candidate], besides: list[Candidate]) -> list[Candidate]:
    """The best few that are no record of what happened, unless they are among `besides`."""
    memories = (candidate for candidate in candidates if candidate.kind not in _RECORDS)
    known = {candidate.id for candidate in besides}
    return [memory for memory in heapq.nlargest(MOST_MEMORIES, memories, key=_score) if memory.id not in known]


def thinned(candidates: list[Candidate], limit: int) -> list[Candidate]:
    """Lower a conversation's further passages, and keep up to a third of the places for relevant memories."""
    turns = sorted((candidate for candidate in candidates if candidate.role), key=_score, reverse=True)
    seen: Counter[int] = Counter()
    for turn in turns:
        seen[turn.file] += 1
        if seen[turn.file] > FULL_MARKS:
            turn.signals["repeat"] = REPEAT ** (seen[turn.file] - FULL_MARKS)
            turn.score *= turn.signals["repeat"]
    others = [candidate for candidate in candidates if not candidate.role]
    relevant = [other for other in others if other.kind not in _RECORDS and other.relevance >= RELEVANT]
    kept_free = min(len(relevant), (limit + 1) // 3)
    if not kept_free:
        return candidates
    return others + heapq.nlargest(limit - kept_free, turns, key=_score)


def _score(candidate: Candidate) -> float:
    return candidate.score
