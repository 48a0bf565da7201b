"""Each OpenClaw agent's database, and the files in its `sessions/`: archives, and the transcripts of older releases.

That database holds credentials too. Only the tables of sessions and of their events are read.
"""

import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from agentmem_cli.clients import databases
from agentmem_cli.clients.openclaw import folders
from agentmem_cli.clients.records import Record, Records, first_value, mapping, string, unpacking
from agentmem_cli.errors import AgentmemError

# A conversation that was reset is kept under a longer name. One that the person deleted is too, and stays deleted.
_TRANSCRIPT = re.compile(r"[^.]+\.jsonl(?:\.reset\..+|\.zst)?")


def conversation(session: str) -> list[Record]:
    for database in _databases():
        if events := _events(database, session):
            return events
    return next((list(Records(file)) for file in _files() if file.name == f"{session}.jsonl"), [])


def history(is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
    for database in _databases():
        for row in databases.rows(database, "SELECT DISTINCT session_id FROM transcript_events"):
            events = _events(database, row["session_id"])
            has_messages = any(event.get("type") == "message" for event in events)
            if has_messages and is_ours(string(events[0].get("cwd"))):
                yield databases.export(row["session_id"], events, scratch)
    yield from (file for file in _files() if is_ours(first_value(file, "cwd")))


def key_of_current(session: str) -> str:
    """The key that opens this conversation; "" once a later one has taken its place."""
    query = "SELECT session_key FROM session_nodes WHERE current_session_id = ?"
    found = (row["session_key"] for database in _databases() for row in databases.rows(database, query, session))
    return string(next(found, ""))


def _databases() -> list[Path]:
    """Before it held conversations, it held only other things."""
    query = "SELECT name FROM sqlite_master WHERE name = 'transcript_events'"
    found = sorted(folders.state().glob("agents/*/agent/openclaw-agent.sqlite"))
    return [database for database in found if databases.rows(database, query)]


def _files() -> list[Path]:
    found = folders.state().glob("agents/*/sessions/**/*.jsonl*")
    return sorted(file for file in found if _TRANSCRIPT.fullmatch(file.name))


def _events(database: Path, session: str) -> list[Record]:
    """The first is the header. It is given the session's key, which says what kind of conversation this is."""
    rows = databases.rows(database, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session)
    try:
        events = [_event(row) for row in rows]
    except (ValueError, OSError):
        raise AgentmemError(f"{database} has a damaged event in the conversation {session}") from None
    if events:
        for row in databases.rows(database, "SELECT session_key FROM session_windows WHERE session_id = ?", session):
            events[0]["sessionKey"] = row["session_key"]
    return events


def _event(row: Record) -> Record:
    if row["event_json"] is not None:
        return mapping(json.loads(row["event_json"]))
    with unpacking(io.BytesIO(row["event_zstd"])) as unpacked:  # a long one
        return mapping(json.load(unpacked))
