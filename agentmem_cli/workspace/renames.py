"""A project's former names. Files keep the name that they were written with, and are read under the present one."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import clones, layout, projects, registry
from agentmem_cli.workspace.clones import Sighting
from agentmem_cli.workspace.user import read_settings

if TYPE_CHECKING:
    from agentmem_cli.workspace.assets import Asset
    from agentmem_cli.workspace.root import Workspace

log = logging.getLogger("agentmem")

FILE = f"{layout.LEDGER}/projects.txt"  # a line `OLD -> NEW` for each change, which git merges by union
ARROW = " -> "
LOCK_SECONDS = 1


def read(root: Path) -> dict[str, str]:
    """The present name for each former one."""
    try:
        lines = read_settings(root / FILE).split("\n")
    except FileNotFoundError:
        return {}
    present: dict[str, str] = {}
    for line in lines:
        old, _, new = map(str.strip, line.partition(ARROW))
        if old and new:
            merged = {old, present.get(old, old), present.get(new, new)}
            merged |= {name for name, known_as in present.items() if known_as in merged}
            present |= dict.fromkeys(merged, new)
            present.pop(new, None)
    return present


def applied(asset: "Asset", former: dict[str, str]) -> "Asset":
    """The asset under its project's present name. Its `project` field stays as written: an atom's id depends on it."""
    if asset.project in former:
        asset = replace(asset, project=former[asset.project])
    if asset.kind == "code" and (repository := former.get(str(asset.fields.get("repository")))):
        asset = replace(asset, fields=asset.fields | {"repository": repository})
    return asset


def name_of(workspace: "Workspace", folder: Path) -> str:
    """A clone that still has a former remote is that project. A new repository in a former folder is another."""
    checkout = projects.checkout_of(folder.resolve())
    if checkout is None:
        return ""
    name, former = projects.project_of(checkout), read(workspace.root)
    if name in former and name != clones.folder_name(checkout):
        return former[name]
    while name in former:
        name += "+"
    return name


def follow(workspace: "Workspace", checkout: Path) -> None:
    """If this clone's remote was added, changed or removed, or its folder moved, take its memory and hooks along."""
    name = projects.project_of(checkout)
    last = clones.last_seen(checkout).get(str(workspace.root))
    if last and last.name == name:
        return
    if not last and (folder := registry.connected_as_folder(checkout)):
        last = Sighting(folder, folder)
    try:
        if last and last.name != name:
            _record(workspace, last.project, name)
            registry.inherit(last.name, name)
            clones.note(checkout, workspace.root, last)  # so that no later repository is taken for this one
        clones.note(checkout, workspace.root, Sighting(name, name_of(workspace, checkout)))
    except (AgentmemError, OSError) as error:
        if last:
            log.warning("this project was called %s, and its memory cannot follow it yet: %s", last.project, error)


def _record(workspace: "Workspace", old: str, new: str) -> None:
    with workspace.change(f"Rename the project {old} to {new}", timeout=LOCK_SECONDS) as change:
        if read(workspace.root).get(old, old) != new:  # another clone may have been here first
            change.append(FILE, f"{old}{ARROW}{new}\n")
