"""Copying a code repository's `.agentmem/` folder, from its default branch, into the project's mirror."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import default_branch, files, layout, limits, merged, mirrors, renames, roster, walking
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.git_history import History, TreeEntry
from agentmem_cli.workspace.mirrors import Mirror
from agentmem_cli.workspace.root import IGNORE_ALL, Workspace
from agentmem_cli.workspace.roster import ROSTER, Roster
from agentmem_cli.workspace.text import decode_text, digest, slug

LOCK_SECONDS = 10
_PERMISSIONS = {"100644": 0o644, "100755": 0o755}  # Git's other modes are links and submodules, which are not copied.


class Tip(NamedTuple):
    """Where one clone has the default branch."""

    repository: Path
    commit: str
    committed: int  # seconds since 1970


def tip_of(repository: Path) -> Tip | None:
    for ref in default_branch.candidate_refs(repository):
        if found := Git(repository).attempt("rev-list", "-1", "--timestamp", ref, "--"):
            committed, commit = found.split()
            return Tip(repository, commit, int(committed))
    return None


def update(workspace: Workspace, project: str, repositories: Sequence[Path]) -> None:
    """`repositories` are the git folders of the project's clones. The one that has fetched the most is followed."""
    with files.locked(workspace.state / "mirrors.lock", LOCK_SECONDS):
        tip, known = _newest(repositories), _mirror_of(workspace.root, project)
        if tip is None:  # A remote was added, and has not been fetched yet. What was recalled still is.
            if known:
                _save(workspace.root, known)
            return
        git = Git(tip.repository)
        settings = git.attempt("cat-file", "blob", f"{tip.commit}:{layout.IN_REPO}/{ROSTER}")
        if settings is None:
            if known:
                _fill(workspace.root, known._replace(commit="", tree=""), {})
            return
        team = roster.parse(decode_text(settings.encode()), f"{layout.IN_REPO}/{ROSTER}")
        tree = git("rev-parse", f"{tip.commit}:{layout.IN_REPO}")
        mirror = _reserved(workspace.root, project, tip.repository, team)
        if mirror.tree == tree:
            _save(workspace.root, mirror._replace(commit=tip.commit))
        else:
            _fill(workspace.root, mirror._replace(commit=tip.commit, tree=tree), History(tip.repository).tree(tree))


def reserve(workspace: Workspace, project: str, repository: Path, team: Roster) -> None:
    """Settle the team's name in this workspace before its first merge, since `share` records that name."""
    with files.locked(workspace.state / "mirrors.lock", LOCK_SECONDS):
        if _mirror_of(workspace.root, project) is None:
            _reserved(workspace.root, project, repository, team)


def _newest(repositories: Sequence[Path]) -> Tip | None:
    newest = None
    for tip in filter(None, map(tip_of, repositories)):
        if newest is None or _is_newer(tip, newest):
            newest = tip
    return newest


def _is_newer(tip: Tip, other: Tip) -> bool:
    """By ancestry where one clone has both commits, and else by date."""
    for newer, older in ((tip, other), (other, tip)):
        if Git(newer.repository).attempt("merge-base", "--is-ancestor", older.commit, newer.commit) is not None:
            return newer is tip
    return tip.committed > other.committed


def _mirror_of(root: Path, project: str) -> Mirror | None:
    """It may be recorded under a name that the project had before."""
    present_names = renames.read(root)
    for mirror in mirrors.read_all(root).values():
        if present_names.get(mirror.project, mirror.project) == project:
            return mirror._replace(project=project)
    return None


def _reserved(root: Path, project: str, repository: Path, team: Roster) -> Mirror:
    """The project's mirror, which is made, empty, if this team has none."""
    known = _mirror_of(root, project)
    if known and known.team_id == team.id and (root / layout.TEAMS / known.name).is_dir():
        return known._replace(repository=str(repository))
    if known:
        _remove(root, known)
    mirror = Mirror(_free_name(root, team.name, project), team.id, project, str(repository))
    if not (root / layout.TEAMS / ".gitignore").exists():
        files.write_atomic(root / layout.TEAMS / ".gitignore", IGNORE_ALL)
    _fill(root, mirror, {})
    return mirror


def _free_name(root: Path, wanted: str, project: str) -> str:
    try:
        name = layout.checked_name(wanted.lower(), "team")
    except UsageError:
        name = slug(wanted) or "team"
    is_taken = os.path.lexists(root / layout.TEAMS / name) or name in mirrors.read_all(root)
    return f"{name}-{digest(project, length=6)}" if is_taken else name


def _fill(root: Path, mirror: Mirror, entries: dict[str, TreeEntry]) -> None:
    """The record and the manifest go first: if this is killed, nothing is recalled that the branch no longer has."""
    folder = root / layout.TEAMS / mirror.name
    wanted = {path: entry for path, entry in entries.items() if _is_copied(folder, path, entry)}
    _save(root, mirror._replace(tree=""))
    files.write_state(root / merged.mirror_manifest(mirror.name), {path: one.blob for path, one in wanted.items()})
    folder.mkdir(exist_ok=True)
    missing = dict(wanted)
    for path in list(walking.list_files(folder, skip=lambda _: False, links=True)):
        if path in wanted and merged.is_blob((folder / path).read_bytes(), wanted[path].blob):
            del missing[path]
        else:
            (folder / path).unlink()
    for inner in filter(Path.is_dir, folder.iterdir()):
        files.remove_empty_folders(inner)
    blobs = History(Path(mirror.repository)).blobs({entry.blob for entry in missing.values()}) if missing else {}
    for path, entry in missing.items():
        files.write_atomic(folder / path, blobs[entry.blob], durable=False)
        (folder / path).chmod(_PERMISSIONS[entry.mode])
    _save(root, mirror)


def _is_copied(folder: Path, path: str, entry: TreeEntry) -> bool:
    """Settings are left behind: a roster there lets nobody in, and an agentmem.yaml makes no workspace."""
    if entry.mode not in _PERMISSIONS or entry.size > limits.FILE_BYTES:
        return False
    if path in (ROSTER, layout.CONFIG) or "/." in f"/{path}":
        return False
    try:
        layout.inside(folder, path)
    except UsageError:
        return False
    return True


def _save(root: Path, mirror: Mirror) -> None:
    files.write_state(root / mirrors.RECORDS, mirrors.read_all(root) | {mirror.name: mirror})


def _remove(root: Path, mirror: Mirror) -> None:
    shutil.rmtree(root / layout.TEAMS / mirror.name, ignore_errors=True)
    (root / merged.mirror_manifest(mirror.name)).unlink(missing_ok=True)
    others = {name: other for name, other in mirrors.read_all(root).items() if name != mirror.name}
    files.write_state(root / mirrors.RECORDS, others)
