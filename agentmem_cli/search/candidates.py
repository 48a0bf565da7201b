"""The passages that one search weighs."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from agentmem_cli.index.stored_passages import PassageReader, StoredPassage
from agentmem_cli.search.query import folded

MOST_PHRASE_MATCHES = 2000


@dataclass
class Candidate(StoredPassage):
    counts: dict[str, float] = field(default_factory=dict)  # how often it holds each term of the query
    matches: dict[str, float] = field(default_factory=dict)  # what each of those terms adds to BM25
    similarity: float | None = None
    relevance: float = 0.0  # 0 to 1, whatever else was found
    signals: dict[str, float] = field(default_factory=dict)  # what `--explain` shows
    score: float = 0.0
    outdated_by: int = 0  # the file of a retired atom that was drawn from this passage


class Pool:
    def __init__(self, passages: PassageReader) -> None:
        self._passages = passages
        self.by_id: dict[int, Candidate] = {}

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.by_id.values())

    def neighbour(self, candidate: Candidate, step: int) -> Candidate | None:
        """The passage that many places on in the same file, if it is in the pool."""
        other = self.by_id.get(candidate.id + step)
        return other if other and other.file == candidate.file else None

    def add(self, ids: Iterable[int]) -> None:
        self._add(self._passages.by_id(set(ids) - self.by_id.keys()))

    def add_files(self, files: Iterable[int]) -> None:
        self._add(self._passages.of_files(files))

    def add_dated(self, first: str, last: str, limit: int, files: Collection[int] = ()) -> None:
        """With `files`, only from those."""
        dated = self._passages.dated(first, last)
        self._add(islice((passage for passage in dated if not files or passage.file in files), limit))

    def talk(self) -> dict[int, list[str]]:
        """For each conversation that has a passage here, the terms of all that was said in it."""
        files = {candidate.file for candidate in self if candidate.role}
        return {file: terms.split() for file, terms in self._passages.talk(files).items()}

    def add_neighbours(self) -> None:
        """An answer often shares no word with the query, while the question before it does."""
        turns = [turn for turn in self if turn.role in ("user", "assistant")]
        wanted = {(turn.id + step, turn.file) for turn in turns for step in (-1, 1)}
        found = self._passages.by_id({number for number, _ in wanted} - self.by_id.keys())
        self._add(passage for passage in found if (passage.id, passage.file) in wanted)

    def add_with_phrases(self, phrases: tuple[str, ...]) -> None:
        # The catalog ignores case for ASCII only, so it is asked for the longest word for which that is enough.
        words = [word for word in " ".join(phrases).split() if word.isascii() or word == word.upper()]
        likely = self._passages.containing(max(words, key=len, default="")[:200])
        found = (passage for passage in likely if all(phrase in folded(passage.text) for phrase in phrases))
        self._add(islice(found, MOST_PHRASE_MATCHES))

    def _add(self, passages: Iterable[StoredPassage]) -> None:
        for passage in passages:
            self.by_id.setdefault(passage.id, Candidate(**vars(passage)))
