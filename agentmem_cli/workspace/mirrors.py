"""Mirrors: how a team that lives in a code repository is recalled.

`teams/NAME/` holds a copy of the `.agentmem/` folder on the repository's default branch, and is read like any team's
clone. Every read asks here whether that branch has moved, so this module runs no git unless it has.
"""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import default_branch, files, layout, projects
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest

RECORDS = f"{layout.TEAMS}/.mirrors.json"
ROLE = "member"  # of everyone who works in the project

log = logging.getLogger("agentmem")


class Mirror(NamedTuple):
    name: str
    team_id: str
    project: str
    repository: str  # the git folder that it was copied from
    commit: str = ""  # "" while the default branch does not have the team
    tree: str = ""  # git's id for the folder, once all of it is copied


def read_all(root: Path) -> dict[str, Mirror]:
    return {name: Mirror(*fields) for name, fields in files.read_state(root / RECORDS).items()}


def refresh(workspace: Workspace, project: str, folder: Path | None) -> dict[str, Mirror]:
    """Bring this project's mirror up to date, and return all the mirrors. If that fails, the old one is recalled."""
    mirrors = read_all(workspace.root)
    if not project:
        return mirrors
    seen = files.read_state(_seen_file(workspace, project))
    try:
        stamps = {clone: default_branch.stamp(Path(clone)) for clone in _clones(workspace, seen, project, folder)}
        if not stamps or seen == {"stamps": stamps, "has_mirror": _has_mirror(workspace.root, mirrors, project)}:
            return mirrors

        from agentmem_cli.workspace import mirror_update

        # A clone that was deleted, or given another remote, no longer belongs to the project.
        stamps = {clone: stamps[clone] for clone in stamps if _project_of(workspace, Path(clone)) == project}
        mirror_update.update(workspace, project, list(map(Path, stamps)))
        mirrors = read_all(workspace.root)
        seen = {"stamps": stamps, "has_mirror": _has_mirror(workspace.root, mirrors, project)}
        files.write_state(_seen_file(workspace, project), seen)
    except (AgentmemError, OSError) as error:
        log.warning("the team's memory in this repository may be out of date: %s", error)
    return mirrors


def watched_files(workspace: Workspace, project: str) -> list[Path]:
    """For a cache of what is recalled: the project's mirror is current for as long as none of these changes."""
    seen = _seen_file(workspace, project)
    clones = files.read_state(seen).get("stamps", {})
    configs = [Path(clone, "config") for clone in clones]  # It may name the default branch.
    return [seen, *configs, *(file for clone in clones for file in default_branch.ref_files(Path(clone)))]


def _clones(workspace: Workspace, seen: dict[str, Any], project: str, folder: Path | None) -> list[str]:
    """The git folders of the project's clones: those that were seen before, and the one that holds `folder`."""
    clones = list(seen.get("stamps", {}))
    if folder and (checkout := projects.checkout_of(folder.resolve())):
        here = projects.git_folder(checkout)
        if str(here) not in clones and workspace.project_at(folder) == project:
            clones.append(str(here))
    return clones


def _project_of(workspace: Workspace, repository: Path) -> str:
    if repository.name == ".git":
        return workspace.project_at(repository.parent)
    return workspace.present_name(projects.project_of_repository(repository))  # It is bare, or a submodule's.


def _has_mirror(root: Path, mirrors: dict[str, Mirror], project: str) -> bool:
    return any(mirror.project == project and (root / layout.TEAMS / name).is_dir() for name, mirror in mirrors.items())


def _seen_file(workspace: Workspace, project: str) -> Path:
    """As of the last update: the stamp of the default branch in each known clone, and whether there was a mirror."""
    return workspace.cache / "clones" / f"{digest(project)}.json"
