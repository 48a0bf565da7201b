"""What each clone's project was called when a workspace last saw it, so that a change of its remote is noticed.

The record is in the user's state. Nothing is written into the clone.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.workspace import projects, user
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest

# Git makes both with a repository, and never touches the first again. A custom template may leave that one out.
_BIRTHMARKS = ("description", "objects/info")


class Sighting(NamedTuple):
    name: str  # by its remote, or its folder
    project: str  # what its memory was filed under, which differs if that name was a former one


def last_seen(checkout: Path) -> dict[str, Sighting]:
    """By the root of each workspace that has seen this clone."""
    record = _record_of(checkout)
    return _read(record) if record else {}


def note(checkout: Path, root: Path, sighting: Sighting) -> None:
    if record := _record_of(checkout):
        write_state(record, _read(record) | {str(root): sighting})
        _mark_of(sighting.name).touch()


def was_seen(name: str) -> bool:
    """Whether any clone has ever been seen under this name."""
    return _mark_of(name).exists()


def folder_name(checkout: Path) -> str:
    """What its project is called while it has no remote."""
    repository = projects.git_folder(checkout)
    return (repository.parent if repository.name == ".git" else repository).as_posix()


def _mark_of(name: str) -> Path:
    return _folder() / f"{digest(name)}.seen"


def _read(record: Path) -> dict[str, Sighting]:
    return {root: Sighting(*fields) for root, fields in read_state(record).items()}


def _record_of(checkout: Path) -> Path | None:
    """It is the same after the clone is moved. A copy has another, as has a new repository in the same place."""
    repository = projects.git_folder(checkout)
    for name in _BIRTHMARKS:
        with suppress(OSError):
            status = (repository / name).stat()
            return _folder() / f"{status.st_ino}-{status.st_mtime_ns}.json"
    return None


def _folder() -> Path:
    return user.state_folder() / "clones"
