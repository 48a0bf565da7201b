"""Codex's folder of rollouts. It compresses the older ones, and keeps the threads' titles in a file beside them."""

from pathlib import Path

from agentmem_cli.clients.records import Records, string

_FOLDERS = ("sessions", "archived_sessions")
_SUFFIXES = (".jsonl", ".jsonl.zst")


def under(home: Path, thread: str = "") -> list[Path]:
    """All the rollouts, or those of one thread."""
    found = [file for folder in _FOLDERS for file in (home / folder).rglob("*.jsonl*")]
    return sorted(file for file in found if file.name.endswith(_SUFFIXES) and thread in file.name)


def before(rollout: Path, thread: str) -> list[Path]:
    """A thread's earlier rollouts. In each name its id is followed by nothing, or by an id that grows with time."""
    home = _home_of(rollout)
    if not home or not thread:
        return []

    def place(file: Path) -> str:
        return file.name.partition(thread)[2].partition(".")[0]

    return [file for file in under(home, thread) if place(file) < place(rollout)]


def title(rollout: Path, thread: str) -> str:
    home = _home_of(rollout)
    if not home or not (index := home / "session_index.jsonl").is_file():
        return ""
    titles = [string(entry.get("thread_name")) for entry in Records(index) if entry.get("id") == thread]
    return titles[-1] if titles else ""


def _home_of(rollout: Path) -> Path | None:
    return next((folder.parent for folder in rollout.parents if folder.name in _FOLDERS), None)
