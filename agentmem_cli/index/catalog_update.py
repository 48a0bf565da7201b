"""Reading changed files into the catalog."""

import json
import os
import time
from collections.abc import Iterator
from functools import lru_cache

from agentmem_cli.capture import daily
from agentmem_cli.index import analysis, session_activity, vocabulary
from agentmem_cli.index.asset_reading import read_asset, read_document
from agentmem_cli.index.catalog import EACH, AccessGroup, Catalog, each
from agentmem_cli.index.chunks import LONGEST
from agentmem_cli.index.listing import Listing
from agentmem_cli.index.passages import passages_of
from agentmem_cli.index.vocabulary import Tally
from agentmem_cli.workspace import kinds, layout, ledger, merged, renames, selectors
from agentmem_cli.workspace.assets import NOT_CURRENT, Asset
from agentmem_cli.workspace.importance import importance
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import well_formed

# A loadout has no triggers of its own, but it decides which ones reach an agent.
_NO_TRIGGERS = set(kinds.lacking(kinds.Trait.TRIGGERS)) - {"loadout"}


def update(
    catalog: Catalog, workspace: Workspace, listing: Listing, progress: Progress | None, deadline: float | None
) -> bool:
    """Make the catalog match the files, and say whether that was finished by the deadline.

    A changed file gets a new id, which is how the engines learn of it.
    """
    stamps, known = listing.stamps, catalog.stamps(listing.only)
    outdated = {path for path, stamp in known.items() if stamps.get(path) != stamp}
    forgotten = set(catalog.column("SELECT fingerprint FROM forgotten"))
    if catalog.meta().get("forgotten") != listing.forgotten:
        forgotten = ledger.forgotten(workspace.root)
        outdated |= _masked_differently(catalog, workspace, forgotten)
        catalog.db.execute("DELETE FROM forgotten")
        catalog.db.execute("INSERT INTO forgotten SELECT value FROM json_each(?)", (each(forgotten),))

    writer = _Writer(catalog, workspace)
    writer.remove(outdated)
    unread = sorted(path for path in stamps if (path in outdated or path not in known) and path == well_formed(path))
    if any(layout.kind_of(path) not in _NO_TRIGGERS for path in (*outdated, *unread)):
        catalog.set_meta(triggers=os.urandom(8).hex())
    done = 0
    for done, path in enumerate(unread, 1):
        if layout.is_memory(path) and merged.holds(workspace.root, path):
            writer.add(read_asset(workspace, path, forgotten), stamps[path])
        else:
            catalog.db.execute("INSERT INTO files (path, stamp, access_group) VALUES (?, ?, 0)", (path, stamps[path]))
        if progress:
            progress(done, len(unread))
        if deadline is not None and time.monotonic() > deadline:
            break
    writer.finish()
    return done == len(unread)


def update_documents(
    catalog: Catalog, workspace: Workspace, project: str, checkout: str, outdated: set[str], unread: dict[str, int]
) -> None:
    """`unread` has the stamp of each new or changed document in the checkout, by its path."""
    writer = _Writer(catalog, workspace, checkout)
    writer.remove(outdated | unread.keys())  # a checkout that lies inside this one may have had the same file
    for path, stamp in unread.items():
        writer.add(read_document(workspace, path, project), stamp)
    writer.finish()


def _masked_differently(catalog: Catalog, workspace: Workspace, forgotten: set[str]) -> set[str]:
    """The paths of the files whose stored text is not masked as the ledger now has it."""
    groups = [
        number
        for number, group in catalog.groups().items()
        if group.kind not in ("atom", "document") and not group.audience.team
    ]
    query = f"SELECT path, text FROM files JOIN assets ON file = id WHERE access_group IN {EACH}"
    paths = set()
    for path, stored in catalog.db.execute(query, (each(groups),)):
        if ledger.MASK in stored:  # the ledger's hashes are of the words in the file, and some are missing here
            wanted = read_asset(workspace, path, forgotten).text
        else:
            wanted = ledger.masked(stored, forgotten)
        if wanted != stored:
            paths.add(path)
    return paths


