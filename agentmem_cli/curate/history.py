"""An asset's past versions, from git."""

import re
from dataclasses import dataclass

from agentmem_cli.index.view import View
from agentmem_cli.team import authors
from agentmem_cli.team.clones import MERGED
from agentmem_cli.workspace import assets, layout, ledger, roster
from agentmem_cli.workspace.access import may_read
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.git import Git, literal
from agentmem_cli.workspace.history import History
from agentmem_cli.workspace.text import decode_text

_FORMAT = "%x01%H%x00%an%x00%aI%x00%s%x00"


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


def history(view: View, reference: str) -> list[Revision]:
    """Newest first. A version that the viewer could not have read then is left out, with the diff that follows it."""
    asset = view.get(reference)
    team, path = layout.team_of(asset.path)
    folder = view.workspace.root / layout.TEAMS / team if team else view.workspace.root
    if team and not (folder / ".git").exists():
        return []
    git, plain = Git(folder), ("--no-color", "--no-ext-diff", "--no-textconv")
    revisions, forgotten = [], set() if team else ledger.forgotten(view.workspace.root)
    if not team and (unsaved := git.attempt("diff", *plain, "HEAD", "--", literal(path))):
        revisions.append(
            Revision("", "", "", "Edited by hand, not committed yet", asset.version, _hunks(unsaved, forgotten))
        )
    # A team's versions are the steps of its default branch, not the drafts inside a proposal.
    line = ("--first-parent", "-m", MERGED if git.attempt("rev-parse", "--verify", MERGED) else "HEAD") if team else ()
    members = roster.read_all(view.workspace.root)[0].get(team, roster.Roster())
    log = git.attempt("log", "--patch", *plain, f"--format={_FORMAT}", *line, "--", literal(path)) or ""
    for record in ("\n" + log).split("\n\x01")[1:]:
        commit, author, date, subject, patch = record.split("\0", 4)
        then, before = (_as_of(view, git, revision, asset) for revision in (commit, f"{commit}^"))
        if then and may_read(view.viewer, then.audience, equipped=True):
            shown = before is None or may_read(view.viewer, before.audience, equipped=True)
            approval = authors.approval(History(folder), commit, members) if team else ()
            diff = _hunks(patch, forgotten) if shown else ""
            revisions.append(Revision(commit, author, date, subject, then.version, diff, *approval))
    return revisions


def _as_of(view: View, git: Git, revision: str, asset: Asset) -> Asset | None:
    data = git.file_at(revision, layout.team_of(asset.path)[1])
    return None if data is None else assets.parse(asset.path, decode_text(data), view.workspace.owner)


def _hunks(patch: str, forgotten: set[str]) -> str:
    def shown(line: str) -> str:
        names = [line[1:], *re.findall(r"\[\[(atom-\w++)\]\]", line)]
        return line[:1] + ledger.MASK if forgotten.intersection(map(ledger.fingerprint, names)) else line

    start = patch.find("\n@@")
    return "\n".join(map(shown, patch[start:].strip("\n").split("\n"))) if start >= 0 else ""
