"""Who proposed and approved a commit. Git does not verify names, so this is only as sure as the host's push rules."""

import os
import re
from typing import NamedTuple

from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.git_history import Commit, History
from agentmem_cli.workspace.roster import Roster

PROPOSED_BY, APPROVED_BY, REVIEWED_BY = "Proposed-by", "Approved-by", "Reviewed-by"


class Approval(NamedTuple):
    proposed_by: str
    approved_by: str  # "" where git does not record it, as after a squash on a host
    approved_on: str


def own_emails(git: Git) -> tuple[str, ...]:
    """The address that the user commits with, if they have set one."""
    email = os.environ.get("GIT_AUTHOR_EMAIL") or git.attempt("config", "user.email")
    return (email.lower(),) if email else ()


def trailer(commit: Commit, name: str) -> str:
    """It may be anywhere in the message, since a host that squashes adds lines of its own after ours."""
    message = markdown.without_fences(commit.message)  # The quoted memory could hold a forged trailer.
    values = re.findall(rf"(?im)^{name}: *+(.++)$", message)
    return str(values[-1]).strip() if values else ""


def proposer(commit: Commit, roster: Roster) -> str:
    return trailer(commit, PROPOSED_BY) or roster.by_email(commit.author_email) or commit.author


def claimed_users(commit: Commit, roster: Roster) -> set[str]:
    """The users that its trailer and its address name, or {""} for a stranger."""
    users = {trailer(commit, PROPOSED_BY), roster.by_email(commit.author_email)} - {""}
    return users or {""}


def approval(history: History, revision: str, roster: Roster) -> Approval:
    """Of a commit on the default branch: a merge, a squash or a direct push."""
    [commit] = history.log("-1", revision)
    if len(commit.parents) > 1:
        [proposal] = history.log("-1", commit.parents[1])
        merger = roster.by_email(commit.author_email) or commit.author
    elif commit.committer_email != commit.author_email:
        proposal, merger = commit, roster.by_email(commit.committer_email)
    else:
        proposal, merger = commit, ""
    approver = trailer(commit, APPROVED_BY) or trailer(commit, REVIEWED_BY)
    approver_email = approver.partition("<")[2].rstrip(">")
    return Approval(proposer(proposal, roster), roster.by_email(approver_email) or approver or merger, commit.committed)
