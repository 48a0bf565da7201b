"""Passages' vectors: a cache by content, and an append-only matrix that a search multiplies by."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from agentmem_cli.errors import needs_extra
from agentmem_cli.index.caches import LONG_WAIT, Index
from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.index.engines import DamagedIndexError, Filter, day_number
from agentmem_cli.index.semantic import Model
from agentmem_cli.workspace.files import locked, read_state, write_state
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import digest

with needs_extra("semantic"):
    import numpy as np

if TYPE_CHECKING:
    from agentmem_cli.index.embeddings import Vectors

BATCH = 32
NOISE_RANK = 100  # the passage this far down is taken to be unrelated
_ROW = np.dtype([(name, "<i4") for name in ("passage", "file", "group", "day")])


class VectorIndex:
    def __init__(self, index: Index, model: Model) -> None:
        self._index, self._catalog, self._model = index, index.catalog, model
        self._name = f"vectors-{digest(model.name)}"
        self._marker = index.folder / f"{self._name}.json"

    def is_behind(self) -> bool:
        position = self._catalog.position()
        return bool(self._state(position)["done"] < position["passage"])

    def catch_up(self, seconds: float | None = None, progress: Progress | None = None) -> None:
        """Embed what is missing, atoms first. With `seconds`, stop then, and raise BusyError rather than wait."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        with locked(self._index.workspace.cache / "vectors.lock", LONG_WAIT if seconds is None else 0):
            position = self._catalog.position()
            state = self._state(position)
            rows = self._rows(state)
            dead = self._removed(rows).sum()
            if dead > len(rows) - dead + 1000:  # most rows are of removed passages, so start again from the cache
                state, rows = self._empty(position), rows[:0]
            backlog = self._backlog(state["done"], rows["passage"])
            with closing(_open_cache(self._index.workspace.cache / f"{self._name}.db")) as cache:
                for start in range(0, len(backlog), BATCH):
                    self._append(state, *self._embedded(backlog[start : start + BATCH], cache, deadline))
                    if progress:
                        progress(min(start + BATCH, len(backlog)), len(backlog))
                    if time.monotonic() > deadline:
                        return
            write_state(self._marker, state | {"done": position["passage"]})
            for stale in self._index.folder.glob("vectors-*.[fr]*"):
                if stale.stem != state["stem"]:
                    with suppress(OSError):
                        stale.unlink()

    def within(self, allowed: Filter) -> "VectorSpace":
        state = self._state(self._catalog.position())
        rows = self._rows(state)
        if not len(rows):
            return VectorSpace(self._model, rows["passage"], np.zeros((0, 1), np.float32), np.zeros(0, bool))
        admitted = np.isin(rows["group"], list(allowed.groups)) | np.isin(rows["file"], list(allowed.files))
        admitted &= ~(np.isin(rows["file"], list(allowed.hidden)) | self._removed(rows))
        if allowed.days:
            admitted &= (rows["day"] >= allowed.days[0]) & (rows["day"] <= allowed.days[1])
        return VectorSpace(
            self._model,
            rows["passage"],
            _mapped(self._index.folder, state, "f32", np.float32, state["width"]),
            admitted,
        )

    def _state(self, position: dict[str, Any]) -> dict[str, Any]:
        state = read_state(self._marker)
        return state if state.get("build") == position["build"] else self._empty(position)

    def _empty(self, position: dict[str, Any]) -> dict[str, Any]:
        return {"build": position["build"], "stem": f"vectors-{os.urandom(4).hex()}", "count": 0, "done": 0}

    def _rows(self, state: dict[str, Any]) -> Any:
        return _mapped(self._index.folder, state, "rows", _ROW) if state["count"] else np.zeros(0, _ROW)

    def _removed(self, rows: Any) -> Any:
        return np.isin(rows["file"], self._catalog.column("SELECT file FROM removed"))

    def _backlog(self, after: int, present: Any) -> list[int]:
        """Tool calls are left to keywords: they are most of a transcript, and hardly language."""
        atoms = [number for number, group in self._catalog.groups().items() if group.kind == "atom"]
        wanted = self._catalog.column(
            "SELECT id FROM passages WHERE id > ? AND role != 'tool'"
            f" ORDER BY access_group IN {EACH} DESC, role != '', id DESC",
            after,
            each(atoms),
        )
        have = set(present[present > after].tolist())
        return [number for number in wanted if number not in have]

    def _embedded(self, ids: list[int], cache: sqlite3.Connection, deadline: float) -> tuple[list[Any], list[bytes]]:
        rows = self._catalog.rows(
            f"SELECT id, file, access_group, date, speaker, text FROM passages WHERE id IN {EACH}", each(ids)
        )
        texts = [_embedded_text(speaker, text) for *_, speaker, text in rows]
        keys = list(map(_key, texts))
        known = dict(cache.execute(f"SELECT key, vector FROM vectors WHERE key IN {EACH}", (each(keys),)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        with cache:
            for batch in _batches(list(missing), BATCH if deadline == float("inf") else 4):
                vectors = self._model.embedder.embed([missing[key] for key in batch])
                made = {key: vector.tobytes() for key, vector in zip(batch, vectors, strict=True)}
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
                known |= made
                if time.monotonic() > deadline:
                    break
        ready, vectors_made = [], []
        for (passage, file, access_group, date, _, _), key in zip(rows, keys, strict=True):
            if key in known:
                ready.append((passage, file, access_group, day_number(date)))
                vectors_made.append(known[key])
        return ready, vectors_made

    def _append(self, state: dict[str, Any], rows: list[Any], vectors: list[bytes]) -> None:
        if not rows:
            return
        mode = "r+b" if state["count"] else "wb"
        for suffix, data in (("rows", np.array(rows, _ROW).tobytes()), ("f32", b"".join(vectors))):
            with (self._index.folder / f"{state['stem']}.{suffix}").open(mode) as stream:
                stream.seek(state["count"] * (len(data) // len(rows)))  # over whatever a killed writer left
                stream.write(data)
        state |= {"count": state["count"] + len(rows), "width": len(vectors[0]) // 4}
        write_state(self._marker, state)


def erase_removed(index: Index) -> None:
    """Overwrite the vectors of passages that are gone, whichever model made them: a vector hints at its words."""
    with locked(index.workspace.cache / "vectors.lock", LONG_WAIT):
        passages = index.catalog.db.execute("SELECT speaker, text FROM passages")
        present = {_key(_embedded_text(speaker, text)) for speaker, text in passages}
        for path in index.workspace.cache.glob("vectors-*.db"):
            with closing(_open_cache(path)) as cache:
                gone = [row for row in cache.execute("SELECT key FROM vectors") if row[0] not in present]
                cache.executemany("DELETE FROM vectors WHERE key = ?", gone)
                cache.commit()
                cache.execute("VACUUM")
        removed = index.catalog.column("SELECT file FROM removed")
        for state in map(read_state, index.folder.glob("vectors-*.json")):
            if state.get("count"):
                rows = _mapped(index.folder, state, "rows", _ROW)
                matrix = _mapped(index.folder, state, "f32", np.float32, state["width"], mode="r+")
                matrix[np.isin(rows["file"], removed)] = 0


def _embedded_text(speaker: str, text: str) -> str:
    return f"{speaker}: {text}" if speaker else text


def _key(text: str) -> str:
    return digest(text, length=32)


def _mapped(
    folder: Path, state: dict[str, Any], suffix: str, dtype: Any, *shape: int, mode: Literal["r", "r+"] = "r"
) -> Any:
    try:
        return np.asarray(np.memmap(folder / f"{state['stem']}.{suffix}", dtype, mode, shape=(state["count"], *shape)))
    except (OSError, ValueError) as error:
        raise DamagedIndexError(f"the vectors cannot be used: {error}") from error


def _open_cache(path: Path) -> sqlite3.Connection:
    cache = sqlite3.connect(path)
    try:
        cache.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB);"
        )
    except sqlite3.DatabaseError:
        cache.close()
        path.unlink()
        raise
    return cache


class VectorSpace:
    """The vectors that one viewer may search."""

    def __init__(self, model: Model, passages: Any, vectors: "Vectors", admitted: Any) -> None:
        self._model, self._vectors = model, vectors
        self._rows = np.flatnonzero(admitted)
        self._rows = self._rows[np.argsort(passages[self._rows], kind="stable")]
        self._passages = passages[self._rows]

    def compare(self, text: str) -> "Similarities":
        if not len(self._rows):
            return Similarities(self._passages, np.zeros(0, np.float32))
        cosines = (self._vectors @ self._model.embedder.embed([text])[0])[self._rows]
        return Similarities(self._passages, (cosines - self._model.unrelated) / (1 - self._model.unrelated))


class Similarities:
    """Of one query to each passage: about 0 for unrelated text, whatever the model, and 1 for the same."""

    def __init__(self, passages: Any, values: Any) -> None:
        self._passages, self._values = passages, values

    def best(self, count: int, least: float) -> list[int]:
        close = np.flatnonzero(self._values >= least)
        return list(self._passages[close[np.argsort(-self._values[close])[:count]]].tolist())

    def noise(self) -> float:
        rank = min(NOISE_RANK, len(self._values) // 2)
        return float(np.partition(self._values, -rank)[-rank]) if rank >= 10 else 0.1

    def of(self, passages: list[int]) -> dict[int, float]:
        if not len(self._passages):
            return {}
        places = np.minimum(np.searchsorted(self._passages, passages), len(self._passages) - 1)
        return dict(zip(self._passages[places].tolist(), self._values[places].tolist(), strict=True))


def _batches(items: list[str], size: int) -> Iterator[list[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))
