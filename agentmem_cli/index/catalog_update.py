"""Reading changed files into the catalog."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from agentmem_cli.capture import daily
from agentmem_cli.index import analysis
from agentmem_cli.index.catalog import EACH, AccessGroup, Catalog, each
from agentmem_cli.index.passages import passages_of
from agentmem_cli.workspace import assets, layout, ledger, limits, merged, selectors
from agentmem_cli.workspace.assets import NOT_CURRENT, Asset
from agentmem_cli.workspace.importance import importance
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import decode_text, well_formed

_INHERITED = ("owner", "agent", "project", "status", "visibility", "acl", "sealed")  # by the pages of a skill


def update(
    catalog: Catalog, workspace: Workspace, stamps: dict[str, int], progress: Progress | None, deadline: float | None
) -> bool:
    """Make the catalog match the files, and say whether that was finished by the deadline.

    A changed file gets a new id, which is how the engines learn of it.
    """
    stamps = {path: stamp for path, stamp in stamps.items() if path == well_formed(path)}
    known = dict(catalog.rows("SELECT path, stamp FROM files"))
    _remove(catalog, [path for path, stamp in known.items() if stamps.get(path) != stamp])
    changed = sorted(path for path, stamp in stamps.items() if known.get(path) != stamp)
    forgotten = ledger.forgotten(workspace.root) if changed else set()
    writer, done = _Writer(catalog), 0
    for done, path in enumerate(changed, 1):
        if layout.is_memory(path) and merged.holds(workspace.root, path):
            writer.add(read_asset(workspace, path, forgotten), stamps[path])
        else:
            catalog.db.execute("INSERT INTO files (path, stamp, access_group) VALUES (?, ?, 0)", (path, stamps[path]))
        if progress:
            progress(done, len(changed))
        if deadline is not None and time.monotonic() > deadline:
            break
    writer.finish()
    return done == len(changed)


def read_asset(workspace: Workspace, path: str, forgotten: set[str]) -> Asset:
    limit = limits.SESSION_BYTES if layout.kind_of(path) == "session" else limits.FILE_BYTES
    try:
        if (workspace.root / path).stat().st_size <= limit:
            asset = assets.parse(path, decode_text(merged.read(workspace.root, path)), workspace.owner)
            if not asset.fields and (skill := layout.skill_of(path)) and (workspace.root / skill).is_file():
                whole = read_asset(workspace, skill, set())
                asset = replace(asset, **{name: getattr(whole, name) for name in _INHERITED})
            return _without_markers(_without_forgotten(asset, forgotten))
        reason = f"larger than {limit // limits.MIB} MiB: split it, or list it in .agentmemignore"
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    return replace(assets.parse(path, "", workspace.owner), problem=f"{path}:1: {reason}", sealed=True)


def _without_forgotten(asset: Asset, forgotten: set[str]) -> Asset:
    if not forgotten or asset.kind == "atom" or asset.team:
        return asset
    text = ledger.masked(asset.text, forgotten)
    is_title_forgotten = asset.title in asset.text and asset.title not in text
    return replace(asset, text=text, title="" if is_title_forgotten else asset.title)


def _without_markers(asset: Asset) -> Asset:
    """Both sides of an unfinished merge are recalled, with a horizontal rule in place of each marker."""
    start = ("\n" + asset.text).find("\n<<<<<<< ")
    if start < 0 or asset.kind == "session":
        return asset
    line = asset.line + asset.text.count("\n", 0, start)
    problem = asset.problem or f"{asset.path}:{line}: a merge is unfinished here: keep one side"
    return replace(asset, text=re.sub(r"(?m)^(?:[<>|]{7} .*+|={7})$", "***", asset.text), problem=problem)


def _remove(catalog: Catalog, paths: list[str]) -> None:
    files = each(catalog.column(f"SELECT id FROM files WHERE path IN {EACH}", each(paths)))
    [(count, length)] = catalog.rows(f"SELECT count(*), total(length) FROM passages WHERE file IN {EACH}", files)
    _count(catalog, -count, -int(length))
    catalog.db.execute(f"INSERT INTO removed (file) SELECT id FROM files WHERE id IN {EACH}", (files,))
    for table in ("assets", "passages", "labels", "links"):
        catalog.db.execute(f"DELETE FROM {table} WHERE file IN {EACH}", (files,))
    catalog.db.execute(f"DELETE FROM files WHERE id IN {EACH}", (files,))


def _count(catalog: Catalog, passages: int, length: int) -> None:
    meta = catalog.meta()
    catalog.set_meta(passages=meta.get("passages", 0) + passages, length=meta.get("length", 0) + length)


class _Writer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._db = catalog, catalog.db
        self._groups: dict[AccessGroup, int] = {}
        self._vocabulary: set[tuple[str, str]] = set()
        self._passages = self._length = 0

    def add(self, asset: Asset, stamp: int) -> None:
        group = self._group(asset, asset.project)
        row = (asset.path, stamp, group, asset.id, asset.name, asset.date, asset.expires, asset.problem)
        sort_keys = (asset.type, asset.pinned, importance(asset))
        file = self._db.execute(_insert("files", 12), (None, *row, *sort_keys)).lastrowid
        fields = {name: getattr(asset, name) for name in Asset.__slots__ if name != "text"}
        self._db.execute(_insert("assets", 3), (file, json.dumps(fields), asset.text))
        self._db.executemany(_insert("labels", 2), [(label, file) for label in selectors.labels(asset)])
        self._db.executemany(_insert("links", 5), [(file, *link) for link in _links(asset)])
        self._db.executemany(_insert("passages", 14), [(None, file, *row) for row in self._passage_rows(asset)])

    def finish(self) -> None:
        self._db.executemany("INSERT OR IGNORE INTO vocabulary VALUES (?, ?)", self._vocabulary)
        _count(self._catalog, self._passages, self._length)

    def _passage_rows(self, asset: Asset) -> Iterator[tuple[object, ...]]:
        for passage in passages_of(asset):
            terms, language = analysis.analyse(passage.words)
            speaker, context = _distinct_terms(passage.speaker), _distinct_terms(passage.context)
            self._vocabulary.add(("language", language))
            self._vocabulary.update(("speaker", term) for term in speaker.split())
            self._passages += 1
            self._length += len(terms)
            yield (
                *(self._group(asset, passage.project), passage.date, passage.role, speaker, passage.anchor),
                *(len(terms), " ".join(terms), context, passage.line, passage.end_line, passage.message, passage.text),
            )

    def _group(self, asset: Asset, project: str) -> int:
        status = asset.status if asset.status in NOT_CURRENT else "active"
        group = AccessGroup(asset.audience, asset.kind, status, project)
        if group not in self._groups:
            self._db.execute("INSERT OR IGNORE INTO access_groups (key) VALUES (?)", (group.key(),))
            [self._groups[group]] = self._catalog.column("SELECT id FROM access_groups WHERE key = ?", group.key())
        return self._groups[group]


def _insert(table: str, columns: int) -> str:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})"


@lru_cache(maxsize=256)
def _distinct_terms(text: str) -> str:
    return " ".join(dict.fromkeys(analysis.terms(text)))


def _links(asset: Asset) -> Iterator[tuple[str, str, str, str]]:
    """Relation, target, anchor and quote. A team's file speaks of its own repository only."""
    for source in asset.sources:
        path, _, anchor = source.partition("#")
        yield "cites", f"{layout.TEAMS}/{asset.team}/{path}" if asset.team else path, anchor, asset.evidence
    for older in asset.supersedes:
        yield "supersedes", older.removeprefix(f"{asset.team}/"), "", ""
    if not asset.team:
        yield from (("shared", f"{team}/{asset.id}", "", "") for team in asset.list_field("shared"))
    if asset.kind == "daily" and "**Used" in asset.text:
        for labels in (entry.labels for entry in daily.entries(asset.text)):
            verdict = labels.get("outcome", "").partition(":")[0]
            if labels.get("used") and verdict in ("worked", "failed"):
                yield verdict, labels["used"], labels.get("when", "")[:10] or asset.date, ""
