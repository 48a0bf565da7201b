"""Tantivy: compiled, and much faster than Whoosh."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tantivy import Document, FieldType, Index, Occur, Query, Schema, SchemaBuilder

from agentmem_cli.index.engines import DamagedIndexError, Entry, Filter, day_number

_WRITER_BYTES = 64_000_000


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    for name in ("file", "group"):
        builder.add_integer_field(name, indexed=True)
    for name in ("passage", "day"):
        builder.add_integer_field(name, fast=True)
    return builder.build()


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic is no `Exception`, and its class cannot be imported.
        if isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException":
            raise DamagedIndexError(f"the keyword index cannot be used: {error}") from error
        raise


class KeywordEngine:
    @_reporting_damage()
    def __init__(self, folder: Path, create: bool) -> None:
        self._index = Index(_schema(), str(folder)) if create else Index.open(str(folder))
        self._index.config_reader("Manual")
        self._schema, self._searcher = self._index.schema, self._index.searcher()

    @_reporting_damage()
    def update(self, removed_files: Collection[int], added: Iterable[Entry]) -> None:
        writer = self._index.writer(_WRITER_BYTES, 1)
        if removed_files:
            writer.delete_documents_by_query(self._among("file", removed_files))
        for entry in added:
            document = Document()
            document.add_text("terms", entry.terms)
            document.add_integer("passage", entry.passage)
            document.add_integer("file", entry.file)
            document.add_integer("group", entry.group)
            document.add_integer("day", day_number(entry.date))
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    @_reporting_damage()
    def search(self, weights: Mapping[str, float], within: Filter, limit: int) -> list[tuple[int, float]]:
        if not weights:
            return []
        words = [
            (Occur.Should, Query.boost_query(Query.term_query(self._schema, "terms", term, "freq"), weight))
            for term, weight in weights.items()
        ]
        allowed = [
            (Occur.Should, self._among("group", within.groups)),
            (Occur.Should, self._among("file", within.files)),
        ]
        required = [Query.boolean_query(allowed)]
        if within.days:
            required.append(Query.range_query(self._schema, "day", FieldType.Integer, *within.days))
        clauses = [(Occur.Must, Query.boolean_query(words)), (Occur.MustNot, self._among("file", within.hidden))]
        clauses += [(Occur.Must, Query.const_score_query(query, 0.0)) for query in required]
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        passages = self._searcher.fast_field_values("passage", [address for _, address in hits])
        return [(int(passage or 0), score) for passage, (score, _) in zip(passages, hits, strict=True)]

    def _among(self, field: str, values: Collection[int]) -> Query:
        return Query.term_set_query(self._schema, field, list(values)) if values else Query.empty_query()
