"""The workspaces and projects that the user has registered, and which workspace a folder uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import clones, layout, projects, user
from agentmem_cli.workspace.files import locked, read_state, write_state


def find_workspace(
    folder: Path, chosen: str | Path | None = None, project: str = "", registered_only: bool = False
) -> Path | None:
    """The workspace that is chosen, else the nearest one upward, else the project's, else the personal one.

    `project` is one that the caller names, and its workspace counts as chosen. Hooks pass `registered_only`: they work
    only in a registered workspace or project, so an agentmem.yaml that came with a clone counts for nothing.
    """
    chosen = chosen or os.environ.get("AGENTMEM_WORKSPACE") or _workspace_of(project)
    folder = folder.resolve()
    root = _nearest(folder)
    if root is None or (registered_only and not is_registered(root)):
        root = _workspace_of(project_key(folder)) or _workspace_by_last_name(folder)
    if root is None and registered_only:
        return None  # choosing a workspace registers no folder
    if chosen:
        root = Path(chosen).expanduser().resolve()
    if root is None:
        personal = user.personal_workspace()
        return personal if (personal / layout.CONFIG).is_file() else None
    if registered_only and not is_registered(root):
        return None
    return root


def project_key(folder: Path) -> str:
    """What a folder is registered under: its project, or outside any repository a path.

    That path is the nearest registered folder at or above it, else its own. The home folder covers only itself.
    """
    if project := projects.project_of(folder):
        return project
    folder = folder.resolve()
    registered = _read().get("projects", {})
    home = Path.home().resolve()
    for above in (folder, *folder.parents):
        if above.as_posix() in registered and not home.is_relative_to(above):
            return above.as_posix()
    return folder.as_posix()


def connected_plain_folder(folder: Path) -> str:
    """The top of a project that is no repository or workspace, so that only the registry knows it. Else ""."""
    folder = folder.resolve()
    if projects.checkout_of(folder) or _nearest(folder):
        return ""
    key = project_key(folder)
    return key if is_connected(key) else ""


def register(root: Path, project: str = "") -> None:
    """Trust a workspace, and make it the one for `project`. Hooks and the proxy use no other."""
    with _editing() as registry:
        registry["workspaces"] = sorted({*registry.get("workspaces", []), str(root)})
        if project:
            registry.setdefault("projects", {})[project] = str(root)


def inherit(old: str, new: str) -> None:
    """A project that was connected under one name is connected under its next. Other clones may keep the old one."""
    if is_connected(old):
        with _editing() as registry:
            registry["projects"].setdefault(new, registry["projects"][old])


def is_connected(project: str) -> bool:
    return _workspace_of(project) is not None


def connected_projects() -> list[str]:
    return list(_read().get("projects", {}))


def unregister(project: str) -> None:
    with _editing() as registry:
        registry.get("projects", {}).pop(project, None)


def is_registered(root: Path) -> bool:
    return str(root) in _read().get("workspaces", [])


def _workspace_of(project: str) -> Path | None:
    root = _read().get("projects", {}).get(project) if project else None
    return Path(root) if root else None


def _workspace_by_last_name(folder: Path) -> Path | None:
    """For a clone whose remote or folder has changed since it was last used."""
    checkout = projects.checkout_of(folder)
    if checkout is None:
        return None
    for root, seen in clones.last_seen(checkout).items():
        if _workspace_of(seen.name) == Path(root):
            return Path(root)
    return _workspace_of(connected_as_folder(checkout))


def connected_as_folder(checkout: Path) -> str:
    """Its folder, if that was connected before it was a repository, or by a release that kept no record of clones."""
    folder = clones.folder_name(checkout)
    return folder if is_connected(folder) and not clones.was_seen(folder) else ""


def _nearest(folder: Path) -> Path | None:
    """The closest workspace at or above a folder. One that a team's repository brought along does not count."""
    found = [above for above in (folder, *folder.parents) if (above / layout.CONFIG).is_file()]
    for root in found:
        if not any(root.is_relative_to(outer / layout.TEAMS) for outer in found):
            return root
    return None


def path() -> Path:
    return user.state_folder() / "registry.json"


def _read() -> dict[str, Any]:
    return read_state(path())


@contextmanager
def _editing() -> Iterator[dict[str, Any]]:
    with locked(user.state_folder() / "registry.lock"):
        registry = _read()
        yield registry
        write_state(path(), registry)
