"""A client's SQLite database of conversations. The client may be writing to it, so it is only ever opened to read."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from agentmem_cli.clients.records import Record
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.text import digest

BUSY_SECONDS = 2


def rows(database: Path, query: str, *values: object) -> list[Record]:
    """None if there is no such database yet."""
    if not database.is_file():
        return []
    try:
        with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            return [dict(row) for row in connection.execute(query, values)]
    except sqlite3.Error as error:
        raise AgentmemError(f"{database} cannot be read: {error}") from None


def export(conversation: str, records: Iterable[Record], scratch: Path) -> Path:
    """Write a conversation as a transcript. Its id names the file, if that makes a plain name."""
    is_plain = conversation.replace("-", "").replace("_", "").isalnum() and len(conversation) < 100
    file = scratch / f"{conversation if is_plain else digest(conversation)}.jsonl"
    with file.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)
    return file
