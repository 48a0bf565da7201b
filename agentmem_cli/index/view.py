"""A workspace as one viewer may see it. Every read goes through here, and so through the access rule."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from agentmem_cli.errors import DeniedError, NotFoundError, UsageError
from agentmem_cli.index.caches import PATIENT, Index
from agentmem_cli.index.catalog import EACH, Shelf, each
from agentmem_cli.index.engines import Filter
from agentmem_cli.workspace import layout, selectors
from agentmem_cli.workspace.access import grant, may_read
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.text import well_formed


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

    @classmethod
    def everything(cls, *kinds: str) -> "Scope":
        """Of any status, and in any project."""
        return cls(kinds, all=True, all_projects=True)


@dataclass(frozen=True)
class Selection:
    """A scope worked out in the catalog's own ids."""

    shelves: set[int]  # all that is on these,
    files: set[int]  # and of these files,
    reachable: set[int]  # what is on these shelves;
    hidden: set[int] = field(default_factory=set)
    since: str = ""
    until: str = ""

    def admits(self, shelf: int, file: int, date: str = "") -> bool:
        if (self.since or self.until) and not (date and self.since <= date <= (self.until or date)):
            return False
        return (shelf in self.shelves or (file in self.files and shelf in self.reachable)) and file not in self.hidden

    def as_filter(self) -> Filter:
        return Filter(self.shelves, self.files, self.hidden, self.since, self.until)


class Use(NamedTuple):
    """One `log --used`."""

    date: str
    worked: bool


