"""A project's own files in the catalog. They are read where they lie, and only when someone searches.

Each checkout has its own, since a worktree may be on another branch. Hooks never ask for them, and pay nothing.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from agentmem_cli.index.caches import Index
from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.workspace.files import BusyError, locked, read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

WAIT_SECONDS = 2.0  # for another process's indexing


def choices(workspace: Workspace) -> dict[str, str]:
    """For each project that was asked about: the checkout whose documents are searched, or "" if none are."""
    saved = read_state(workspace.state / "documents.json")
    return {workspace.present_name(project): str(checkout) for project, checkout in saved.items()}


def choose(workspace: Workspace, project: str, checkout: Path | None) -> None:
    with locked(workspace.state / "documents.lock"):
        write_state(workspace.state / "documents.json", choices(workspace) | {project: str(checkout or "")})


def checkouts(workspace: Workspace, project: str = "") -> dict[str, str]:
    """The checkouts to search for a project, or with "" for all, each with its project. The one in use is preferred."""
    chosen = {name: checkout for name, checkout in choices(workspace).items() if checkout and project in ("", name)}
    if chosen and workspace.checkout and (here := workspace.project_at(workspace.checkout)) in chosen:
        chosen[here] = str(workspace.checkout)
    # A folder may have gone, or hold another repository by now.
    return {checkout: name for name, checkout in chosen.items() if workspace.project_at(Path(checkout)) == name}


def refresh(index: Index, checkout: str, project: str) -> set[int]:
    """Catch up with a checkout's documents. If another process keeps the index busy, gives the ids of the outdated."""
    files = [f"{Path(checkout).as_posix()}/{path}" for path in _documents_in(index.workspace, checkout)]
    stamps = {file: stamp for file, stamp in _stamps(checkout, files).items() if stamp}
    if _stored(index, checkout) == stamps:
        return set()

    from agentmem_cli.index.catalog_update import update_documents  # the parsers, which are seldom needed

    try:
        with index.lock(WAIT_SECONDS), index.catalog.transaction(write=True):
            stored = _stored(index, checkout)
            outdated = {path for path, _ in stored.items() - stamps.items()}
            for removed in {group.checkout for group in index.catalog.groups().values()}:
                if removed and not os.path.isdir(removed):
                    outdated.update(_stored(index, removed))
            unread = dict(sorted(stamps.items() - stored.items()))
            update_documents(index.catalog, index.workspace, project, checkout, outdated, unread)
    except BusyError:
        return index.catalog.files_at(path for path, _ in _stored(index, checkout).items() - stamps.items())
    return set()


def _stored(index: Index, checkout: str) -> dict[str, int]:
    groups = [number for number, group in index.catalog.groups().items() if group.checkout == checkout]
    return dict(index.catalog.rows(f"SELECT path, stamp FROM files WHERE access_group IN {EACH}", each(groups)))


def _documents_in(workspace: Workspace, checkout: str) -> list[str]:
    """Finding them runs git, so the answer is kept for as long as nothing changes that could alter it."""
    cache = workspace.cache / "documents" / f"{digest(checkout)}.json"
    known = read_state(cache)
    if not known or _stamps(checkout, known["watched"]) != known["watched"]:
        from agentmem_cli.capture import project_documents

        found = project_documents.find(Path(checkout))
        files = [path for path in found.files if not Path(checkout, path).is_relative_to(workspace.root)]
        known = {"files": files, "watched": _stamps(checkout, found.watched)}
        write_state(cache, known)
    return list(known["files"])


def _stamps(checkout: str, paths: Iterable[str]) -> dict[str, int]:
    """A number that moves whenever the file or folder does, and is 0 while it is missing."""
    stamps = {}
    for path in paths:
        try:
            status = os.stat(os.path.join(checkout, path))
            stamps[path] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        except OSError:
            stamps[path] = 0
    return stamps
