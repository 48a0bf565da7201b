"""Which snapshot a conversation carries on from. A snapshot belongs to its branch and its work tree."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import one_line
from agentmem_cli.workspace.worktrees import Worktree

MOST_OTHERS = 3
FOCUS_WIDTH = 100

_FOCUS = re.compile(r"^## Current Focus\s++([^#\n].*+)", re.M)


class RecentWork(NamedTuple):
    snapshot: Asset | None
    others: list[str]  # a line for each other conversation of yesterday and today


def recent_work(view: View, conversation: str, here: Worktree) -> RecentWork:
    """The conversation's own snapshot, else the latest that was made here."""
    snapshots = [asset for asset in view.assets(Scope(kinds=["snapshot"])) if not asset.team]
    snapshots.sort(key=_recency, reverse=True)
    own = [asset for asset in snapshots if conversation and _text(asset, "session") == conversation]
    # A person or the kit may have written the shared file by hand, with no time on it.
    by_hand = [asset for asset in snapshots if asset.path == layout.SNAPSHOT and not asset.fields]
    made_here = (asset for asset in snapshots if _was_made_in(here, asset))
    chosen = next(iter(own or by_hand or made_here), None)

    yesterday = str(date.today() - timedelta(1))
    others = [
        _line(asset)
        for asset in snapshots
        if asset.date >= yesterday and asset.path != layout.SNAPSHOT and not _is_same_work(asset, chosen)
    ]
    return RecentWork(chosen, list(filter(None, others))[:MOST_OTHERS])


def _was_made_in(here: Worktree, snapshot: Asset) -> bool:
    if not here.path:
        return True
    path, branch = _text(snapshot, "worktree"), _text(snapshot, "branch")
    if path:
        return Worktree(path, branch) == here
    if branch:  # its transcript came from another machine
        return branch == here.branch
    # Earlier releases noted neither, and most work is done in the main checkout.
    return not snapshot.project or not here.is_linked


def _is_same_work(snapshot: Asset, chosen: Asset | None) -> bool:
    """The shared file is a copy of the latest snapshot."""
    return chosen is not None and snapshot.text == chosen.text


def _line(snapshot: Asset) -> str:
    focus = _FOCUS.search(snapshot.text)
    if not focus:
        return ""
    branch = one_line(_text(snapshot, "branch"))
    where = f"On branch {branch}: " if branch else ""
    return f"- {where}{one_line(focus[1], FOCUS_WIDTH)} [{snapshot.id}, {snapshot.date}]"


def _recency(snapshot: Asset) -> tuple[str, bool]:
    return _text(snapshot, "updated") or snapshot.date, snapshot.path != layout.SNAPSHOT


def _text(snapshot: Asset, field: str) -> str:
    value = snapshot.fields.get(field)
    return "" if value is None else str(value)
