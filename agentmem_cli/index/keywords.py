"""The keyword index: an engine, fed from the catalog."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agentmem_cli.index import engines, vocabulary
from agentmem_cli.index.catalog import Catalog
from agentmem_cli.index.engines import Entry, Filter

_BATCH = 2000  # passages


class KeywordIndex:
    def __init__(self, catalog: Catalog, engine_name: str, folder: Path) -> None:
        self._catalog = catalog
        self._engine = engines.open_engine(engine_name, folder)

    def search(self, weights: Mapping[str, float], within: Filter, limit: int) -> list[tuple[int, float]]:
        """The best passages that hold any of the terms, with their scores."""
        tokens = vocabulary.tokens(self._catalog, weights)
        return self._engine.search({token: weights[term] for term, token in tokens.items()}, within, limit)

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        return vocabulary.frequencies(self._catalog, terms)

    def terms_from(self, prefix: str) -> list[str]:
        return vocabulary.terms_from(self._catalog, prefix)


def feed(catalog: Catalog, engine_name: str, state: dict[str, Any]) -> dict[str, Any]:
    """Give an engine what it has missed since its last `state`, and return the new one: its position and folder."""
    position, before = catalog.position(), state.get("position")
    if before == position:
        return state
    parent = catalog.path.parent
    unfinished = parent / f"{engine_name}.feeding"
    if not isinstance(before, dict) or before["build"] != position["build"] or unfinished.exists():
        for old in parent.glob(f"{engine_name}-*"):
            shutil.rmtree(old, ignore_errors=True)
        before, state = {"passage": 0, "removal": position["removal"]}, {}
    folder = str(state.get("folder") or f"{engine_name}-{os.urandom(4).hex()}")
    unfinished.touch()
    removed = catalog.column("SELECT file FROM removed WHERE id > ?", before["removal"])
    engine = engines.open_engine(engine_name, parent / folder, create=not state)
    engine.update(removed, _entries_after(catalog, before["passage"]))
    unfinished.unlink()
    return {"position": position, "folder": folder}


def _entries_after(catalog: Catalog, last_passage: int) -> Iterator[Entry]:
    query = "SELECT id, file, access_group, date, terms || ' ' || context || ' ' || speaker FROM passages WHERE id > ?"
    cursor = catalog.db.execute(query, (last_passage,))
    tokens: dict[str, str] = {}
    while rows := cursor.fetchmany(_BATCH):
        term_lists = [row[-1].split() for row in rows]
        tokens |= vocabulary.tokens(catalog, set().union(*term_lists).difference(tokens))
        for (passage, file, group, date, _), terms in zip(rows, term_lists, strict=True):
            yield Entry(passage, file, group, date, " ".join(map(tokens.__getitem__, terms)))
