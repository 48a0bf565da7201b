"""What a team has merged, as the last sync recorded it. A hand edit in the team's clone is never taken for it."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.files import read_state

RECORDS = ".git/agentmem"  # inside a clone, where its remote cannot write
MANIFEST = f"{RECORDS}/merged.json"  # each merged file's path, and its blob's id


def mirror_manifest(team: str) -> str:
    """A mirror (see mirrors.py) has no `.git`, so its manifest is beside it. The path is from the workspace's root."""
    return f"{layout.TEAMS}/.{team}.merged.json"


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
    if is_blob(data, blob):
        return data
    # A search needs these only after a hand edit.
    from agentmem_cli.workspace import mirrors
    from agentmem_cli.workspace.git import Git, GitError

    mirror = mirrors.read_all(root).get(team)
    repository = Path(mirror.repository) if mirror else root / layout.TEAMS / team
    try:
        return Git(repository).output("cat-file", "blob", blob)
    except GitError as error:
        raise OSError(0, "it is not what the team merged; run `agentmem sync`") from error


def is_blob(data: bytes, blob: str) -> bool:
    """Whether git would give this content that id."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest() == blob


def _manifest(root: Path, path: str) -> dict[str, Any] | None:
    team = layout.team_of(path)[0]
    if not team:
        return None
    for file in (root / layout.TEAMS / team / MANIFEST, root / mirror_manifest(team)):
        try:
            status = file.stat()
        except OSError:
            continue
        return _loaded(file, (status.st_ino, status.st_mtime_ns, status.st_size))
    return None


@lru_cache(maxsize=16)
def _loaded(file: Path, _stamp: tuple[int, ...]) -> dict[str, Any]:
    """The stamp is only part of the cache's key, so that a changed file is read again."""
    return read_state(file)
