"""What each memory's code looked like when the memory was written, and what has become of it since.

A baseline is worked out once, from the files and from git, and then kept in the user's state: git cannot say later what
was uncommitted at the time.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from agentmem_cli.codegraph.answers import Reason
from agentmem_cli.codegraph.checkouts import Checkout, fingerprint
from agentmem_cli.triggers.mentions import Mentions
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest


class Mark(NamedTuple):
    """An anchor, with the fingerprints that its file and its symbol had. A baseline is a list of these."""

    path: str
    symbol: str
    of_file: str
    of_symbol: str


class Baselines:
    def __init__(self, workspace: Workspace, seconds: float | None = None) -> None:
        """After `seconds`, no more are worked out: the rest wait for another call."""
        self._workspace = workspace
        self._deadline = float("inf") if seconds is None else time.monotonic() + seconds

    def of(self, asset: Asset, mentions: Mentions, checkout: Checkout, since: str, renew: bool = False) -> list[Mark]:
        """`since` is the last day on which the memory was known to hold."""
        file = self._workspace.state / "anchors" / f"{digest(asset.path, checkout.repository)}.json"
        kept, words = read_state(file), digest(asset.text)
        if not renew and (kept.get("text"), kept.get("since")) == (words, since):
            return [Mark(*fields) for fields in kept.get("marks", [])]
        if time.monotonic() > self._deadline:
            return []
        saved = (self._workspace.root / asset.path).stat().st_mtime
        was_reworded = kept.get("text", words) != words
        if not renew:
            checkout = checkout.at(saved if was_reworded else _moment(since, saved))
        marks = list(marks_of(checkout, mentions))
        with suppress(OSError):
            write_state(file, {"text": words, "since": since, "marks": marks})
        return marks


def changes_since(checkout: Checkout, marks: list[Mark]) -> Iterator[Reason]:
    """A memory that names a file and a symbol in it is about the symbol: the rest of the file may change."""
    about_a_symbol = {mark.path for mark in marks if mark.symbol}
    for path, symbol, of_file, of_symbol in marks:
        text = checkout.text(path)
        if text is not None and fingerprint(text) == of_file:
            continue
        if symbol:
            yield from _symbol_changes(checkout, path, symbol, of_symbol)
        elif text is None:
            yield Reason("gone", f"{path} is gone")
        elif path not in about_a_symbol:
            yield Reason("changed", f"{path} has changed")


def _symbol_changes(checkout: Checkout, path: str, symbol: str, before: str) -> Iterator[Reason]:
    defined = checkout.definitions(path)
    if defined is None:  # the file does not parse, perhaps because it is being edited
        return
    if symbol in defined:
        if defined[symbol] != before:
            yield Reason("changed", f"{symbol} in {path} has changed")
        return
    homes = [other for other in checkout.candidate_files(symbol) if symbol in (checkout.definitions(other) or ())]
    if not homes:
        yield Reason("gone", f"{symbol} is gone from {path}")
    elif all((checkout.definitions(home) or {})[symbol] != before for home in homes):
        yield Reason("changed", f"{symbol} has left {path}, and the one in {homes[0]} differs")


def marks_of(then: Checkout, mentions: Mentions) -> Iterator[Mark]:
    for path, symbol in then.anchors(mentions):
        text = "" if path.endswith("/") else then.text(path)
        if text is not None:
            of_symbol = (then.definitions(path) or {})[symbol] if symbol else ""
            yield Mark(path, symbol, fingerprint(text), of_symbol)


def _moment(day: str, saved: float) -> float:
    """When the memory last held: the time at which its file was saved if that is on `day`, else the end of `day`."""
    if not day:
        return saved
    start = max(datetime.fromisoformat(day), datetime(1971, 1, 1))
    end = (start + timedelta(1)).timestamp()
    return saved if start.timestamp() <= saved < end else min(end, time.time())
