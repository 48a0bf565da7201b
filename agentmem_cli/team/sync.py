"""Bringing a clone to its remote's default branch. It never merges, so it cannot stop half way through a merge."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import audiences, effects, remote, status, validation
from agentmem_cli.team.clones import BRANCHES, MERGED, PROPOSED, Clone
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.trees import File, Tree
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
            tip = clone.fetch() if fetch else clone.history.resolve(BRANCHES + clone.branch)
            # Someone may be editing in the clone, so a background sync leaves it alone until there is news.
            is_current = clone.history.resolve(MERGED) == tip == clone.state.get("recorded")
            if report or not is_current or clone.state.get("sync"):
                _check_out(clone, tip)
            _close_proposals(clone, tip)
        except AgentmemError as error:
            clone.update_state(sync=None, error=str(error))
            return Synced(clone.name, error=str(error))
        clone.update_state(sync=None, error="", synced=time.time(), url=remote.without_credentials(clone.url))
        return _report(clone, viewer) if report else Synced(clone.name)


def _check_out(clone: Clone, tip: str) -> None:
    last, tree = clone.history.resolve(MERGED), clone.tree(tip)
    if not last:
        clone.harden()
    elif last != tip and not clone.history.is_ancestor(last, tip):
        _tell(clone, f"The remote's history was rewritten. What you had is on the branch {_keep(clone, last)}.")
    # A killed checkout leaves some files of the commit that it was heading for. Those are nobody's edits.
    half_written = clone.tree(clone.state["sync"]) if clone.state.get("sync") else Tree(clone.name)
    clone.update_state(recorded=tip, sync=tip)
    _record(clone, tree)
    if not all(map(validation.is_safe_path, tree.files)):
        raise AgentmemError(f"the default branch of {clone.name} has a path that could lead outside it: ask an admin")
    if (clone.folder / ".git/index").exists():  # Before the first checkout there is no work to keep.
        _set_edits_aside(clone, half_written)
        _keep_commits(clone, tip, last)
    clone.git("checkout", "--quiet", "--force", "--no-recurse-submodules", "-B", clone.branch, tip)
    clone.git("update-ref", MERGED, tip)


def _record(clone: Clone, tree: Tree) -> None:
    """Save what is merged before checking it out, so that lost access takes effect even if the checkout fails."""
    files.write_atomic(clone.records / ROSTER, tree.text(ROSTER))
    before = files.read_state(clone.folder / merged.MANIFEST)
    manifest = {path: file.blob for path, file in tree.files.items() if file.is_regular}
    files.write_state(clone.folder / merged.MANIFEST, manifest)
    for path in {*before, *manifest}:
        # The catalog rereads a file only if its time changes, and a `git pull` by hand may have changed it already.
        file = clone.folder / path
        if (
            before.get(path) != manifest.get(path)
            and validation.is_safe_path(path)
            and os.path.realpath(file) == str(file)
        ):
            with suppress(OSError):
                os.utime(file)


def _set_edits_aside(clone: Clone, half_written: Tree) -> None:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored", "--ignore-submodules")
    folder = status.new_aside_folder(clone.folder)
    for entry in filter(None, clone.git.output("status", *options).split(b"\0")):
        path = os.fsdecode(entry[3:])
        file = clone.folder / path
        if not os.path.lexists(file) or file.name == ".DS_Store":
            continue
        if _is_start_of(half_written.files.get(path), File.at(file)):
            file.unlink()
            continue
        _tell(clone, f"Your edits in the team's folder were moved to {folder}. `agentmem share` proposes a change.")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / path)


def _is_start_of(whole: File | None, found: File) -> bool:
    """Git may have been killed in the middle of writing the file."""
    return whole is not None and found.is_regular and whole.data.startswith(found.data)


def _keep_commits(clone: Clone, tip: str, last: str) -> None:
    """Put what a person committed in the clone by hand on a branch, where the checkout cannot lose it."""
    if any((clone.folder / ".git" / name).exists() for name in ("rebase-merge", "rebase-apply", "sequencer")):
        for command in ("rebase", "am", "cherry-pick"):
            clone.git.attempt(command, "--quit")
    branch = clone.history.current_branch()
    heads = {clone.history.resolve(f"refs/heads/{clone.branch}")}
    if not branch:
        heads.add(clone.history.resolve("HEAD"))
    for commit in heads - {"", last}:
        if not clone.history.is_ancestor(commit, tip):
            _tell(clone, f"Your commits in the team's folder are on the branch {_keep(clone, commit)}.")
    if branch and branch != clone.branch:
        _tell(clone, f"The team's folder is back on {clone.branch}; your branch {branch} is as you left it.")


def _close_proposals(clone: Clone, tip: str) -> None:
    """Tell the user of each proposal of theirs that is gone from the remote without a merge."""
    for branch, commit in clone.history.refs(PROPOSED).items():
        if clone.history.resolve(BRANCHES + branch):
            continue
        if not (clone.history.is_ancestor(commit, tip) or clone.has_merged(f"{commit}^", commit, tip)):
            kept = _keep(clone, commit)
            _tell(clone, f"Your proposal {branch} was closed, and not merged as you sent it. It is kept as {kept}.")
        clone.git("update-ref", "-d", PROPOSED + branch)


def _keep(clone: Clone, commit: str) -> str:
    branch = f"set-aside/{datetime.now():%Y-%m-%d}-{commit[:8]}"
    clone.git("update-ref", f"refs/heads/{branch}", commit)
    return branch


def _tell(clone: Clone, note: str) -> None:
    """Save a note for the next sync that reports to a person."""
    clone.update_state(notes=list(dict.fromkeys([*clone.state.get("notes", []), note])))


def _report(clone: Clone, viewer: Viewer) -> Synced:
    after = clone.tree(MERGED)
    before = clone.tree(REPORTED) if clone.history.resolve(REPORTED) else Tree(clone.name)
    was = audiences.viewer_in(clone.name, before.roster, viewer.user, viewer.agent)
    now = audiences.viewer_in(clone.name, after.roster, viewer.user, viewer.agent)
    changes = effects.between(before, after, effects.for_reader(was, now), unedited_too=was != now)
    changes = [change for change in changes if change.kind != "file" and (now.roles or change.id == viewer.user)]
    notes = clone.state.get("notes", [])
    if reason := status.why_no_access(clone.name, after.roster, viewer.user):
        notes.append(reason)
    if not viewer.agent:  # What only an agent was told is kept for the person too.
        clone.git("update-ref", REPORTED, MERGED)
        clone.update_state(notes=[])
    return Synced(clone.name, changes, notes)
