"""Why a memory may no longer hold: its code has moved on, it has not been tested, it failed, or it has expired."""

import os
import posixpath
import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property

from agentmem_cli.codegraph import anchors
from agentmem_cli.codegraph.answers import Reason, Stale
from agentmem_cli.codegraph.baselines import Baselines, drift
from agentmem_cli.codegraph.checkouts import Checkout
from agentmem_cli.codegraph.loader import GraphLoader
from agentmem_cli.codegraph.mentions import Mentions, mentions_in
from agentmem_cli.codegraph.registrations import repository_of
from agentmem_cli.index.view import Scope, Use
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import find_date

UNTESTED_DAYS = 90
PATIENCE = 0.3  # seconds that recall spends on memories that it has not seen before
_ORDER = ("gone", "expired", "failing", "changed", "untested")
_LAST_TESTED = re.compile(r"last[ _]tested\b(.{0,60})", re.I)


class Inspector:
    def __init__(self, graphs: GraphLoader, days: int = UNTESTED_DAYS) -> None:
        self._graphs, self._view, self._days = graphs, graphs.view, days
        self._baselines = Baselines(self._view.workspace, PATIENCE if graphs.hurried else None)
        self._homes: dict[str, Checkout] = {}

    def stale(self, all_projects: bool = False) -> list[Stale]:
        """The surest first."""
        view = self._view
        expired = [file for file, status in view.lapsed.items() if status == "expired"]
        kinds = {asset.kind for asset in view.load(expired, text=False).values()}
        lapsed = view.assets(Scope(kinds, all=True, all_projects=all_projects)) if kinds else []
        current = view.assets(Scope(anchors.KINDS, all_projects=all_projects))
        found = [Stale(asset, reasons) for asset in current if (reasons := self.reasons(asset))]
        found += [Stale(a, [Reason("expired", f"expired on {a.expires}")]) for a in lapsed if a.status == "expired"]
        return sorted(found, key=lambda entry: _ORDER.index(entry.reasons[0].kind))

    def reasons(self, asset: Asset, renew: bool = False) -> list[Reason]:
        """With `renew`, the code as it is now becomes the memory's baseline."""
        found = [*self._from_code(asset, renew), *(self._from_use(asset) if asset.kind != "atom" else ())]
        return sorted(dict.fromkeys(found), key=lambda reason: _ORDER.index(reason.kind))

    def _from_code(self, asset: Asset, renew: bool) -> Iterator[Reason]:
        if not (mentions := mentions_in(asset.text)):
            return
        since = max(asset.date, _day(asset, "updated"), self._last_tested(asset))
        places = [(checkout, mentions) for checkout in self._checkouts_for(asset)]
        if asset.kind != "atom" and mentions.scripts:
            places.append((self._home_of(asset), Mentions(mentions.scripts, [], [])))
        anchored = []
        for checkout, named in places:
            marks = self._baselines.of(asset, named, checkout, since, renew)
            anchored += [path for path, *_ in marks]
            yield from drift(checkout, marks)
        if asset.kind != "atom" and (not asset.project or asset.project in self._checkouts):
            for script in mentions.scripts:
                is_anchored = any(f"/{path}".endswith(f"/{script}") for path in anchored)
                if not is_anchored and self._is_missing(asset, script, [checkout for checkout, _ in places]):
                    yield Reason("gone", f"{script} is gone")

    def _is_missing(self, asset: Asset, script: str, places: list[Checkout]) -> bool:
        """For a script that left no trace in git. It must have a place here: a procedure may run on another machine."""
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
        for last in self._uses.get(asset.id, [])[-1:]:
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
        if asset.project:
            return [self._checkouts[asset.project]] if asset.project in self._checkouts else []
        # What holds everywhere is not about the README of whichever project one happens to be in.
        return [checkout for repository, checkout in self._checkouts.items() if repository in self._added]

    def _home_of(self, asset: Asset) -> Checkout:
        """The repository that the memory itself is in, where a skill keeps its scripts."""
        if asset.team not in self._homes:
            root = self._view.workspace.root
            self._homes[asset.team] = Checkout(root / layout.TEAMS / asset.team if asset.team else root, "")
        return self._homes[asset.team]

    @cached_property
    def _checkouts(self) -> dict[str, Checkout]:
        return anchors.checkouts(self._graphs)

    @cached_property
    def _added(self) -> set[str]:
        return {repository_of(asset) for asset in self._graphs.registered()}

    @cached_property
    def _uses(self) -> dict[str, list[Use]]:
        return self._view.uses()


def _day(asset: Asset, field: str) -> str:
    return find_date(str(asset.fields.get(field) or ""))
