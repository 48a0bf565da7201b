"""The default branch of a code repository, as of its last fetch."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem_cli.workspace import projects

_USUAL_NAMES = ("main", "master")


def candidate_refs(git_folder: Path) -> list[str]:
    """The first of these that exists is the default branch. A local branch counts only where there is no remote."""
    if remote := projects.main_remote(git_folder):
        return [f"refs/remotes/{remote.name}/{name}" for name in ("HEAD", *_USUAL_NAMES)]
    return [f"refs/heads/{name}" for name in _USUAL_NAMES]


def ref_files(git_folder: Path) -> list[Path]:
    """Wherever git may keep the default branch's commit. To change one of these files, it puts a new one there."""
    refs = candidate_refs(git_folder)
    with suppress(OSError):
        first = os.fsdecode((git_folder / refs[0]).read_bytes())
        if first.startswith("ref: "):
            refs.append(first.removeprefix("ref: ").strip())
    return [git_folder / name for name in (*refs, "packed-refs", "reftable/tables.list")]


def stamp(git_folder: Path) -> str:
    """Changes whenever the default branch may have. It runs no git."""
    parts = []
    for file in ref_files(git_folder):
        with suppress(OSError):
            status = file.stat()
            parts.append(f"{file.name}:{status.st_ino}:{status.st_mtime_ns}:{status.st_size}")
    return " ".join(parts)
