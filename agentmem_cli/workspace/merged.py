"""What a team has merged, as the last sync recorded it. A hand edit in the team's clone is never taken for it."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.files import read_state

RECORDS = ".git/agentmem"  # inside a clone, where its remote cannot write
MANIFEST = f"{RECORDS}/merged.json"  # each merged file's path, and its blob's id


def holds(root: Path, path: str) -> bool:
    """False for a file in a team's clone that its default branch lacks. A folder never synced is taken as it is."""
    manifest = _manifest(root, path)
    return manifest is None or layout.team_of(path)[1] in manifest


def read(root: Path, path: str) -> bytes:
    """A file's bytes; for a team's file, those that were merged."""
    data = (root / path).read_bytes()
    manifest = _manifest(root, path)
    if manifest is None:
        return data
    team, inner = layout.team_of(path)
    blob = str(manifest.get(inner, ""))
    if _is_blob(data, blob):
        return data
    from agentmem_cli.workspace.git import Git, GitError  # a search needs git only after a hand edit

    try:
        return Git(root / layout.TEAMS / team).output("cat-file", "blob", blob)
    except GitError as error:
        raise OSError(0, "it is not what the team merged; run `agentmem sync`") from error


def _is_blob(data: bytes, blob: str) -> bool:
    """Whether git would give this content that id."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest() == blob


def _manifest(root: Path, path: str) -> dict[str, Any] | None:
    team = layout.team_of(path)[0]
    if not team:
        return None
    file = root / layout.TEAMS / team / MANIFEST
    try:
        status = file.stat()
    except OSError:
        return None
    return _loaded(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def _loaded(file: Path, _stamp: tuple[int, ...]) -> dict[str, Any]:
    """The stamp is only part of the cache's key, so that a changed file is read again."""
    return read_state(file)
