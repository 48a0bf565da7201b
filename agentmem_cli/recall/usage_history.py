"""Reading the usage record, what it says of each memory over time, and taking what is forgotten out of it."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

from agentmem_cli.loadout.candidates import TrackRecord
from agentmem_cli.recall import usage_log
from agentmem_cli.workspace.files import read_state, write_atomic, write_state

# A note is idle once it has gone into this many conversations, over this many days, and has borne on nothing.
# Days alone would make every note idle in a project that was only left alone for a while.
IDLE_STARTS = 20
IDLE_DAYS = 90
MOST_CONFIRMATIONS = 10


@dataclass(frozen=True, slots=True)
class Entry:
    """A line of the record: see `usage_log.record`."""

    time: float
    moment: str
    conversation: str
    user: str
    agent: str
    project: str
    tokens: int
    memories: dict[str, str]

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.time)

    @property
    def parent(self) -> str:
        """The conversation itself, also where the entry is a subagent's."""
        return self.conversation.partition("/")[0]


@dataclass
class _Tally:
    """What one memory has done since it last bore on anything. It outlives the entries that it was counted from."""

    starts: int = 0
    first_start: str = ""
    last_start: str = ""
    repeated_in: list[str] = field(default_factory=list)  # conversations, over its whole life


def entries(root: Path) -> list[Entry]:
    """Oldest first."""
    return list(_newest_first(root))[::-1]


def track_records(root: Path) -> dict[str, TrackRecord]:
    """By id. Only the entries that are new since the last call are read."""
    return {name: _track_record(tally) for name, tally in _updated_tallies(root).items()}


def erase(root: Path, ids: Collection[str], conversations: Collection[str]) -> None:
    """Take these memories and these conversations out of the record."""
    for file in _files(root):
        if file.exists():
            kept = [_without(entry, ids) for entry in _read(file) if entry.parent not in conversations]
            lines = [json.dumps(asdict(entry), separators=(",", ":")) + "\n" for entry in kept if entry.memories]
            write_atomic(file, "".join(reversed(lines)), durable=False)
    if _tally_file(root).exists():
        until, tallies = _load_tallies(root)
        for tally in tallies.values():
            tally.repeated_in = [name for name in tally.repeated_in if name not in conversations]
        _save_tallies(root, until, {name: tally for name, tally in tallies.items() if name not in ids})


def clear(root: Path) -> None:
    for file in (*_files(root), _tally_file(root)):
        file.unlink(missing_ok=True)


def _without(entry: Entry, ids: Collection[str]) -> Entry:
    for name in ids:
        entry.memories.pop(name, None)
    return entry


def _track_record(tally: _Tally) -> TrackRecord:
    idle_if_said_before = ""
    if tally.starts >= IDLE_STARTS:
        cutoff = date.fromordinal(date.fromisoformat(tally.last_start).toordinal() - IDLE_DAYS).isoformat()
        if tally.first_start <= cutoff:
            idle_if_said_before = cutoff
    return TrackRecord(len(tally.repeated_in), idle_if_said_before)


def _updated_tallies(root: Path) -> dict[str, _Tally]:
    until, tallies = _load_tallies(root)
    new = []
    for entry in _newest_first(root):
        if entry.time <= until:
            break
        new.append(entry)
    for entry in reversed(new):
        for name in entry.memories:
            _count(tallies.setdefault(name, _Tally()), entry)
    if new:
        with suppress(OSError):  # they are counted again next time
            _save_tallies(root, new[0].time, tallies)
    return tallies


def _count(tally: _Tally, entry: Entry) -> None:
    if entry.moment == usage_log.START:
        tally.starts += 1
        tally.last_start = entry.day.isoformat()
        tally.first_start = tally.first_start or tally.last_start
        return
    tally.starts, tally.first_start, tally.last_start = 0, "", ""
    if entry.moment == usage_log.REPEAT and entry.parent not in tally.repeated_in:
        tally.repeated_in = [*tally.repeated_in, entry.parent][-MOST_CONFIRMATIONS:]


def _load_tallies(root: Path) -> tuple[float, dict[str, _Tally]]:
    """The time of the last entry that is counted, and the tallies. A damaged file is counted afresh."""
    state = read_state(_tally_file(root))
    try:
        return float(state["until"]), {name: _Tally(**fields) for name, fields in state["memories"].items()}
    except (KeyError, TypeError, ValueError, AttributeError):
        return 0, {}


def _save_tallies(root: Path, until: float, tallies: dict[str, _Tally]) -> None:
    write_state(_tally_file(root), {"until": until, "memories": {name: vars(tally) for name, tally in tallies.items()}})


def _newest_first(root: Path) -> Iterator[Entry]:
    for file in _files(root):
        yield from _read(file)


def _read(file: Path) -> Iterator[Entry]:
    """Newest first. A line that a full disk or a kill has cut short is skipped."""
    try:
        lines = file.read_bytes().splitlines()
    except FileNotFoundError:
        return
    for line in reversed(lines):
        with suppress(ValueError, TypeError):
            yield Entry(**json.loads(line))


def _files(root: Path) -> tuple[Path, Path]:
    path = usage_log.path_for(root)
    return Path(path), Path(usage_log.older_path(path))


def _tally_file(root: Path) -> Path:
    return Path(usage_log.path_for(root)).with_suffix(".tally.json")
