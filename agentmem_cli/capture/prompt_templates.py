"""Long text that opens or fills many conversations word for word: a wrapper's prompt, or a saved one.

The first copy cannot be told from a person's words when it is stored, so templates are not marked in session files.
They are found over all sessions when those are read, which gives the same result for any order of imports.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from agentmem_cli.capture import sessions
from agentmem_cli.capture.authorship import SHORTEST_TEMPLATE, fingerprint
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

# Two copies are often one request, tried again in a new conversation. Only a very long text is a template by then.
COPIES = 3
LONG_TEXT, COPIES_OF_LONG_TEXT = 800, 2


def find(workspace: Workspace) -> set[str]:
    """The fingerprints of the lines that belong to a template, to be passed to `authorship.attribute`."""
    sessions_by_line = defaultdict(set)
    lengths_by_line = defaultdict(list)
    seen = set()
    for path, messages in sorted(_long_messages(workspace).items()):
        for key, length, lines in messages:
            # A conversation that was resumed or forked holds the very same messages under another id.
            if key in seen:
                continue
            seen.add(key)
            for line in lines:
                sessions_by_line[line].add(path)
                lengths_by_line[line].append(length)
    templates = set()
    for line, paths in sessions_by_line.items():
        needed = COPIES_OF_LONG_TEXT if min(lengths_by_line[line]) >= LONG_TEXT else COPIES
        if len(paths) >= needed:
            templates.add(line)
    return templates


def _long_messages(workspace: Workspace) -> dict[str, list[tuple[str, int, list[str]]]]:
    """By session file. They are cached, so that only the files that have changed are read."""
    cache_file = workspace.cache / "long-messages.json"
    cached = read_state(cache_file)
    current: dict[str, Any] = {}
    for file in (workspace.root / sessions.FOLDER).glob("*/*/*.md"):
        if file.is_symlink() or not file.is_file():
            continue
        path, status = file.relative_to(workspace.root).as_posix(), file.stat()
        stamp = f"{status.st_size}:{status.st_mtime_ns}"
        is_unchanged = cached.get(path, {}).get("stamp") == stamp
        current[path] = cached[path] if is_unchanged else {"stamp": stamp, "messages": _read(file)}
    if current != cached:
        write_state(cache_file, current)
    return {path: entry["messages"] for path, entry in current.items()}


def _read(file: Path) -> list[tuple[str, int, list[str]]]:
    """Each long message's key, its length, and the fingerprints of its lines."""
    found = []
    for turn in sessions.whole_messages(sessions.parse(file.read_text(encoding="utf-8", errors="replace"))):
        message = turn.message
        if message.role == "user" and len(message.text) >= SHORTEST_TEMPLATE:
            is_identified = message.id and message.timestamp
            key = (
                digest(message.id, message.timestamp, message.text) if is_identified else digest(str(file), turn.anchor)
            )
            lines = {fingerprint(line) for line in message.text.splitlines() if line.strip()}
            found.append((key, len(message.text), sorted(lines)))
    return found