class _Writer:
    def __init__(self, catalog: Catalog, workspace: Workspace, checkout: str = "") -> None:
        self._catalog, self._db = catalog, catalog.db
        self._checkout = checkout
        self._former_names = renames.read(workspace.root)
        self._groups: dict[AccessGroup, int] = {}
        self._added, self._removed = Tally(), Tally()

    def remove(self, paths: set[str]) -> None:
        files = (each(self._catalog.files_at(paths)),)
        query = f"SELECT terms, context, speaker, language FROM passages WHERE file IN {EACH}"
        for terms, context, speaker, language in self._db.execute(query, files):
            self._removed.add(terms.split(), context, speaker, language)
        self._db.execute(f"INSERT INTO removed (file) SELECT id FROM files WHERE id IN {EACH}", files)
        for table in ("assets", "passages", "labels", "links"):
            self._db.execute(f"DELETE FROM {table} WHERE file IN {EACH}", files)
        self._db.execute(f"DELETE FROM files WHERE id IN {EACH}", files)

    def add(self, asset: Asset, stamp: int) -> None:
        asset = renames.applied(asset, self._former_names)
        group = self._group(asset, asset.project)
        row = (asset.path, stamp, group, asset.id, asset.name, asset.date, asset.expires, asset.problem)
        sort_keys = (asset.type, asset.pinned, importance(asset))
        file = self._db.execute(_insert("files", 12), (None, *row, *sort_keys)).lastrowid
        fields = {name: getattr(asset, name) for name in Asset.__slots__ if name != "text"}
        self._db.execute(_insert("assets", 3), (file, json.dumps(fields), asset.text))
        self._db.executemany(_insert("labels", 2), [(label, file) for label in selectors.labels(asset)])
        self._db.executemany(_insert("links", 5), [(file, *link) for link in _links(asset)])
        self._db.executemany(_insert("passages", 16), ((None, file, *row) for row in self._passage_rows(asset)))

    def finish(self) -> None:
        vocabulary.update(self._catalog, self._added, self._removed)

    def _passage_rows(self, asset: Asset) -> Iterator[tuple[object, ...]]:
        for passage in passages_of(asset):
            terms, language = analysis.analyse(passage.words)
            speaker, context = _distinct_terms(passage.speaker), _distinct_terms(passage.context)
            self._added.add(terms, context, speaker, language)
            about = (self._group(asset, passage.project), passage.date, passage.role, speaker, passage.anchor)
            place = (passage.line, passage.end_line, passage.message)
            yield (*about, len(terms), " ".join(terms), context, *place, language, passage.is_boilerplate, passage.text)

    def _group(self, asset: Asset, project: str) -> int:
        status = asset.status if asset.status in NOT_CURRENT else "active"
        group = AccessGroup(
            asset.audience, asset.kind, status, self._former_names.get(project, project), self._checkout
        )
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
        yield "cites", f"{layout.TEAMS}/{asset.team}/{path}" if asset.team else path, anchor, asset.evidence[:LONGEST]
    for older in asset.supersedes:
        yield "supersedes", older.removeprefix(f"{asset.team}/"), "", ""
    if not asset.team:
        yield from (("shared", f"{team}/{asset.id}", "", "") for team in asset.list_field("shared"))
    if asset.kind == "session":
        yield from session_activity.links(asset)
    if asset.kind not in _NO_TRIGGERS:
        from agentmem_cli.index import triggers  # most updates are of a session, and are spared the import

        yield from triggers.links(asset)
    if asset.kind == "daily" and "**Used" in asset.text:
        for labels in (entry.labels for entry in daily.entries(asset.text)):
            verdict = labels.get("outcome", "").partition(":")[0]
            if labels.get("used") and verdict in ("worked", "failed"):
                yield verdict, labels["used"], labels.get("when", "")[:10] or asset.date, ""
