"""Who made a commit. Git takes names on trust, so this is as sure as the host's rules on who may push."""

import os
import re
from typing import NamedTuple

from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.roster import Roster

PROPOSED_BY, APPROVED_BY = "Proposed-by", "Approved-by"
_FORMAT = "%H%x00%P%x00%an%x00%ae%x00%aI%x00%ce%x00%cI%x00%s%x00%B"
# Anywhere in the message: a host that squashes puts lines of its own after ours.
_TRAILER = re.compile(r"^(proposed|approved|reviewed)-by: *+(.++)$", re.I | re.M)


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    author_email: str
    authored: str
    committer_email: str
    committed: str
    subject: str
    trailers: dict[str, str]  # `proposed`, `approved` and `reviewed`

    def proposer(self, roster: Roster) -> str:
        return self.trailers.get("proposed") or roster.by_email(self.author_email) or self.author

    def claimed_users(self, roster: Roster) -> set[str]:
        """Everyone that it says it is from; "" for a stranger."""
        return set(filter(None, (self.trailers.get("proposed"), roster.by_email(self.author_email)))) or {""}


class Approval(NamedTuple):
    proposed_by: str
    approved_by: str  # "" where git does not record it, as after a squash on a host
    approved_on: str


def own_emails(git: Git) -> tuple[str, ...]:
    """The address that the user commits with, if they have set one."""
    email = os.environ.get("GIT_AUTHOR_EMAIL") or git.attempt("config", "user.email")
    return (email.lower(),) if email else ()


def log(git: Git, *arguments: str) -> list[Commit]:
    fields = git("log", "-z", "--no-show-signature", f"--format={_FORMAT}", *arguments).split("\0")
    records = zip(*[iter(fields)] * 9, strict=False)
    return [
        Commit(commit, parents.split(), name, email, authored, committer, committed, subject, _trailers(body))
        for commit, parents, name, email, authored, committer, committed, subject, body in records
    ]


def _trailers(message: str) -> dict[str, str]:
    unquoted = re.sub(r"(?ms)^(`{3,}+).*?(?:^\1|\Z)", "", message)  # the memory that is proposed may say anything
    return {name.lower(): value.strip() for name, value in _TRAILER.findall(unquoted)}


def approval(git: Git, revision: str, roster: Roster) -> Approval:
    """Who proposed and who approved a commit of the default branch: a merge, a squash or a direct push."""
    [commit] = log(git, "-1", revision)
    if is_merge := len(commit.parents) > 1:
        [proposal] = log(git, "-1", commit.parents[1])
        merger = roster.by_email(commit.author_email) or commit.author
    else:
        proposal, merger = commit, roster.by_email(commit.committer_email)
    proposer = proposal.proposer(roster)
    named = commit.trailers.get("approved") or commit.trailers.get("reviewed") or ""
    named = roster.by_email(named.partition("<")[2].rstrip(">")) or named
    is_direct = not is_merge and commit.committer_email == commit.author_email
    return Approval(proposer, named or ("" if is_direct else merger), commit.committed)
