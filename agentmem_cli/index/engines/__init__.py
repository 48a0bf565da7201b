"""Keyword engines: BM25 over terms that are already analysed. Whoosh always works; Tantivy takes over if installed."""

import os
from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

from agentmem_cli.errors import AgentmemError, UsageError, needs_extra

NAMES = ("tantivy", "whoosh")
K1, B = 1.2, 0.75  # Tantivy's, which cannot be changed


class DamagedIndexError(AgentmemError):
    pass


class Entry(NamedTuple):
    passage: int
    file: int
    group: int
    date: str
    terms: str  # their tokens, with spaces between them


class Filter(NamedTuple):
    """A passage passes if its group or its file is listed, its file is not hidden, and its date is within bounds."""

    groups: Collection[int]
    files: Collection[int] = ()
    hidden: Collection[int] = ()
    since: str = ""
    until: str = ""

    @property
    def days(self) -> tuple[int, int] | None:
        """The bounds as numbers. A passage with no date is outside any."""
        if not self.since and not self.until:
            return None
        return day_number(self.since) or 1, day_number(self.until) or 99_999_999


class Engine(Protocol):
    def update(self, removed_files: Collection[int], added: Iterable[Entry]) -> None: ...

    def search(self, weights: Mapping[str, float], within: Filter, limit: int) -> list[tuple[int, float]]:
        """The best passages that hold any of the terms, with their scores."""


def chosen() -> str:
    name = os.environ.get("AGENTMEM_ENGINE", "").lower() or ("tantivy" if find_spec("tantivy") else "whoosh")
    if name not in NAMES:
        raise UsageError(f"AGENTMEM_ENGINE must be {' or '.join(NAMES)}")
    return name


def open_engine(name: str, folder: Path, create: bool = False) -> Engine:
    with needs_extra("fast"):
        module = import_module(f"{__name__}.{name}")
    if create:
        folder.mkdir(parents=True)
    engine: Engine = module.KeywordEngine(folder, create)
    return engine


def day_number(date: str) -> int:
    return int(date.replace("-", "") or 0)
