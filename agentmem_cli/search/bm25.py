"""BM25 over candidates, term by term. The engines only nominate, so both end in the same ranking."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable

from agentmem_cli.index.analysis import is_compound
from agentmem_cli.index.catalog import Statistics
from agentmem_cli.index.engines import K1
from agentmem_cli.search.candidates import Candidate
from agentmem_cli.search.query import Query

B = 0.5  # lower than the usual 0.75: a short turn is rarely the one that holds a fact
CONTEXT_COUNT = 0.5  # a term in a heading, title or tag, beside one in the text
WHOLE_K1, WHOLE_B = 3, 0.9  # for a whole conversation, where a subject shows by coming up again and again
MOST_TERMS = 48
UNSEEN_PASSAGES = 30  # so that in a new workspace a word is not "common" for standing in both of its notes


class Bm25:
    def __init__(self, query: Query, frequencies: dict[str, int], statistics: Statistics) -> None:
        self._average = statistics.length / statistics.passages if statistics.length else 1
        total = statistics.passages + UNSEEN_PASSAGES
        self._rarest = _idf(1, total)
        self.speakers = query.weights.keys() & statistics.speakers
        weights = {term: weight * _idf(max(frequencies[term], 1), total) for term, weight in query.weights.items()}
        asked = {term: weights[term] for term in weights.keys() - query.period_terms - query.other_stems}
        self.ideal = sum(heapq.nlargest(MOST_TERMS, asked.values())) or 1  # the score for holding each term once
        known = [term for term in weights if frequencies[term]]
        self.weights = {term: weights[term] for term in heapq.nlargest(MOST_TERMS, known, key=weights.__getitem__)}

    def match(self, candidate: Candidate) -> None:
        counts, weights = candidate.counts, self.weights
        for term in filter(weights.__contains__, candidate.terms.split()):
            counts[term] = counts.get(term, 0) + 1
        for term in filter(weights.__contains__, candidate.context.split()):
            counts[term] = counts.get(term, 0) + CONTEXT_COUNT
        damping = K1 * (1 - B + B * candidate.length / self._average)
        candidate.matches = {term: weights[term] * n * (K1 + 1) / (n + damping) for term, n in counts.items()}

    def of_conversation(self, turns: Iterable[Candidate]) -> float:
        counts: Counter[str] = Counter()
        for turn in turns:
            counts.update(turn.counts)
        return sum(self.weights[term] * count * (K1 + 1) / (count + K1) for term, count in counts.items())

    def of_whole_conversations(self, talk: dict[int, list[str]]) -> dict[int, float]:
        """Each conversation as one document. A long one mentions everything once, so its length counts against it."""
        average = sum(map(len, talk.values())) / len(talk) if any(talk.values()) else 1
        scores = {}
        for file, terms in talk.items():
            counts = Counter(filter(self.weights.__contains__, terms))
            damping = WHOLE_K1 * (1 - WHOLE_B + WHOLE_B * len(terms) / average)
            scores[file] = sum(self.weights[term] * count / (count + damping) for term, count in counts.items())
        return scores

    def relevance(self, candidate: Candidate) -> float:
        """How sure the words alone make us: by the share of the query that is matched, or by how rare the match is."""
        matched = {term: self.weights[term] * min(count, 1) for term, count in candidate.counts.items()}
        mass = sum(matched.values())
        share = min(1.0, mass / self.ideal)
        # One shared word is often chance, and more so in a long passage. An identifier is not.
        chance = max((weight for term, weight in matched.items() if not is_compound(term)), default=0)
        rare_words = (mass - chance / 2) / self._rarest / max(1, candidate.length / 20) ** 0.25
        return max(share, share**0.25 * (1 - math.exp(-0.8 * rare_words)))


def _idf(found: int, total: int) -> float:
    return math.log(1 + (max(total, found) - found + 0.5) / (found + 0.5))