class View:
    """True to the files as they were when it was made."""

    def __init__(self, actor: Actor, index: Index, wait: float = PATIENT, deadline: float | None = None) -> None:
        self.actor, self.index, self.catalog = actor, index, index.catalog
        self.workspace, self.viewer, self.project = actor.workspace, actor.viewer, actor.project
        self._outdated = index.healing(lambda: index.refresh(wait, deadline=deadline))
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
        among = None
        if selected is not None:
            among = self.index.files_labelled([selectors.normal(well_formed(selector)) for selector in selected])
        files = self._files(scope, among)
        by_path = sorted(self.load(files).values(), key=lambda asset: asset.path)
        return sorted(by_path, key=lambda asset: asset.date, reverse=True)

    def counts(self, scope: Scope = Scope()) -> dict[str, int]:
        """How many assets there are of each kind."""
        rows = self.catalog.rows(
            f"SELECT shelf, count(*) FROM files WHERE id IN {EACH} GROUP BY 1", each(self._files(scope))
        )
        counts: dict[str, int] = defaultdict(int)
        for shelf, count in rows:
            counts[self.shelves[shelf].kind] += count
        return dict(sorted(counts.items()))

    def get(self, reference: str) -> Asset:
        """By id, `TEAM/ID`, path or, where that is unique, file name; whatever its status or project."""
        if asset := self.find(reference):
            return asset
        raise NotFoundError(f"nothing is called {reference!r}: `agentmem list --all` shows the ids")

    def find(self, reference: str) -> Asset | None:
        reference = well_formed(reference).strip().removeprefix("./").removeprefix(f"{self.workspace.root}/")
        if selectors.is_group(reference):
            return None
        readable = self.readable
        by_label = "SELECT id, shelf, path FROM files WHERE id IN (SELECT file FROM labels WHERE label = ?)"
        for query in (by_label, "SELECT id, shelf, path FROM files WHERE name = ?"):
            rows = [row for row in self.catalog.rows(query, reference) if readable.admits(row[1], row[0])]
            files = [file for file, _, path in rows if path == reference] or [file for file, _, _ in rows]
            found = list(self.load(set(files) - self._shadowed or files).values())
            found = [asset for asset in found if not asset.team] or found
            if len(found) > 1:
                raise UsageError(f"{reference!r} could be any of {', '.join(sorted(asset.path for asset in found))}")
            if found:
                return found[0]
        return None

    def own(self, reference: str) -> Asset:
        """A personal asset that this viewer may change. Of one that was shared, that is the original."""
        asset = self.get(reference)
        if asset.team:
            if originals := self._linking("shared", f"{asset.team}/{asset.id.removeprefix(asset.team + '/')}"):
                return originals[0]
            raise DeniedError(
                f"{asset.id} belongs to the team {asset.team}: propose a change with `share`, or removal with `unshare`"
            )
        return asset

    def problems(self) -> list[str]:
        """`path:line: reason` for each broken file that the viewer may know of."""
        rows = self.catalog.rows("SELECT shelf, id, problem FROM files WHERE problem != '' ORDER BY problem")
        return [problem for shelf, file, problem in rows if self.readable.admits(shelf, file)]

    def citing(self, path: str) -> list[Asset]:
        """The assets that name this file among their sources."""
        return self._linking("cites", path)

    def successors(self, asset: Asset) -> list[Asset]:
        found = self._linking("supersedes", asset.id.removeprefix(f"{asset.team}/"))
        return [newer for newer in found if newer.team == asset.team and newer.status != "draft"]

    def uses(self) -> dict[str, list[Use]]:
        """What `log --used` has recorded, by asset id, oldest first."""
        uses = defaultdict(list)
        for shelf, file, target, date, relation in self.catalog.rows(
            "SELECT shelf, file, target, anchor, relation FROM links JOIN files ON files.id = file"
            " WHERE relation IN ('worked', 'failed') ORDER BY anchor, links.rowid"
        ):
            if self.readable.admits(shelf, file):
                uses[target].append(Use(date, relation == "worked"))
        return dict(uses)

    @cached_property
    def loadout(self) -> Asset | None:
        """The acting agent's loadout: the user's own, else a team's."""
        if not self.viewer.agent:
            return None
        shelves = {n for n, shelf in self.shelves.items() if shelf.kind == "loadout" and shelf.status == "active"}
        rows = self.catalog.rows("SELECT id, shelf FROM files WHERE name = ?", self.viewer.agent)
        files = [file for file, shelf in rows if shelf in shelves and grant(self.viewer, self.shelves[shelf].audience)]
        found = self._load_as_written(set(files) - self._outdated).values()
        return min(found, key=lambda asset: (bool(asset.team), asset.path), default=None)

    def select(self, scope: Scope) -> Selection:
        kinds = {selectors.checked_kind(kind) for kind in scope.kinds}
        projects = None if scope.all_projects or not self.project else ("", self.project)
        wanted = {
            number
            for number, shelf in self.shelves.items()
            if (not kinds or shelf.kind in kinds)
            and (scope.all or shelf.status == "active")
            and (projects is None or shelf.project in projects)
        }
        readable = self.readable
        shelves, files, reachable = readable.shelves & wanted, readable.files, readable.reachable & wanted
        if required := [[selectors.normal(f"tag:{tag}")] for tag in scope.tags] + [list(scope.paths)] * bool(
            scope.paths
        ):
            listed = set.intersection(*map(self.index.files_labelled, required))
            rows = self.catalog.rows(f"SELECT id, shelf FROM files WHERE id IN {EACH}", each(listed))
            shelves, files = set(), {file for file, shelf in rows if readable.admits(shelf, file)}
        hidden = self._outdated | self._shadowed | (set() if scope.all else set(self.lapsed))
        return Selection(shelves, files, reachable, hidden, scope.since, scope.until)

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
    def shelves(self) -> dict[int, Shelf]:
        return {number: Shelf.from_key(key) for number, key in self.catalog.rows("SELECT id, key FROM shelves")}

    @cached_property
    def lapsed(self) -> dict[int, str]:
        """Files that say they are current and are not: they have expired, or a newer asset supersedes them."""
        active = {number for number, shelf in self.shelves.items() if shelf.status == "active"}
        expiring = self.catalog.rows("SELECT id, shelf FROM files WHERE expires != '' AND expires < ?", today())
        lapsed = {file: "expired" for file, shelf in expiring if shelf in active}
        for old, old_shelf, new, new_shelf in self.catalog.rows(
            "SELECT old.id, old.shelf, new.id, new.shelf FROM links"
            " CROSS JOIN files old ON old.asset_id = target CROSS JOIN files new ON new.id = links.file"
            f" WHERE relation = 'supersedes' AND old.id != new.id AND +old.shelf IN {EACH}",
            each(active),
        ):
            newer = self.shelves.get(new_shelf)
            if newer is None or newer.status == "draft" or new in self._outdated:
                continue
            if newer.audience.team == self.shelves[old_shelf].audience.team and grant(self.viewer, newer.audience):
                lapsed[old] = "superseded"
        return lapsed

    @cached_property
    def readable(self) -> Selection:
        """All that the viewer may read, in any project and of any status."""
        audiences = {number: shelf.audience for number, shelf in self.shelves.items()}
        return Selection(
            shelves={number for number, audience in audiences.items() if may_read(self.viewer, audience)},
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
        for selector in (selector for selector in found if not selectors.is_group(selector)):
            rows = self.catalog.rows(
                "SELECT new.path, old.path FROM labels CROSS JOIN files old ON old.id = labels.file"
                " CROSS JOIN links ON relation = 'supersedes' AND target = old.asset_id"
                " CROSS JOIN files new ON new.id = links.file WHERE label = ?",
                selector,
            )
            found += {new for new, old in rows if layout.team_of(new)[0] == layout.team_of(old)[0]}.difference(found)
        return found

    def equipped_by(self, equipment: list[str]) -> set[int]:
        files = self.index.files_labelled(self.with_successors(equipment))
        if self.loadout and self.loadout.team:  # a team's loadout never reaches into the reader's own memory
            files &= self.index.files_labelled([f"team:{self.loadout.team}".lower()])
        return files

    @cached_property
    def _shadowed(self) -> set[int]:
        """Personal assets that were shared and merged: the team's copy wins."""
        rows = self.catalog.rows(
            "SELECT links.file, copy.id, copy.shelf FROM links CROSS JOIN labels ON label = target"
            " CROSS JOIN files copy ON copy.id = labels.file WHERE relation = 'shared' AND copy.path LIKE 'teams/%'"
        )
        rows += self.catalog.rows(  # a skill's other pages go with it
            "SELECT page.id, copy.id, copy.shelf FROM links CROSS JOIN files skill ON skill.id = links.file"
            " CROSS JOIN files page"
            " ON page.path BETWEEN 'skills/' || skill.name || '/' AND 'skills/' || skill.name || '0'"
            " CROSS JOIN files copy ON copy.path = 'teams/' || substr(target, 1, instr(target, '/')) || page.path"
            " WHERE relation = 'shared' AND skill.path LIKE 'skills/%/SKILL.md'"
        )
        return {own for own, copy, shelf in rows if self.readable.admits(shelf, copy)}

    @cached_property
    def _ambiguous(self) -> set[str]:
        rows = self.catalog.rows(
            "SELECT copy.asset_id, other.id, other.shelf FROM labels CROSS JOIN files copy ON copy.id = labels.file"
            " CROSS JOIN files other ON other.asset_id = copy.asset_id AND other.id != copy.id WHERE label = ?",
            selectors.EVERY_TEAM,
        )
        return {name for name, file, shelf in rows if self.readable.admits(shelf, file) and file not in self._shadowed}

    def _files(self, scope: Scope, among: set[int] | None = None) -> set[int]:
        selection = self.select(scope)
        if among is None and not selection.shelves:
            among = selection.files
        column, values = ("shelf", selection.reachable) if among is None else ("id", among)
        rows = self.catalog.rows(f"SELECT shelf, id, date FROM files WHERE {column} IN {EACH}", each(values))
        return {row[1] for row in rows if selection.admits(*row)}

    def _linking(self, relation: str, target: str) -> list[Asset]:
        rows = self.catalog.rows(
            "SELECT shelf, file FROM links JOIN files ON files.id = file WHERE relation = ? AND target = ?",
            relation,
            target,
        )
        found = self.load({file for shelf, file in rows if self.readable.admits(shelf, file)})
        return sorted(found.values(), key=lambda asset: (asset.date, asset.path))

    def _load_as_written(self, files: Collection[int], text: bool = True) -> dict[int, Asset]:
        if not files:
            return {}
        query = f"SELECT file, fields, {'text' if text else repr('')} FROM assets WHERE file IN {EACH}"
        return {
            file: Asset(text=body, **json.loads(fields)) for file, fields, body in self.catalog.rows(query, each(files))
        }
