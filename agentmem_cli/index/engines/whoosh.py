"""Whoosh: pure Python, so it works everywhere. It unpickles its files, which is why they live in the user's cache."""

import heapq
import math
import threading
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from agentmem_cli.index.engines import K1, B, DamagedIndexError, Entry, Filter, day_number

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its source has escapes and comparisons that today's Python warns of
    from whoosh import analysis, columns, fields, index

_NUMBERS = ("passage", "group", "day", "length", "file_number")


def _schema() -> Any:
    terms = fields.TEXT(analysis.SpaceSeparatedTokenizer(), phrase=False)
    numbers = {name: fields.COLUMN(columns.NumericColumn("q")) for name in _NUMBERS}
    return fields.Schema(terms=terms, file=fields.ID(), **numbers)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a torn file can raise nearly anything from pickle, struct or zlib
        raise DamagedIndexError(f"the keyword index cannot be used: {error!r}") from error


class KeywordEngine:
    @_reporting_damage()
    def __init__(self, folder: Path, create: bool) -> None:
        self._index = index.create_in(str(folder), _schema()) if create else index.open_dir(str(folder))
        self._reader = self._index.reader()
        self._reading = threading.Lock()  # a reader has one position in each of its files

    @_reporting_damage()
    def update(self, removed_files: Collection[int], added: Iterable[Entry]) -> None:
        with self._index.writer(limitmb=128) as writer:
            with writer.searcher() as searcher:
                for file in removed_files:
                    writer.delete_by_term("file", str(file), searcher)
            for entry in added:
                numbers = (entry.passage, entry.group, day_number(entry.date), len(entry.terms.split()), entry.file)
                writer.add_document(
                    terms=entry.terms, file=str(entry.file), **dict(zip(_NUMBERS, numbers, strict=True))
                )
        self._reader = self._index.reader()
        vars(self).pop("_segments", None)

    @_reporting_damage()
    def search(self, weights: Mapping[str, float], within: Filter, limit: int) -> list[tuple[int, float]]:
        """Scores the postings itself: Whoosh's BM25F has another idf and rounds lengths, so it would rank otherwise."""
        count = self._reader.doc_count_all()
        boosts = {}
        with self._reading:
            for term, weight in weights.items():
                if found := self._reader.doc_frequency("terms", term):
                    boosts[term] = weight * (K1 + 1) * math.log(1 + (count - found + 0.5) / (found + 0.5))
            average = self._reader.field_length("terms") / count if boosts else 1
            scored = [hit for segment in self._segments for hit in segment.scores(boosts, average, within)]
        return heapq.nlargest(limit, scored, key=lambda hit: hit[1])

    @cached_property
    def _segments(self) -> list["_Segment"]:
        return [_Segment(reader) for reader, _ in self._reader.leaf_readers() if reader.doc_count()]


class _Segment:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._passage, self._group, self._day, self._length, self._file = (
            reader.column_reader(name, translate=False).load() for name in _NUMBERS
        )

    def scores(self, boosts: dict[str, float], average: float, within: Filter) -> list[tuple[int, float]]:
        totals: dict[int, float] = defaultdict(float)
        for term, boost in boosts.items():
            postings = self._reader.postings("terms", term) if ("terms", term) in self._reader else None
            while postings and postings.is_active():
                document, times = postings.id(), postings.weight()
                totals[document] += boost * times / (times + K1 * (1 - B + B * self._length[document] / average))
                postings.next()
        groups, files, hidden = set(within.groups), set(within.files), set(within.hidden)
        first, last = within.days or (0, math.inf)
        return [
            (self._passage[document], score)
            for document, score in totals.items()
            if (self._group[document] in groups or self._file[document] in files)
            and self._file[document] not in hidden
            and first <= self._day[document] <= last
        ]
