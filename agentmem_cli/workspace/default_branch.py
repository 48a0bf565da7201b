"""The default branch of a code repository, as of its last fetch."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agentmem_cli.workspace import projects, walking

SETTING = "agentmem.defaultBranch"  # in the repository's git config, which no clone or branch brings along
_SETTING = re.compile(r'^[ \t]*+\[agentmem\][^\[]*?^[ \t]*+defaultBranch[ \t]*+=[ \t]*+"?([^"\s]++)', re.M | re.I)
_USUAL_NAMES = ("main", "master")


def candidate_refs(git_folder: Path) -> list[str]:
    """The first of these that exists is the default branch. A local branch counts only where there is no remote."""
    remote = projects.main_remote(git_folder)
    prefix = f"refs/remotes/{remote.name}/" if remote else "refs/heads/"
    refs = [f"{prefix}HEAD"] if remote else []
    if chosen := _SETTING.search(projects.config_of(git_folder)):
        return [*refs, prefix + chosen[1]]
    refs += [prefix + name for name in _USUAL_NAMES]
    if any((git_folder / ref).is_file() for ref in refs):  # Every hook comes here, so spare it the reflogs.
        return refs
    first = _first_branch(git_folder)
    return [*refs, prefix + first] if first and first not in _USUAL_NAMES else refs


def _first_branch(git_folder: Path) -> str:
    """The branch on which the user made the repository's first commit, or "" in a clone.

    What is checked out, or is the only branch, may be a stranger's. This one cannot be.
    """
    birth = _first_line(git_folder / "logs/HEAD")
    if b"\tcommit (initial)" not in birth:
        return ""
    logs = git_folder / "logs/refs/heads"
    names = [name for name in walking.list_files(logs) if _first_line(logs / name) == birth]
    return names[0] if len(names) == 1 else ""


def _first_line(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as stream:
        return stream.readline()
    return b""


def command_to_name(git_folder: Path) -> str:
    """With which the user says which branch is the default."""
    remote = projects.main_remote(git_folder)
    return f"git remote set-head {remote.name} BRANCH" if remote else f"git config {SETTING} BRANCH"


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
