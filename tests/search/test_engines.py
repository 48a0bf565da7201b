"""The conformance suite: each engine against BM25 worked out the slow way."""

import math
import random

import pytest

from agentmem_cli.index.engines import K1, B, Entry, Filter, open_engine

WORDS = [f"w{number}" for number in range(60)]


@pytest.fixture
def entries():
    rng = random.Random(7)

    def terms():
        return " ".join(rng.choices(WORDS, [1 / (n + 1) for n in range(60)], k=rng.randint(3, 30)))

    return [Entry(n, n // 5, n % 3, f"2026-01-{n % 28 + 1:02}" if n % 7 else "", terms()) for n in range(1, 700)]


@pytest.fixture
def filled(engine, entries, tmp_path):
    index = open_engine(engine, tmp_path / "index", create=True)
    index.update([], entries[:400])
    index.update([], entries[400:])
    return index


def exhaustive(entries, weights):
    documents = {entry.passage: entry.terms.split() for entry in entries}
    average = sum(map(len, documents.values())) / len(documents)
    scores = {}
    for term, weight in weights.items():
        holders = {number: terms for number, terms in documents.items() if term in terms}
        idf = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
        for number, terms in holders.items():
            saturation = terms.count(term) / (terms.count(term) + K1 * (1 - B + B * len(terms) / average))
            scores[number] = scores.get(number, 0) + weight * idf * (K1 + 1) * saturation
    return scores


def test_the_top_ten_are_those_of_exhaustive_scoring(filled, entries):
    rng = random.Random(1)
    for _ in range(25):
        weights = {word: rng.choice([0.5, 1, 2]) for word in rng.sample(WORDS, rng.randint(1, 8))}
        expected = exhaustive(entries, weights)
        found = filled.search(weights, Filter([0, 1, 2]), 10)
        assert [score for _, score in found] == pytest.approx(sorted(expected.values())[::-1][:10], rel=1e-4)
        assert [expected[passage] for passage, _ in found] == pytest.approx([score for _, score in found], rel=1e-4)


def test_the_filter_applies_before_the_limit(filled, entries):
    within = Filter(groups=[1], files=[3, 4], hidden=[4, 20], since="2026-01-10", until="2026-01-20")
    expected = {
        entry.passage
        for entry in entries
        if "w0" in entry.terms.split() and "2026-01-10" <= entry.date <= "2026-01-20"
        if (entry.group == 1 or entry.file == 3) and entry.file not in (4, 20)
    }
    assert {passage for passage, _ in filled.search({"w0": 1}, within, len(expected))} == expected
    assert filled.search({"w0": 1}, Filter([]), 10) == filled.search({}, Filter([1]), 10) == []


def test_a_removed_file_is_gone_after_reopening(filled, engine, tmp_path):
    filled.update([], [Entry(900, 900, 0, "", "a/b.py --flag 部署"), Entry(901, 901, 0, "", "a/b.py")])
    filled.update([901], [])
    reopened = open_engine(engine, tmp_path / "index")
    assert [passage for passage, _ in reopened.search({"a/b.py": 1}, Filter([0]), 10)] == [900]
