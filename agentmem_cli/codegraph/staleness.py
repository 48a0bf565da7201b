"""Why a memory may no longer hold: its code has changed, it has not been tested, it failed, or it has expired."""

import os
import posixpath
import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from agentmem_cli.codegraph import anchors
from agentmem_cli.codegraph.answers import Reason, Stale
from agentmem_cli.codegraph.baselines import Baselines, changes_since
from agentmem_cli.codegraph.checkouts import Checkout
from agentmem_cli.codegraph.loader import GraphLoader, run_quickly
from agentmem_cli.codegraph.registrations import repository_of
from agentmem_cli.index.view import Scope, Use, View
from agentmem_cli.triggers.mentions import Mentions, mentions_in
from agentmem_cli.workspace import layout, mirrors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import find_date, today

if TYPE_CHECKING:  # recall writes nothing, and is spared the import
    from agentmem_cli.workspace.change import Change

UNTESTED_DAYS = 90
RECALL_SECONDS = 0.3  # what a search may spend on the baselines of memories that it has not seen before
_SUREST_FIRST = ("gone", "expired", "failing", "changed", "untested")
_LAST_TESTED = re.compile(r"last[ _]tested\b(.{0,60})", re.I)


def quick_reasons(view: View, paths: list[str]) -> dict[str, list[Reason]]:
    """Why each of these memories is stale, as far as can be told while an agent waits."""

    def work(loader: GraphLoader) -> dict[str, list[Reason]]:
        checker = StalenessChecker(loader)
        return {asset.path: checker.reasons(asset) for asset in filter(None, map(view.find, paths))}

    return run_quickly(view, work) or {}


def mark_verified(change: "Change", asset: Asset) -> None:
    lifted = {"expires": None} if asset.status == "expired" else {}
    change.edit(asset.path, {"verified": today(), **lifted})


def renew_baseline(view: View, asset: Asset) -> None:
    """For a memory that was just written or confirmed: changes to its code count from now."""
    run_quickly(view, lambda loader: StalenessChecker(loader).reasons(asset, renew=True))


class StalenessChecker:
    def __init__(self, loader: GraphLoader, days: int = UNTESTED_DAYS) -> None:
        self._loader = loader
        self._view = loader.view
        self._days = days
        self._baselines = Baselines(self._view.workspace, RECALL_SECONDS if loader.hurried else None)
        self._homes: dict[str, Checkout] = {}

    def stale(self, all_projects: bool = False) -> list[Stale]:
        """The surest first."""
        current = self._view.assets(Scope(anchors.KINDS, all_projects=all_projects))
        found = [Stale(asset, reasons) for asset in current if (reasons := self.reasons(asset))]
        found += [
            Stale(asset, [Reason("expired", f"expired on {asset.expires}")]) for asset in self._expired(all_projects)
        ]
        return sorted(found, key=lambda entry: _SUREST_FIRST.index(entry.reasons[0].kind))

    def _expired(self, all_projects: bool) -> list[Asset]:
        files = [file for file, status in self._view.lapsed.items() if status == "expired"]
        kinds = {asset.kind for asset in self._view.load(files, text=False).values()}
        assets = self._view.assets(Scope(kinds, all=True, all_projects=all_projects)) if kinds else []
        return [asset for asset in assets if asset.status == "expired"]

    def reasons(self, asset: Asset, renew: bool = False) -> list[Reason]:
        """With `renew`, the code as it is now becomes the memory's baseline."""
        found = list(self._from_code(asset, renew))
        if asset.kind != "atom":
            found += self._from_use(asset)
        return sorted(dict.fromkeys(found), key=lambda reason: _SUREST_FIRST.index(reason.kind))

    def _from_code(self, asset: Asset, renew: bool) -> Iterator[Reason]:
        mentions = mentions_in(asset.text)
        if not mentions:
            return
        since = max(asset.date, _day(asset, "updated"), self._last_tested(asset))
        places = [(checkout, mentions) for checkout in self._checkouts_for(asset)]
        if asset.kind != "atom" and mentions.scripts:
            places.append((self._home_of(asset), Mentions(mentions.scripts, [], [])))
        anchored = []
        for checkout, named in places:
            marks = self._baselines.of(asset, named, checkout, since, renew)
            anchored += [mark.path for mark in marks]
            yield from changes_since(checkout, marks)
        if asset.kind != "atom" and (not asset.project or asset.project in self._checkouts):
            for script in mentions.scripts:
                is_anchored = any(f"/{path}".endswith(f"/{script}") for path in anchored)
                if not is_anchored and self._is_missing(asset, script, [checkout for checkout, _ in places]):
                    yield Reason("gone", f"{script} is gone")

    def _is_missing(self, asset: Asset, script: str, places: list[Checkout]) -> bool:
        """For a script that git never had. It may be on another machine, so it counts only if it belongs here."""
        folder = posixpath.dirname(script)
        if not folder or script[0] in "/~$@" or ".." in script or _day(asset, "verified"):
            return False
        roots = [place.root for place in places] + [(self._view.workspace.root / asset.path).parent]
        if any(os.path.exists(root / script) for root in roots):
            return False
        belongs = folder in ("scripts", "bin") and (bool(asset.project) or asset.kind == "skill")
        elsewhere = (path for place in places for path in place.paths if path.endswith(f"/{script}"))
        return (belongs or any(os.path.isdir(root / folder) for root in roots)) and not any(elsewhere)

    def _from_use(self, asset: Asset) -> Iterator[Reason]:
        tested = self._last_tested(asset)
        if uses := self._uses.get(asset.id):
            last = uses[-1]
            if not last.worked and last.date > _day(asset, "verified") and last.date >= tested:
                yield Reason("failing", f"failed when it was last used, on {last.date}")
        day = tested or asset.date
        if asset.kind == "procedure" and day and (date.today() - date.fromisoformat(day)).days > self._days:
            yield Reason("untested", f"last tested on {day}" if tested else f"not tested since it was written on {day}")

    def _last_tested(self, asset: Asset) -> str:
        days = [_day(asset, "verified"), _day(asset, "last_tested")]
        days += [find_date(rest) for rest in _LAST_TESTED.findall(asset.text)]
        return max(days + [find_date(use.date) for use in self._uses.get(asset.id, ()) if use.worked])

    def _checkouts_for(self, asset: Asset) -> list[Checkout]:
        mirror = self._mirrors.get(asset.team)
        if project := asset.project or (mirror and mirror.project):
            return [self._checkouts[project]] if project in self._checkouts else []
        # A memory with no project is not about the current one, so it is checked only against registered graphs.
        return [checkout for repository, checkout in self._checkouts.items() if repository in self._added]

    def _home_of(self, asset: Asset) -> Checkout:
        """The repository that the memory itself is in, where a skill keeps its scripts."""
        if asset.team not in self._homes:
            root = self._view.workspace.root
            self._homes[asset.team] = Checkout(root / layout.TEAMS / asset.team if asset.team else root, "")
        return self._homes[asset.team]

    @cached_property
    def _checkouts(self) -> dict[str, Checkout]:
        return anchors.checkouts(self._loader)

    @cached_property
    def _mirrors(self) -> dict[str, mirrors.Mirror]:
        return mirrors.read_all(self._view.workspace.root)

    @cached_property
    def _added(self) -> set[str]:
        return {repository_of(asset) for asset in self._loader.registered()}

    @cached_property
    def _uses(self) -> dict[str, list[Use]]:
        return self._view.uses()


def _day(asset: Asset, field: str) -> str:
    return find_date(str(asset.fields.get(field) or ""))
