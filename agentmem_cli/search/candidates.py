"""The passages that a search weighs. Each is checked against the viewer's selection as it is loaded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.index.selection import Selection
from agentmem_cli.index.view import View
from agentmem_cli.search.query import folded

MOST_HOLDERS = 2000

_COLUMNS = "id, file, access_group, date, role, speaker, anchor, length, terms, context, line, end_line, message, text"


@dataclass(slots=True)
class Candidate:
    id: int
    file: int
    group: int
    date: str
    role: str
    speaker: str
    anchor: str
    length: int
    terms: str
    context: str
    line: int
    end_line: int
    message: str
    text: str
    kind: str
    counts: dict[str, float] = field(default_factory=dict)  # of the query's terms
    matches: dict[str, float] = field(default_factory=dict)  # what each adds to BM25
    similarity: float | None = None
    relevance: float = 0.0  # 0 to 1, whatever else was found
    signals: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    outdated_by: int = 0  # the file of a retired atom that was drawn from this passage


class Pool:
    def __init__(self, view: View, selection: Selection) -> None:
        self._view, self._selection = view, selection
        self.by_id: dict[int, Candidate] = {}

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.by_id.values())

    def add(self, ids: Iterable[int]) -> None:
        if missing := set(ids) - self.by_id.keys():
            self._add(f"id IN {EACH}", each(missing))

    def add_files(self, files: Iterable[int]) -> None:
        self._add(f"file IN {EACH}", each(files))

    def add_neighbours(self, reach: int) -> None:
        """An answer often shares no word with the query, while the question before it does."""
        turns = [turn for turn in self if turn.role in ("user", "assistant")]
        near = {(turn.id + step, turn.file) for turn in turns for step in range(-reach, reach + 1)}
        missing = {number for number, _ in near} - self.by_id.keys()
        self.add(missing)
        for number in missing & self.by_id.keys():
            if (number, self.by_id[number].file) not in near:
                del self.by_id[number]

    def add_dated(self, first: str, last: str, limit: int) -> None:
        """For a question that names only a time: the newest notes of then, and talk only after them."""
        self._add("date BETWEEN ? AND ? AND role != 'tool' ORDER BY role != '', date DESC, id", first, last, most=limit)

    def add_holding(self, phrases: tuple[str, ...]) -> None:
        # LIKE ignores case for ASCII only, so it is given the longest word for which that is enough.
        words = [word for word in " ".join(phrases).split() if word.isascii() or word == word.upper()]
        pattern = f"%{max(words, key=len, default='')[:200]}%"
        for candidate in self._load("text LIKE ? ORDER BY date DESC", pattern):
            if all(phrase in folded(candidate.text) for phrase in phrases):
                self.by_id[candidate.id] = candidate
                if len(self.by_id) >= MOST_HOLDERS:
                    break

    def _add(self, condition: str, *parameters: object, most: int | None = None) -> None:
        for count, candidate in enumerate(self._load(condition, *parameters), 1):
            self.by_id.setdefault(candidate.id, candidate)
            if count == most:
                break

    def _load(self, condition: str, *parameters: object) -> Iterator[Candidate]:
        for row in self._view.catalog.db.execute(f"SELECT {_COLUMNS} FROM passages WHERE {condition}", parameters):
            if self._selection.admits(row[2], row[1], row[3]):
                yield Candidate(*row, kind=self._view.groups[row[2]].kind)  # type: ignore[misc]
