"""The branches that each conversation was on and the files that it changed, as the catalog keeps them."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from agentmem_cli.index.catalog import Catalog
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.projects import checkout_of
from agentmem_cli.workspace.text import well_formed

BRANCH, CHANGED = "branch", "changed"
FROM_TOP = "./"  # before a path that starts at the top of the repository


def links(session: Asset) -> Iterator[tuple[str, str, str, str]]:
    """Rows for the catalog's table of links."""
    for branch in branches_of(session):
        yield BRANCH, branch, "", ""
    for file, full in names_of(session, session.list_field("files")):
        yield CHANGED, file, full, ""


def names_of(session: Asset, files: list[str]) -> Iterator[tuple[str, str]]:
    """Each file's path from the top of the repository, and its full path, as far as those are known."""
    folder = _with_slashes(str(session.fields.get("folder") or ""))
    top = checkout_of(Path(folder)) if os.path.isabs(folder) and os.path.isdir(folder) else None
    for file in map(_with_slashes, files):
        full = file if _is_absolute(file) or not folder else f"{folder}/{file}"
        if top and Path(full).is_relative_to(top):
            file = Path(full).relative_to(top).as_posix()
        yield file, full


def branches_of(session: Asset) -> list[str]:
    last = str(session.fields.get("branch") or "")
    return list(dict.fromkeys(filter(None, [*session.list_field("branches"), last])))


def on_branch(catalog: Catalog, branch: str) -> set[int]:
    query = "SELECT file FROM links WHERE relation = ? AND target = ?"
    return set(catalog.column(query, BRANCH, well_formed(branch)))


def changing(catalog: Catalog, path: str) -> set[int]:
    """The conversations that changed this file, or any in this folder. `path` is as `as_recorded` gives it."""
    name = path.rpartition("/")[2]
    query = "SELECT file, target, anchor FROM links WHERE relation = ? AND instr(anchor, ?)"
    return {file for file, *paths in catalog.rows(query, CHANGED, name) if is_named(path, *paths)}


def as_recorded(path: str, folder: Path | None) -> str:
    """A path as typed in this folder. If it is in the checkout there, it is given from the top, after `./`."""
    path = _with_slashes(well_formed(path))
    top = checkout_of(folder.resolve()) if folder else None
    if folder and top and path:
        file = Path(os.path.normpath(folder.resolve() / path))
        is_meant = os.path.lexists(file) or _is_absolute(path) or path.startswith((FROM_TOP, "../"))
        if is_meant and file.is_relative_to(top):
            return FROM_TOP + "/".join(file.relative_to(top).parts)
    return path.removeprefix(FROM_TOP)


def is_named(path: str, changed: str, full: str) -> bool:
    """Whether `path` names a changed file or a folder that holds it."""
    if _is_absolute(path):
        return f"{full}/".startswith(f"{path.rstrip('/')}/")
    if path.startswith(FROM_TOP) and not _is_absolute(changed):
        return f"{FROM_TOP}{changed}/".startswith(f"{path.rstrip('/')}/")
    # One of the two is not known from the top, so any run of whole names counts.
    return f"/{path.removeprefix(FROM_TOP)}/" in f"/{changed}/"


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/").rstrip("/") or path[:1]


def _is_absolute(path: str) -> bool:
    """On any system, since a transcript may come from another machine."""
    return bool(PureWindowsPath(path).anchor)
