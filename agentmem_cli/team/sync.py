"""Bringing a clone to its remote's default branch. It never merges, so it cannot stop half way through a merge."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import audiences, effects, remote, status, validation
from agentmem_cli.team.clones import BRANCHES, MERGED, PROPOSED, Clone
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.trees import Tree
from agentmem_cli.workspace import files, merged
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.roster import ROSTER

REPORTED = "refs/agentmem/reported"  # the commit whose changes a person was last told of


@dataclass(frozen=True, slots=True)
class Synced:
    team: str
    changes: list[Effect] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = ""  # if it could not be synced; what was recalled before still is


def sync(clone: Clone, viewer: Viewer, report: bool = True, fetch: bool = True) -> Synced:
    """Without `report`, what changed is kept for the next sync that has it."""
    with clone.locked():
        try:
            tip = clone.fetch() if fetch else clone.commit_of(BRANCHES + clone.branch)
            _advance(clone, tip, tidy=report)
            _close_proposals(clone, tip)
        except AgentmemError as error:
            clone.note(error=str(error))
            return Synced(clone.name, error=str(error))
        clone.note(error="", synced=time.time(), url=remote.shown(clone.url))
        return _report(clone, viewer, mark=not viewer.agent) if report else Synced(clone.name)


def _advance(clone: Clone, tip: str, tidy: bool) -> None:
    """Someone may be editing in the clone, and it does no harm: in the background it is left until there is news."""
    last = clone.commit_of(MERGED)
    if last == tip == clone.state.get("recorded") and not tidy:
        return
    tree = clone.tree(tip)
    if not last:
        clone.disarm()
    elif last != tip and not clone.is_ancestor(last, tip):
        _tell(clone, f"The remote's history was rewritten. What you had is on the branch {_keep(clone, last)}.")
    clone.note(recorded=tip)
    _record(clone, tree)
    if not all(map(validation.is_safe_path, tree.files)):
        raise AgentmemError(f"the default branch of {clone.name} has a path that could lead outside it: ask an admin")
    _set_aside(clone, tip, last)
    clone.git("checkout", "--quiet", "--force", "--no-recurse-submodules", "-B", clone.branch, tip)
    clone.git("update-ref", MERGED, tip)


def _record(clone: Clone, tree: Tree) -> None:
    """First of all, so that a removal from the roster or an ACL holds even if the checkout then fails."""
    files.write_atomic(clone.records / ROSTER, tree.text(ROSTER))
    before = files.read_state(clone.folder / merged.MANIFEST)
    manifest = {path: file.blob for path, file in tree.files.items() if file.is_regular}
    files.write_state(clone.folder / merged.MANIFEST, manifest)
    for path in {*before, *manifest}:
        # The catalog reads a file again only when it moves, and a `git pull` by hand may have moved it too early.
        file = clone.folder / path
        if (
            before.get(path) != manifest.get(path)
            and validation.is_safe_path(path)
            and os.path.realpath(file) == str(file)
        ):
            with suppress(OSError):
                os.utime(file)


def _set_aside(clone: Clone, tip: str, last: str) -> None:
    """Keep whatever a person did in the clone by hand: files in a folder, and commits on a branch."""
    if not (clone.folder / ".git/index").exists():  # nothing was ever checked out
        return
    listing = clone.git.output(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored", "--ignore-submodules"
    )
    touched = [clone.folder / os.fsdecode(entry[3:]) for entry in listing.split(b"\0") if entry]
    folder = status.aside(clone.folder)
    if edited := [file for file in touched if os.path.lexists(file) and file.name != ".DS_Store"]:
        for file in edited:
            (target := folder / file.relative_to(clone.folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
        _tell(clone, f"Your edits in the team's folder were moved to {folder}. `agentmem share` proposes a change.")
    for name in ("rebase", "am", "cherry-pick") if _is_unfinished(clone.folder) else ():
        clone.git.attempt(name, "--quit")
    on_branch = clone.git.attempt("symbolic-ref", "--short", "HEAD")
    heads = {clone.commit_of(f"refs/heads/{clone.branch}"), "" if on_branch else clone.commit_of("HEAD")}
    for commit in heads - {"", last}:
        if not clone.is_ancestor(commit, tip):
            _tell(clone, f"Your commits in the team's folder are on the branch {_keep(clone, commit)}.")
    if on_branch and on_branch != clone.branch:
        _tell(clone, f"The team's folder is back on {clone.branch}; your branch {on_branch} is as you left it.")


def _close_proposals(clone: Clone, tip: str) -> None:
    """Tell the user of each proposal of theirs that is gone from the remote without a merge."""
    for branch, commit in clone.branches(PROPOSED).items():
        if clone.commit_of(BRANCHES + branch):
            continue
        if not (clone.is_ancestor(commit, tip) or clone.has_had(f"{commit}^", commit, tip)):
            kept = _keep(clone, commit)
            _tell(clone, f"Your proposal {branch} was closed, and not merged as you sent it. It is kept as {kept}.")
        clone.git("update-ref", "-d", PROPOSED + branch)


def _is_unfinished(folder: Path) -> bool:
    return any((folder / ".git" / name).exists() for name in ("rebase-merge", "rebase-apply", "sequencer"))


def _keep(clone: Clone, commit: str) -> str:
    branch = f"set-aside/{datetime.now():%Y-%m-%d}-{commit[:8]}"
    clone.git("update-ref", f"refs/heads/{branch}", commit)
    return branch


def _tell(clone: Clone, note: str) -> None:
    clone.note(notes=list(dict.fromkeys([*clone.state.get("notes", []), note])))


def _report(clone: Clone, viewer: Viewer, mark: bool) -> Synced:
    after = clone.tree(MERGED)
    before = clone.tree(REPORTED) if clone.commit_of(REPORTED) else Tree(clone.name)
    was, now = (audiences.viewer_in(clone.name, tree.roster, viewer.user, viewer.agent) for tree in (before, after))
    changes = effects.between(before, after, effects.for_reader(was, now), unedited_too=was != now)
    changes = [change for change in changes if change.kind != "file" and (now.roles or change.id == viewer.user)]
    notes = [
        *clone.state.get("notes", []),
        *filter(None, [status.why_nothing(clone.name, after.roster, viewer.user)]),
    ]
    if mark:
        clone.git("update-ref", REPORTED, MERGED)
        clone.note(notes=[])
    return Synced(clone.name, changes, notes)
