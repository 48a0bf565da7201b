"""The markdown in a workspace's folder that a search does not find, each file with the reason."""

import os
from collections import defaultdict
from pathlib import Path

from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import layout, roster, scan, walking
from agentmem_cli.workspace.assets import NOT_RECALLED

IGNORED = "excluded by a .gitignore or .agentmemignore"
LINKED = "behind a symbolic link, which is never followed"
DOTTED = "hidden by a leading dot"
NOT_MEMORY = "a template, or a file of agent-memory-kit"
IN_TEAMS = f"under {layout.TEAMS}/, which is kept for agentmem's teams, so rename that folder"


def left_out(view: View) -> dict[str, list[str]]:
    """Paths by the reason. Only the workspace's owner is told, since an unread file has no access rule yet."""
    if view.viewer.agent or view.viewer.user != view.workspace.owner:
        return {}
    return _unread(view.workspace.root) | _in_no_team(view) | _hidden_by_a_field(view)


def _in_no_team(view: View) -> dict[str, list[str]]:
    paths = filter(scan.is_markdown, roster.files_of_no_team(view.workspace.root))
    hidden = [path for path in paths if view.find(path) is None]
    return {IN_TEAMS: hidden} if hidden else {}


def _hidden_by_a_field(view: View) -> dict[str, list[str]]:
    """Only notes: for an atom, to be retired or to belong to a project is what agentmem itself has recorded.

    Another user's file is never counted: the view denies it, and even a count would tell that it exists.
    """
    shown = {file.id for file in view.files(Scope(["note"]))}
    hidden = [file.id for file in view.files(Scope.everything("note")) if file.id not in shown]
    of_agents = view.assets(Scope(["note"]), [f"agent:{agent}" for agent in view.capturing_agents()])
    found = defaultdict(list)
    for note in sorted([*view.load(hidden, text=False).values(), *of_agents], key=lambda note: note.path):
        if note.team or note.fields.get("shared"):
            continue
        if note.status in NOT_RECALLED:
            found[f"{note.status}, so found only with --all"].append(note.path)
        elif view.project and note.project not in ("", view.project):
            found["with another `project`, so found only there or with --all-projects"].append(note.path)
        elif note.agent:
            found["with an `agent`, so given to no other agent"].append(note.path)
    return dict(found)


def _unread(root: Path) -> dict[str, list[str]]:
    """A linked folder counts as one file."""
    read = scan.scan(root)
    found = defaultdict(list)
    for path in sorted(walking.list_files(root, skip=_holds_no_notes, links=True)):
        if (root / path).is_symlink():
            if scan.is_markdown(path) or os.path.isdir(root / path):
                found[LINKED].append(path)
        elif scan.is_markdown(path) and path not in read:
            found[DOTTED if "/." in f"/{path}" else IGNORED].append(path)
        elif path in read and not layout.is_memory(path):
            found[NOT_MEMORY].append(path)
    return dict(found)


def _holds_no_notes(folder: str) -> bool:
    name = folder.rpartition("/")[2]
    is_installed = walking.is_clutter(name) and not name.startswith(".")
    return is_installed or name in (".git", ".venv", ".obsidian", ".trash") or folder in (layout.TEAMS, layout.LEDGER)
