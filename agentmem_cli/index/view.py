"""A workspace as one viewer may see it. Every read goes through here, and so through the access rule."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from agentmem_cli.errors import DeniedError, NotFoundError, UsageError
from agentmem_cli.index import analysis, documents, session_activity
from agentmem_cli.index.caches import LONG_WAIT, Index
from agentmem_cli.index.catalog import EACH, AccessGroup, each, like_pattern
from agentmem_cli.index.selection import Selection
from agentmem_cli.index.sorting import SortKey, order_by
from agentmem_cli.workspace import layout, selectors
from agentmem_cli.workspace.access import grant, may_read
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.text import well_formed

NEWEST_FIRST = ("-date", "path")
LATEST_FIRST = ("-date", "-started", "path")  # slower, and puts the conversations of one day in order
RAREST_TERMS = 24  # of a text, by which `similar` looks

_BATCH = 200


@dataclass(frozen=True)
class Scope:
    """What a reader asks for, within what it may see. By default: what is current, in this project."""

    kinds: Collection[str] = ()
    tags: Collection[str] = ()  # all of them
    since: str = ""
    until: str = ""
    all: bool = False  # drafts, and what is no longer current, too
    all_projects: bool = False
    paths: Collection[str] = ()  # only these files
    documents: bool = False  # the projects' own files too
    branch: str = ""  # only the conversations on it
    file: str = ""  # only the conversations that changed it, as `work.as_recorded` gives it

    @classmethod
    def everything(cls, *kinds: str) -> "Scope":
        """Of any status, and in any project."""
        return cls(kinds, all=True, all_projects=True)


class File(NamedTuple):
    """What the catalog knows of an asset without loading it."""

    id: int  # for `View.load`
    path: str
    name: str
    asset_id: str
    kind: str
    stamp: int  # moves whenever the file does


class Citation(NamedTuple):
    """An atom names a file among its sources."""

    source: int  # both are file ids
    atom: int
    anchor: str
    quote: str


class Use(NamedTuple):
    """One `log --used`."""

    date: str
    worked: bool


class View:
    """It shows the files as they were when it was made."""

    def __init__(self, actor: Actor, index: Index, wait: float = LONG_WAIT, deadline: float | None = None) -> None:
        self.actor, self.index, self.catalog = actor, index, index.catalog
        self.workspace, self.viewer = actor.workspace, actor.viewer
        self.project = self.workspace.present_name(actor.project)
        self._checkouts: dict[str, set[str]] = {}  # by project: those whose documents this view has caught up with
        self._outdated = index.with_repair(lambda: index.refresh(wait, deadline=deadline))
        if deadline is not None and time.monotonic() > deadline:
            self.index_soon()

    def index_soon(self) -> None:
        """Leave a backlog to a process of its own."""
        from agentmem_cli.workspace import background

        background.start(self.actor, "index")

    def acting_as(self, agent: str) -> "View":
        """The same user's view through an agent."""
        return View(replace(self.actor, viewer=replace(self.viewer, agent=agent)), self.index)

    def assets(self, scope: Scope = Scope(), selected: Iterable[str] | None = None) -> list[Asset]:
        """Newest first. With `selected`, only those that one of these selectors matches."""
        return self.first(scope, None, NEWEST_FIRST, selected)

    def first(
        self,
        scope: Scope,
        limit: int | None,
        order: Sequence[SortKey] = NEWEST_FIRST,
        selected: Iterable[str] | None = None,
    ) -> list[Asset]:
        """The first `limit` assets in an order such as `["-pinned", ("type", ["constraint"]), "-date"]`.

        The rest are not loaded; `count` says how many there are.
        """
        condition, parameters = self.select(scope, selected).as_sql()
        sorting, sort_parameters = order_by(order)
        query = f"SELECT id FROM files WHERE {condition} ORDER BY {sorting} LIMIT ?"
        return self._load_in_order(
            self.catalog.column(query, *parameters, *sort_parameters, -1 if limit is None else limit)
        )

    def first_of_each_group(self, scope: Scope, limit: int, order: Sequence[SortKey]) -> list[tuple[list[Asset], int]]:
        """As `first`, for each access group apart, with how many assets the group has in the scope."""
        condition, parameters = self.select(scope).as_sql()
        sorting, sort_parameters = order_by(order)
        counts = self.catalog.rows(
            f"SELECT access_group, count(*) FROM files WHERE {condition} GROUP BY 1", *parameters
        )
        query = f"SELECT id FROM files WHERE access_group = ? AND {condition} ORDER BY {sorting} LIMIT ?"
        return [
            (self._load_in_order(self.catalog.column(query, group, *parameters, *sort_parameters, limit)), count)
            for group, count in counts
        ]

    def count(self, scope: Scope = Scope(), selected: Iterable[str] | None = None) -> int:
        return sum(self.counts(scope, selected).values())

    def counts(self, scope: Scope = Scope(), selected: Iterable[str] | None = None) -> dict[str, int]:
        """How many assets there are of each kind."""
        condition, parameters = self.select(scope, selected).as_sql()
        query = f"SELECT access_group, count(*) FROM files WHERE {condition} GROUP BY access_group"
        counts: dict[str, int] = defaultdict(int)
        for group, count in self.catalog.rows(query, *parameters):
            counts[self.groups[group].kind] += count
        return dict(sorted(counts.items()))

    def files(self, scope: Scope = Scope()) -> list[File]:
        """Oldest first. It is much cheaper than `assets`."""
        condition, parameters = self.select(scope).as_sql()
        query = f"SELECT id, path, name, asset_id, access_group, stamp FROM files WHERE {condition} ORDER BY date, path"
        return [
            File(file, path, name, asset_id, self.groups[group].kind, stamp)
            for file, path, name, asset_id, group, stamp in self.catalog.rows(query, *parameters)
        ]

    def similar(self, text: str, scope: Scope, limit: int) -> list[Asset]:
        """Up to `limit` assets that share words with a text. Those that share the most and the rarest come first."""
        selection = self.select(scope)
        passages = self.similar_passages(text, selection, limit)
        rows = self.catalog.rows(
            f"SELECT id, file, access_group, date FROM passages WHERE id IN {EACH}", each(passages)
        )
        file_of = {passage: file for passage, file, group, date in rows if selection.admits(group, file, date)}
        return self._load_in_order([file_of[passage] for passage in passages if passage in file_of])

    def similar_passages(self, text: str, selection: Selection, limit: int) -> list[int]:
        engine = self.index.engine()
        frequencies = engine.frequencies(set(analysis.terms(text)))
        known = sorted((count, term) for term, count in frequencies.items() if count)
        weights = {term: 1.0 for _, term in known[:RAREST_TERMS]}
        return [passage for passage, _ in engine.search(weights, selection.as_filter(), limit)]

    def containing(self, scope: Scope, *patterns: Sequence[str]) -> list[Asset]:
        """Those whose text holds all the strings of any one pattern, in that order. ASCII letters match in any case."""
        condition, parameters = self.select(scope).as_sql()
        matches = " OR ".join("text LIKE ? ESCAPE '\\'" for _ in patterns)
        query = f"SELECT id FROM files JOIN assets ON file = id WHERE {condition} AND ({matches}) ORDER BY path"
        return self._load_in_order(self.catalog.column(query, *parameters, *map(like_pattern, patterns)))

    def derived_without(self, scope: Scope, field: str) -> Iterator[Asset]:
        """Those that cite a source and lack this field, newest first. They are loaded a few at a time."""
        condition, parameters = self.select(scope).as_sql()
        query = (
            f"SELECT id FROM files JOIN assets ON file = id WHERE {condition}"
            " AND id IN (SELECT file FROM links WHERE relation = 'cites')"
            " AND json_extract(fields, ?) IS NULL ORDER BY date DESC, path"
        )
        files = self.catalog.column(query, *parameters, f'$.fields."{field}"')
        for start in range(0, len(files), _BATCH):
            yield from self._load_in_order(files[start : start + _BATCH])

    def sessions_with_id(self, session: str) -> list[Asset]:
        """The stored conversations to which their source gave this id, in any project."""
        condition, parameters = self.select(Scope(["session"], all_projects=True)).as_sql()
        query = (
            f"SELECT id FROM files JOIN assets ON file = id WHERE {condition}"
            " AND CAST(coalesce(json_extract(fields, '$.fields.session'), name) AS TEXT) = ? ORDER BY date DESC, path"
        )
        return self._load_in_order(self.catalog.column(query, *parameters, session))

    def session_ids(self, prefix: str) -> dict[str, str]:
        """The ids that sources gave to conversations and that start like this, each with its first file's path."""
        condition, parameters = self.select(Scope.everything("session")).as_sql()
        query = (
            "SELECT CAST(coalesce(json_extract(fields, '$.fields.session'), name) AS TEXT) AS session, path"
            f" FROM files JOIN assets ON file = id WHERE {condition} AND instr(session, ?) = 1"
            " ORDER BY date DESC, length(path) DESC, path DESC"
        )
        return dict(self.catalog.rows(query, *parameters, well_formed(prefix)))

    def first_passage(self, asset: Asset) -> tuple[int, int, str] | None:
        """Its first and last line and its text, or None if the asset is empty."""
        rows = self.catalog.rows(
            "SELECT line, end_line, text FROM passages JOIN files ON files.id = file"
            " WHERE path = ? ORDER BY line LIMIT 1",
            asset.path,
        )
        return rows[0] if rows else None

    def capturing_agents(self) -> set[str]:
        """The named agents that have captured something current for this user."""
        audiences = [self.groups[group].audience for group in self.select(Scope()).groups]
        return {audience.agent for audience in audiences if audience.agent and audience.owner == self.viewer.user}

    def get(self, reference: str) -> Asset:
        """By id, `TEAM/ID`, path or, where that is unique, file name; whatever its status or project."""
        if asset := self.find(reference):
            return asset
        raise NotFoundError(f"nothing is called {reference!r}: `agentmem list --all` shows the ids")

    def find(self, reference: str) -> Asset | None:
        reference = well_formed(reference).strip().removeprefix("./").removeprefix(f"{self.workspace.root}/")
        if selectors.is_group(reference):
            return None
        if os.path.isabs(reference):
            return self._document_at(reference)
        readable = self.readable
        by_label = "SELECT id, access_group, path FROM files WHERE id IN (SELECT file FROM labels WHERE label = ?)"
        for query in (by_label, "SELECT id, access_group, path FROM files WHERE name = ?"):
            rows = [row for row in self.catalog.rows(query, reference) if readable.admits(row[1], row[0])]
            rows = [row for row in rows if not self.groups[row[1]].checkout]
            # An exact path wins over an id, a team's merged copy over its original, and else one's own asset.
            files = {file for file, _, path in rows if path == reference} or {file for file, _, _ in rows}
            found = list(self.load(files - self._shadowed or files).values())
            found = [asset for asset in found if not asset.team] or found
            if len(found) > 1:
                raise UsageError(f"{reference!r} could be any of {', '.join(sorted(asset.path for asset in found))}")
            if found:
                return found[0]
        return None

    def own(self, reference: str) -> Asset:
        """A personal asset that this viewer may change. Of one that was shared, that is the original."""
        asset = self.get(reference)
        if asset.kind == "document":
            raise DeniedError(f"{asset.path} is the project's own file, and is only read: change it there")
        if asset.team:
            if originals := self._linking("shared", f"{asset.team}/{asset.id.removeprefix(asset.team + '/')}"):
                return originals[0]
            raise DeniedError(
                f"{asset.id} belongs to the team {asset.team}: propose a change with `share`, or removal with `unshare`"
            )
        return asset

    def problems(self) -> list[str]:
        """`path:line: reason` for each broken file that the viewer may know of."""
        rows = self.catalog.rows("SELECT access_group, id, problem FROM files WHERE problem != '' ORDER BY problem")
        return [problem for group, file, problem in rows if self.readable.admits(group, file)]

    def citing(self, path: str) -> list[Asset]:
        """The assets that name this file among their sources."""
        return self._linking("cites", path)

    def citations(self, sources: Collection[int]) -> list[Citation]:
        rows = self.catalog.rows(
            "SELECT atom.access_group, source.id, atom.id, anchor, quote FROM files source"
            " CROSS JOIN links ON relation = 'cites' AND target = source.path"
            f" CROSS JOIN files atom ON atom.id = links.file WHERE source.id IN {EACH}",
            each(sources),
        )
        return [
            Citation(source, atom, anchor, quote)
            for group, source, atom, anchor, quote in rows
            if self.readable.admits(group, atom) and self.groups[group].kind == "atom"
        ]

    def successors(self, asset: Asset) -> list[Asset]:
        found = self._linking("supersedes", asset.id.removeprefix(f"{asset.team}/"))
        return [newer for newer in found if newer.team == asset.team and newer.status != "draft"]

    def uses(self) -> dict[str, list[Use]]:
        """What `log --used` has recorded, by asset id, oldest first."""
        uses = defaultdict(list)
        for group, file, target, date, relation in self.catalog.rows(
            "SELECT access_group, file, target, anchor, relation FROM links JOIN files ON files.id = file"
            " WHERE relation IN ('worked', 'failed') ORDER BY anchor, links.rowid"
        ):
            if self.readable.admits(group, file):
                uses[target].append(Use(date, relation == "worked"))
        return dict(uses)

    @cached_property
    def loadout(self) -> Asset | None:
        """The acting agent's loadout: the user's own, else a team's."""
        if not self.viewer.agent:
            return None
        groups = {n for n, group in self.groups.items() if group.kind == "loadout" and group.status == "active"}
        rows = self.catalog.rows("SELECT id, access_group FROM files WHERE name = ?", self.viewer.agent)
        files = [file for file, group in rows if group in groups and grant(self.viewer, self.groups[group].audience)]
        found = self._load_as_written(set(files) - self._outdated).values()
        return min(found, key=lambda asset: (bool(asset.team), asset.path), default=None)

    def select(self, scope: Scope, selected: Iterable[str] | None = None) -> Selection:
        """A scope worked out in the catalog's own ids."""
        kinds = {selectors.checked_kind(kind) for kind in scope.kinds}
        in_any_project = scope.all_projects or not self.project
        checkouts = self._documented("" if in_any_project else self.project) if scope.documents else set()
        wanted = {
            number
            for number, group in self.groups.items()
            if (not kinds or group.kind in kinds)
            and (scope.all or group.status == "active")
            and (in_any_project or group.project in ("", self.project))
            and (not group.checkout or group.checkout in checkouts)
        }
        readable = self.readable
        groups, files = readable.groups & wanted, readable.files

        # A file must have one label from each of these lists.
        required = [[selectors.normal(f"tag:{tag}")] for tag in scope.tags]
        if scope.paths:
            required.append(list(scope.paths))
        if selected is not None:
            required.append([selectors.normal(well_formed(selector)) for selector in selected])
        limits = [self.catalog.files_labelled(labels) for labels in required]
        if scope.branch:
            limits.append(session_activity.on_branch(self.catalog, scope.branch))
        if scope.file:
            limits.append(session_activity.changing(self.catalog, scope.file))
        if limits:
            chosen = set.intersection(*limits)
            rows = self.catalog.rows(f"SELECT id, access_group FROM files WHERE id IN {EACH}", each(chosen))
            groups, files = set(), {file for file, group in rows if readable.admits(group, file)}

        hidden = self._outdated | self._shadowed
        if not scope.all:
            hidden |= self.lapsed.keys()
        return Selection(groups, files, readable.reachable & wanted, hidden, scope.since, scope.until)

    def load(self, files: Collection[int], text: bool = True) -> dict[int, Asset]:
        """Assets by file id, with the status and the id that they have for this viewer."""
        loaded = self._load_as_written(files, text)
        for file, asset in loaded.items():
            if file in self.lapsed:
                loaded[file] = replace(asset, status=self.lapsed[file])
            if asset.team and asset.id in self._ambiguous:
                loaded[file] = replace(loaded[file], id=f"{asset.team}/{asset.id}")
        return loaded

    @cached_property
    def groups(self) -> dict[int, AccessGroup]:
        return self.catalog.groups()

    @cached_property
    def lapsed(self) -> dict[int, str]:
        """Files that say they are current and are not: they have expired, or a newer asset supersedes them."""
        active = {number for number, group in self.groups.items() if group.status == "active"}
        expiring = self.catalog.rows("SELECT id, access_group FROM files WHERE expires != '' AND expires < ?", today())
        lapsed = {file: "expired" for file, group in expiring if group in active}
        for old, old_group, new, new_group in self.catalog.rows(
            "SELECT old.id, old.access_group, new.id, new.access_group FROM links"
            " CROSS JOIN files old ON old.asset_id = target CROSS JOIN files new ON new.id = links.file"
            f" WHERE relation = 'supersedes' AND old.id != new.id AND +old.access_group IN {EACH}",
            each(active),
        ):
            newer = self.groups.get(new_group)
            if newer is None or newer.status == "draft" or new in self._outdated:
                continue
            if newer.audience.team == self.groups[old_group].audience.team and grant(self.viewer, newer.audience):
                lapsed[old] = "superseded"
        return lapsed

    @cached_property
    def readable(self) -> Selection:
        """All that the viewer may read, in any project and of any status."""
        audiences = {number: group.audience for number, group in self.groups.items()}
        # Every agent that works for the user can open the project's files, so none needs to be equipped with them.
        open_to_all = {number for number, group in self.groups.items() if group.checkout}
        return Selection(
            groups={n for n, audience in audiences.items() if may_read(self.viewer, audience, n in open_to_all)},
            files=self.equipped,
            reachable={number for number, audience in audiences.items() if may_read(self.viewer, audience, True)},
            hidden=self._outdated,
        )

    @cached_property
    def equipped(self) -> set[int]:
        return self.equipped_by(self.loadout.list_field("equip")) if self.loadout else set()

    def with_successors(self, selected: list[str]) -> list[str]:
        """These selectors, and the paths of what has replaced the assets that they name."""
        found = list(map(selectors.normal, selected))
        for selector in found:  # the list grows on the way, so a whole chain of successors is followed
            if selectors.is_group(selector):
                continue
            rows = self.catalog.rows(
                "SELECT new.path, old.path FROM labels CROSS JOIN files old ON old.id = labels.file"
                " CROSS JOIN links ON relation = 'supersedes' AND target = old.asset_id"
                " CROSS JOIN files new ON new.id = links.file WHERE label = ?",
                selector,
            )
            for new, old in rows:
                if layout.team_of(new)[0] == layout.team_of(old)[0] and new not in found:
                    found.append(new)
        return found

    def equipped_by(self, equipment: list[str]) -> set[int]:
        files = self.catalog.files_labelled(self.with_successors(equipment))
        if self.loadout and self.loadout.team:  # a team's loadout never reaches into the reader's own memory
            files &= self.catalog.files_labelled([f"team:{self.loadout.team}".lower()])
        return files

    @cached_property
    def _shadowed(self) -> set[int]:
        """Personal assets that were shared and merged: the team's copy wins."""
        rows = self.catalog.rows(
            "SELECT links.file, copy.id, copy.access_group FROM links CROSS JOIN labels ON label = target"
            " CROSS JOIN files copy ON copy.id = labels.file WHERE relation = 'shared' AND copy.path LIKE 'teams/%'"
        )
        rows += self.catalog.rows(  # a skill's other pages go with it
            "SELECT page.id, copy.id, copy.access_group FROM links CROSS JOIN files skill ON skill.id = links.file"
            " CROSS JOIN files page"
            " ON page.path BETWEEN 'skills/' || skill.name || '/' AND 'skills/' || skill.name || '0'"
            " CROSS JOIN files copy ON copy.path = 'teams/' || substr(target, 1, instr(target, '/')) || page.path"
            " WHERE relation = 'shared' AND skill.path LIKE 'skills/%/SKILL.md'"
        )
        return {own for own, copy, group in rows if self.readable.admits(group, copy)}

    @cached_property
    def _ambiguous(self) -> set[str]:
        rows = self.catalog.rows(
            "SELECT copy.asset_id, other.id, other.access_group FROM labels"
            " CROSS JOIN files copy ON copy.id = labels.file"
            " CROSS JOIN files other ON other.asset_id = copy.asset_id AND other.id != copy.id WHERE label = ?",
            selectors.EVERY_TEAM,
        )
        return {name for name, file, group in rows if self.readable.admits(group, file) and file not in self._shadowed}

    def _documented(self, project: str) -> set[str]:
        """The checkouts whose documents are searched for a project, or with "" for all. They are then up to date."""
        if project not in self._checkouts:
            checkouts = documents.checkouts(self.workspace, project)
            for checkout, name in checkouts.items():
                self._outdated |= documents.refresh(self.index, checkout, name)
            self._checkouts[project] = set(checkouts)
            if checkouts:
                for derived in ("groups", "readable"):
                    vars(self).pop(derived, None)
        return self._checkouts[project]

    def _document_at(self, path: str) -> Asset | None:
        return next(iter(self.assets(Scope(["document"], all_projects=True, paths=[path], documents=True))), None)

    def _load_in_order(self, files: list[int]) -> list[Asset]:
        loaded = self.load(files)
        return [loaded[file] for file in dict.fromkeys(files) if file in loaded]

    def _linking(self, relation: str, target: str) -> list[Asset]:
        rows = self.catalog.rows(
            "SELECT access_group, file FROM links JOIN files ON files.id = file WHERE relation = ? AND target = ?",
            relation,
            target,
        )
        found = self.load({file for group, file in rows if self.readable.admits(group, file)})
        return sorted(found.values(), key=lambda asset: (asset.date, asset.path))

    def _load_as_written(self, files: Collection[int], text: bool = True) -> dict[int, Asset]:
        if not files:
            return {}
        query = f"SELECT file, fields, {'text' if text else repr('')} FROM assets WHERE file IN {EACH}"
        return {
            file: Asset(text=body, **json.loads(fields)) for file, fields, body in self.catalog.rows(query, each(files))
        }
