"""What each memory's code looked like when the memory was written, and what has become of it since.

A baseline is worked out once, from the files and from git, and then kept in the user's state: git cannot say later what
was uncommitted at the time.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from agentmem_cli.codegraph.answers import Reason
from agentmem_cli.codegraph.checkouts import Checkout, fingerprint
from agentmem_cli.codegraph.mentions import Mentions
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

Mark = tuple[str, str, str, str]  # a path, a symbol or "", and the fingerprints of the file and of the symbol


class Baselines:
    def __init__(self, workspace: Workspace, patience: float | None = None) -> None:
        """After `patience` seconds no more are worked out: the rest wait for another call."""
        self._workspace = workspace
        self._deadline = float("inf") if patience is None else time.monotonic() + patience

    def of(self, asset: Asset, mentions: Mentions, checkout: Checkout, since: str, renew: bool = False) -> list[Mark]:
        """`since` is the last day on which the memory was known to hold."""
        file = self._workspace.state / "anchors" / f"{digest(asset.path, checkout.repository)}.json"
        kept, words = read_state(file), digest(asset.text)
        if not renew and (kept.get("text"), kept.get("since")) == (words, since):
            return _marks_in(kept)
        if time.monotonic() > self._deadline:
            return []
        saved = (self._workspace.root / asset.path).stat().st_mtime
        was_reworded = kept.get("text", words) != words
        then = checkout if renew else checkout.at(saved if was_reworded else _moment(since, saved))
        marks = list(_marks(then, mentions))
        with suppress(OSError):
            write_state(file, {"text": words, "since": since, "marks": marks})
        return marks


def drift(checkout: Checkout, marks: list[Mark]) -> Iterator[Reason]:
    """A memory that names a file and a symbol in it is about the symbol: the rest of the file may change."""
    about_a_symbol = {path for path, symbol, _, _ in marks if symbol}
    for path, symbol, of_file, of_symbol in marks:
        text = checkout.text(path)
        if text is not None and fingerprint(text) == of_file:
            continue
        if symbol:
            yield from _symbol_drift(checkout, path, symbol, of_symbol)
        elif text is None:
            yield Reason("gone", f"{path} is gone")
        elif path not in about_a_symbol:
            yield Reason("changed", f"{path} has changed")


def _symbol_drift(checkout: Checkout, path: str, symbol: str, before: str) -> Iterator[Reason]:
    defined = checkout.definitions(path)
    if defined is None:  # in the middle of an edit, perhaps
        return
    if symbol in defined:
        if defined[symbol] != before:
            yield Reason("changed", f"{symbol} in {path} has changed")
        return
    homes = [other for other in checkout.holders(symbol) if symbol in (checkout.definitions(other) or ())]
    if not homes:
        yield Reason("gone", f"{symbol} is gone from {path}")
    elif all((checkout.definitions(home) or {})[symbol] != before for home in homes):
        yield Reason("changed", f"{symbol} has left {path}, and the one in {homes[0]} differs")


def _marks(then: Checkout, mentions: Mentions) -> Iterator[Mark]:
    for path, symbol in then.anchors(mentions):
        text = "" if path.endswith("/") else then.text(path)
        if text is not None:
            yield path, symbol, fingerprint(text), (then.definitions(path) or {})[symbol] if symbol else ""


def _marks_in(kept: dict[str, Any]) -> list[Mark]:
    return [(path, symbol, of_file, of_symbol) for path, symbol, of_file, of_symbol in kept.get("marks", [])]


def _moment(day: str, saved: float) -> float:
    """The end of the day. The file's own time is no date, but within that day it gives the hour."""
    if not day:
        return saved
    start = max(datetime.fromisoformat(day), datetime(1971, 1, 1))
    end = (start + timedelta(1)).timestamp()
    return saved if start.timestamp() <= saved < end else min(end, time.time())
