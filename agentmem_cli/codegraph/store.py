"""One folder's parsed files in SQLite. It is a cache: deleting it loses nothing."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmem_cli.codegraph import languages, source_files
from agentmem_cli.codegraph.languages import UnusableError
from agentmem_cli.codegraph.syntax import LexicalScope, ParsedFile, Reference, last_name
from agentmem_cli.workspace.files import locked
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import digest, well_formed
from agentmem_cli.workspace.walking import files_under

VERSION = 1  # raise it whenever a reader would parse a file differently
_SCHEMA = """
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER, skipped TEXT, scopes TEXT);
CREATE TABLE IF NOT EXISTS symbols (
    name TEXT, kind TEXT, path TEXT, line INTEGER, end_line INTEGER, signature TEXT, short TEXT, scope INTEGER);
CREATE TABLE IF NOT EXISTS uses (name TEXT, path TEXT, refs TEXT);
CREATE TABLE IF NOT EXISTS aliases (name TEXT, path TEXT, alias TEXT);
CREATE INDEX IF NOT EXISTS files_stamps ON files (path, stamp, skipped);
CREATE INDEX IF NOT EXISTS symbols_by_name ON symbols (short);
CREATE INDEX IF NOT EXISTS symbols_by_path ON symbols (path);
CREATE INDEX IF NOT EXISTS uses_by_name ON uses (name);
CREATE INDEX IF NOT EXISTS uses_by_path ON uses (path);
CREATE INDEX IF NOT EXISTS aliases_by_name ON aliases (name);
CREATE INDEX IF NOT EXISTS aliases_by_path ON aliases (path);
"""


class Store:
    def __init__(self, cache: Path, root: Path) -> None:
        self.root = root
        self._file = cache / "code" / f"{digest(str(root))}-{VERSION}.db"
        self._db: sqlite3.Connection | None = None

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.db.execute(sql, parameters).fetchall()

    def paths(self) -> list[str]:
        return [path for (path,) in self.rows("SELECT path FROM files WHERE skipped = '' ORDER BY path")]

    def skipped(self) -> dict[str, list[str]]:
        """The files that were left out, by reason."""
        found = defaultdict(list)
        for reason, path in self.rows("SELECT skipped, path FROM files WHERE skipped != '' ORDER BY 1, 2"):
            found[reason].append(path)
        return dict(found)

    def scopes(self, path: str) -> list[LexicalScope]:
        rows = self.rows("SELECT scopes FROM files WHERE path = ?", path)
        return [LexicalScope(*fields) for (scopes,) in rows for fields in json.loads(scopes)]

    def uses(self, column: str, value: str) -> list[tuple[str, Reference]]:
        """The references with this `name`, or in this `path`, each with its file."""
        rows = self.rows(f"SELECT path, refs FROM uses WHERE {column} = ?", value)
        return [(path, Reference(*fields)) for path, refs in rows for fields in json.loads(refs)]

    def get_meta(self, key: str) -> Any:
        return next((json.loads(value) for (value,) in self.rows("SELECT value FROM meta WHERE key = ?", key)), None)

    def set_meta(self, key: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    def outdated(self) -> dict[str, int | None]:
        """Each file that is new or has changed, with its stamp; and each that is gone, with None."""
        known = dict(self.rows("SELECT path, stamp FROM files"))
        stamps: dict[str, int] = {}
        for path in files_under(self.root):
            with suppress(OSError):
                if languages.language_of(path) and path == well_formed(path):
                    status = os.lstat(f"{self.root}/{path}")
                    stamps[path] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        return {path: stamps.get(path) for path in sorted(known | stamps) if known.get(path) != stamps.get(path)}

    def update(self, changed: dict[str, int | None], progress: Progress | None = None, wait: float = 600) -> None:
        """Catch up with what `outdated` found."""
        revision = self.get_meta("revision")
        with locked(self._file.with_suffix(".lock"), wait):
            if self.get_meta("revision") != revision:  # another process did the work while we waited
                changed = self.outdated()
            with self.db:
                self.db.execute("BEGIN IMMEDIATE")
                for done, (path, stamp) in enumerate(changed.items(), 1):
                    for table in ("files", "symbols", "uses", "aliases"):
                        self.db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
                    if stamp is not None:
                        self._add(path, stamp)
                    if progress:
                        progress(done, len(changed))
                revision = self.get_meta("revision") or 0
                self.set_meta("revision", revision + 1 if changed else revision)

    def _add(self, path: str, stamp: int) -> None:
        try:
            text = source_files.read(self.root, path)
            if source_files.is_minified(path, text):
                raise UnusableError("minified")
            parsed = languages.parse(path, text)
        except UnusableError as reason:
            self.rows("INSERT INTO files VALUES (?, ?, ?, '[]')", path, stamp, str(reason))
        else:
            scopes = [[getattr(scope, name) for name in LexicalScope.__slots__] for scope in parsed.scopes]
            self.rows("INSERT INTO files VALUES (?, ?, '', ?)", path, stamp, _compact(scopes))
            self.db.executemany("INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?)", _symbol_rows(path, parsed))
            self.db.executemany("INSERT INTO uses VALUES (?, ?, ?)", _use_rows(path, parsed))
            aliases = [(name, path, alias) for name, alias in parsed.aliases]
            self.db.executemany("INSERT INTO aliases VALUES (?, ?, ?)", aliases)

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._file, timeout=60, isolation_level=None)
            self._db.execute("PRAGMA synchronous = NORMAL")
            if self.rows("PRAGMA user_version") != [(VERSION,)]:
                with locked(self._file.with_suffix(".setup")):
                    self._db.execute("PRAGMA journal_mode = WAL")
                    self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;")
        return self._db

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def discard(self) -> None:
        self.close()
        for ending in ("", "-wal", "-shm"):
            Path(f"{self._file}{ending}").unlink(missing_ok=True)


def _symbol_rows(path: str, parsed: ParsedFile) -> Iterable[tuple[object, ...]]:
    for number, scope in enumerate(parsed.scopes):
        if scope.name:
            where = (path, scope.line, scope.end_line)
            yield scope.name, scope.kind, *where, scope.signature, last_name(scope.name), number


def _use_rows(path: str, parsed: ParsedFile) -> Iterable[tuple[str, str, str]]:
    by_name = defaultdict(list)
    for reference in parsed.references:
        by_name[reference.chain[-1]].append(reference)
    return ((name, path, _compact(references)) for name, references in by_name.items())


_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
