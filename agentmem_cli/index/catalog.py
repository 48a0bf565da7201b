"""The catalog: every asset and passage of a workspace, in SQLite. It is a cache, rebuilt if missing or damaged."""

import json
import os
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from agentmem_cli.workspace.access import Audience

LAYOUT = 11  # raise it whenever the schema, the analyzer or the cut of passages changes

_SCHEMA = """
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS access_groups (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, stamp INTEGER, access_group INTEGER,
    asset_id TEXT, name TEXT, date TEXT, expires TEXT, problem TEXT, type TEXT, pinned INTEGER, importance TEXT);
CREATE TABLE IF NOT EXISTS assets (file INTEGER PRIMARY KEY, fields TEXT, text TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, access_group INTEGER, date TEXT, role TEXT, speaker TEXT,
    anchor TEXT, length INTEGER, terms TEXT, context TEXT, line INTEGER, end_line INTEGER, message TEXT,
    language TEXT, is_boilerplate INTEGER, text TEXT);
CREATE TABLE IF NOT EXISTS labels (label TEXT, file INTEGER, PRIMARY KEY (label, file)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS links (file INTEGER, relation TEXT, target TEXT, anchor TEXT, quote TEXT);
CREATE TABLE IF NOT EXISTS removed (id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER);
CREATE TABLE IF NOT EXISTS vocabulary (
    kind TEXT, word TEXT, passages INTEGER, token TEXT, PRIMARY KEY (kind, word)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forgotten (fingerprint TEXT);
CREATE INDEX IF NOT EXISTS files_by_group ON files (access_group, importance);
CREATE INDEX IF NOT EXISTS files_by_id ON files (asset_id);
CREATE INDEX IF NOT EXISTS files_by_name ON files (name);
CREATE INDEX IF NOT EXISTS files_expiring ON files (expires) WHERE expires != '';
CREATE INDEX IF NOT EXISTS files_broken ON files (problem) WHERE problem != '';
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE INDEX IF NOT EXISTS passages_by_date ON passages (date);
CREATE INDEX IF NOT EXISTS labels_by_file ON labels (file);
CREATE INDEX IF NOT EXISTS links_by_file ON links (file);
CREATE INDEX IF NOT EXISTS links_by_target ON links (relation, target);
"""
# A list as one parameter: `WHERE id IN {EACH}`, with `each(ids)`.
EACH = "(SELECT value FROM json_each(?))"


class AccessGroup(NamedTuple):
    """Files and passages that every filter treats alike, so that access is decided once for them all."""

    audience: Audience
    kind: str
    status: str
    project: str
    checkout: str = ""  # where a project's own documents lie

    def key(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_key(cls, key: str) -> "AccessGroup":
        (team, owner, visibility, acl, agent, sealed), *rest = json.loads(key)
        return cls(Audience(team, owner, visibility, tuple(acl), agent, sealed), *rest)


class Statistics(NamedTuple):
    """What ranking needs to know of all the passages together."""

    passages: int
    length: int  # in terms
    languages: list[str]
    speakers: set[str]  # the terms of their names


class Catalog:
    """A connection per thread. In WAL mode a reader never waits for a writer."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "catalog.db"
        self._local = threading.local()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.db.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, parameters)]

    def meta(self) -> dict[str, Any]:
        return dict(self.rows("SELECT key, value FROM meta"))

    def set_meta(self, **values: object) -> None:
        self.db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", values.items())

    def statistics(self) -> Statistics:
        meta, words = self.meta(), "SELECT word FROM vocabulary WHERE kind = ?"
        languages, speakers = self.column(words, "language"), self.column(words, "speaker")
        return Statistics(meta["passages"], meta["length"], languages, set(speakers))

    def position(self) -> dict[str, Any]:
        """How far the catalog has come. Whatever is built from it remembers this, to know what it lacks."""
        counters = dict(self.rows("SELECT name, seq FROM sqlite_sequence"))
        build = self.meta().get("build")
        return {"build": build, "passage": counters.get("passages", 0), "removal": counters.get("removed", 0)}

    def stamps(self, paths: Iterable[str] | None) -> dict[str, int]:
        """Of these files, or with None of all in the workspace."""
        if paths is None:
            documents = [number for number, group in self.groups().items() if group.checkout]
            query = f"SELECT path, stamp FROM files WHERE access_group NOT IN {EACH}"
            return dict(self.db.execute(query, (each(documents),)))
        return dict(self.rows(f"SELECT path, stamp FROM files WHERE path IN {EACH}", each(paths)))

    def files_at(self, paths: Iterable[str]) -> set[int]:
        return set(self.column(f"SELECT id FROM files WHERE path IN {EACH}", each(paths)))

    def files_labelled(self, labels: list[str]) -> set[int]:
        """The files that any of these selectors matches."""
        return set(self.column(f"SELECT file FROM labels WHERE label IN {EACH}", each(labels)))

    def groups(self) -> dict[int, AccessGroup]:
        return {number: AccessGroup.from_key(key) for number, key in self.rows("SELECT id, key FROM access_groups")}

    def erase_deleted(self) -> None:
        """Leave no trace of deleted rows in the files. The caller holds the index's lock.

        `PRAGMA secure_delete` is not enough: it misses the copy that a row left behind when it moved between pages.
        """
        removal = self.position()["removal"]
        if self.meta().get("erased", 0) != removal:
            self.db.execute("VACUUM")
            [(is_busy, _, _)] = self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
            if not is_busy:
                self.set_meta(erased=removal)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """Reads inside one see a single state of the catalog."""
        db = self.db
        if db.in_transaction:
            yield
            return
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with db:
            yield

    @property
    def db(self) -> sqlite3.Connection:
        if not hasattr(self._local, "db"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            db.execute("PRAGMA synchronous = NORMAL")
            self._local.db, self._local.inode = db, self._inode()
        return self._local.db  # type: ignore[no-any-return]

    def was_replaced(self) -> bool:
        return hasattr(self._local, "db") and self._local.inode != self._inode()

    def exists(self) -> bool:
        """Also lets go of a file that was deleted or replaced since this thread opened it."""
        if self.was_replaced():
            self.close()
        return self.path.exists() and self.column("PRAGMA user_version") == [LAYOUT]

    def create(self) -> None:
        self.db.execute("PRAGMA journal_mode = WAL")
        # Groups are numbered from a random start, so that what was allowed in an earlier catalog allows nothing here.
        start = f"INSERT INTO sqlite_sequence VALUES ('access_groups', {int.from_bytes(os.urandom(4)) >> 2});"
        self.db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} {start} PRAGMA user_version = {LAYOUT}; COMMIT;")

    def close(self) -> None:
        if db := vars(self._local).pop("db", None):
            db.close()

    def _inode(self) -> int:
        with suppress(OSError):
            return self.path.stat().st_ino
        return 0


def each(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def like_pattern(strings: Iterable[str]) -> str:
    """For `LIKE ? ESCAPE '\\'`: text that holds these strings, in this order."""
    escaped = (re.sub(r"[%_\\]", r"\\\g<0>", string) for string in strings)
    return f"%{'%'.join(escaped)}%"
