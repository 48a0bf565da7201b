"""An asset's past versions, from git."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.index.view import View
from agentmem_cli.team import authors
from agentmem_cli.team.clones import MERGED
from agentmem_cli.workspace import assets, layout, ledger, markdown, mirrors, roster
from agentmem_cli.workspace.access import may_read
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.text import decode_text


@dataclass(frozen=True, slots=True)
class Revision:
    commit: str  # "" for a hand edit that is not committed yet
    author: str
    date: str
    message: str
    version: int | str
    diff: str
    proposed_by: str = ""  # these three for a team's asset
    approved_by: str = ""
    approved_on: str = ""


class Repository(NamedTuple):
    git: History
    path: str  # of the asset, in it
    revisions: tuple[str, ...]  # the arguments of `git log` that choose the asset's versions


def repository_of(view: View, asset: Asset) -> Repository | None:
    """Where the asset's past is kept; None if it has none."""
    root = view.workspace.root
    team, path = layout.team_of(asset.path)
    git, tip = History(root / layout.TEAMS / team if team else root), MERGED
    if mirror := mirrors.read_all(root).get(team):
        repository = Path(mirror.repository)
        git = History(repository.parent if repository.name == ".git" else repository)
        path, tip = f"{layout.IN_REPO}/{path}", mirror.commit
    elif team and not (git.folder / ".git").exists():
        return None
    if not git.resolve("HEAD"):
        return None
    # A team's versions are the steps of its default branch, not the drafts inside a proposal.
    return Repository(git, path, ("--first-parent", git.resolve(tip) or "HEAD") if team else ())


def history(view: View, reference: str) -> list[Revision]:
    """Newest first. A version that the viewer could not have read then is left out, with the diff that follows it."""
    asset = view.get(reference)
    repository = repository_of(view, asset)
    if repository is None:
        return []
    git, path, branch = repository
    root, team = view.workspace.root, asset.team
    members = roster.read_all(root)[0].get(team, roster.Roster())
    forgotten = set() if team else ledger.forgotten(root)
    revisions = []
    if not team and (unsaved := _hunks(git.patch(path), forgotten)):
        revisions.append(Revision("", "", "", "Edited by hand, not committed yet", asset.version, unsaved))
    for commit in git.log(*branch, paths=[path]):
        after = _as_of(view, git.file_at(commit.id, path), asset)
        if after is None or not may_read(view.viewer, after.audience, equipped=True):
            continue
        before = _as_of(view, git.file_at(f"{commit.id}^", path), asset)
        diff = ""
        if before is None or may_read(view.viewer, before.audience, equipped=True):
            diff = _hunks(git.patch(path, commit.id), forgotten)
        approval = authors.approval(git, commit.id, members) if team else ()
        revisions.append(
            Revision(commit.id, commit.author, commit.authored, commit.subject, after.version, diff, *approval)
        )
    return revisions


def _as_of(view: View, data: bytes | None, asset: Asset) -> Asset | None:
    return None if data is None else assets.parse(asset.path, decode_text(data), view.workspace.owner)


def _hunks(patch: str, forgotten: set[str]) -> str:
    """The patch without its header, and without what was forgotten."""
    start = patch.find("\n@@")
    if start < 0:
        return ""
    lines = []
    for line in patch[start:].strip("\n").split("\n"):
        sign, text = line[:1], line[1:]
        linked = {ledger.fingerprint(link["page"]) for link in markdown.WIKILINK.finditer(text)}
        lines.append(sign + (ledger.MASK if linked & forgotten else ledger.masked(text, forgotten)))
    return "\n".join(lines)
