"""Hermes's state.db, and the files in `sessions/` that came before it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from agentmem_cli.clients import databases
from agentmem_cli.clients.protocol import NO_FOLDER
from agentmem_cli.clients.records import Record, string

# Older releases lack some of these columns, so all are selected and these are kept.
_OF_SESSION = ("id", "source", "started_at", "cwd", "git_branch", "title", "chat_type")
_OF_MESSAGE = ("role", "content", "tool_call_id", "tool_calls", "tool_name", "timestamp", "active", "compacted")


def session(database: Path, name: object) -> Record:
    return next(iter(databases.rows(database, "SELECT * FROM sessions WHERE id = ?", name)), {})


def conversation(database: Path, name: str) -> list[Record]:
    """A header as in `hermes sessions export`, and then each message. Nothing, if it has none."""
    found, messages = session(database, name), _messages(database, name)
    if not messages:
        return []
    header: Record = {key: found.get(key) for key in _OF_SESSION} | {"messages": []}
    parent = session(database, found.get("parent_session_id"))
    if parent.get("end_reason") == "compression":  # it begins with copies of some of its parent's messages
        header["inherited"] = _messages(database, parent["id"])
    return [header, *messages]


def history(database: Path, memory: list[Path], is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
    known = set()
    for row in databases.rows(database, "SELECT * FROM sessions ORDER BY started_at"):
        known.add(name := string(row["id"]))
        records = conversation(database, name) if is_ours(string(row.get("cwd")) or NO_FOLDER) else []
        if records:
            yield databases.export(name, records, scratch)
    if not is_ours(NO_FOLDER):
        return
    older = database.with_name("sessions")
    for file in sorted(older.glob("*.jsonl")):
        if file.stem not in known:
            known.add(file.stem)
            yield file
    for file in sorted(older.glob("session_*.json")):
        if file.stem.removeprefix("session_") not in known:
            yield file
    yield from (file for file in memory if file.is_file())


def _messages(database: Path, name: str) -> list[Record]:
    rows = databases.rows(database, "SELECT * FROM messages WHERE session_id = ? ORDER BY id", name)
    return [{key: row[key] for key in _OF_MESSAGE if key in row} for row in rows]
