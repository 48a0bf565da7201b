"""Listing open proposals, and accepting or rejecting one without the help of a git host."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from agentmem_cli.errors import AgentmemError, ConflictError, DeniedError, NotFoundError, UsageError
from agentmem_cli.team import authors, checks, descriptions, effects, merges, remote
from agentmem_cli.team.clones import Clone
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.findings import Finding, errors
from agentmem_cli.team.propose import Base
from agentmem_cli.team.trees import Edits, is_asset
from agentmem_cli.workspace.roster import ROSTER

REVIEWERS = ("admin", "reviewer")
ACCEPT_ATTEMPTS = 3


@dataclass(frozen=True)
class Proposal:
    id: str  # The start of its commit's id, so an updated proposal cannot be accepted under the old one.
    team: str
    branch: str
    title: str
    proposed_by: str
    date: str
    changes: list[Effect]
    findings: list[Finding]
    commit: str = field(repr=False)
    edits: Edits = field(repr=False)  # to the default branch as it is now
    obstacle: str = ""  # why this user cannot accept it

    def to_json(self) -> dict[str, Any]:
        public = ("id", "team", "branch", "title", "proposed_by", "date", "changes", "findings")
        return {name: getattr(self, name) for name in public}

    def is_called(self, name: str) -> bool:
        return _is_name_of(self.branch, self.commit, name) or any(name == change.id for change in self.changes)


def proposals(base: Base, name: str | None = None) -> list[Proposal]:
    """Oldest first. A member sees of them only what they could read once merged. With `name`, others may be skipped."""
    branches = [(branch, commit) for branch, commit in base.clone.branches().items() if branch != base.clone.branch]
    named = [(branch, commit) for branch, commit in branches if name and _is_name_of(branch, commit, name)]
    return list(filter(None, (_proposal(base, branch, commit) for branch, commit in named or branches)))


def _is_name_of(branch: str, commit: str, name: str) -> bool:
    return name == branch or (len(name) >= 4 and commit.startswith(name))


def pick(found: Sequence[Proposal], name: str | None) -> Proposal:
    """By id, by branch, or by the id of an asset in it; with no name, the only one."""
    matches = [proposal for proposal in found if not name or proposal.is_called(name)]
    if not matches:
        reason = f"no open proposal is called {name!r}; if it was updated it has a new id"
        raise NotFoundError(f"{reason if name else 'no proposal is open'}: `agentmem review` lists them")
    if len(matches) > 1:
        raise UsageError(f"say which proposal: {', '.join(proposal.id for proposal in matches)}")
    return matches[0]


def _proposal(base: Base, branch: str, commit: str) -> Proposal | None:
    clone, viewer, roster = base.clone, base.viewer, base.tree.roster
    fork = clone.history.merge_base(base.commit, commit)
    if fork == commit:  # It is merged.
        return None
    commits = clone.history.log("--first-parent", f"{base.commit}..{commit}")
    tip = commits[0]
    # agentmem proposes one commit. Start at its parent, or a rewritten default branch would get its old history back.
    is_ours = authors.trailer(tip, authors.PROPOSED_BY) and len(tip.parents) == 1
    start = tip.parents[0] if is_ours else fork
    if not start:  # The branch has a history of its own, as gh-pages does.
        return None
    origin, proposed = clone.tree(start), clone.tree(commit)
    merge = merges.merge(origin, proposed, base.tree)
    edits = base.tree.edits_to(merge.tree)
    if not (edits or merge.outdated) or clone.has_merged(start, commit, base.commit):
        return None
    first = commits[-1] if start == fork else tip
    proposer = authors.proposer(first, roster)
    sees_all = proposer == viewer.user or base.role in REVIEWERS
    visible = effects.for_reviewer(viewer) if sees_all else effects.for_reader(viewer, viewer)
    sides = (origin, proposed) if merge.outdated else (base.tree, merge.tree)
    changes = effects.between(*sides, visible)
    if not sees_all and not (viewer.roles and changes):
        return None
    changed_by = partial(checks.users_who_changed, clone.history, f"{start}..{commit}", roster)
    findings = checks.of_proposal(base.tree, merge, changed_by)
    if start != fork:
        message = "the default branch was rewritten after this was proposed: propose it again"
        findings.insert(0, Finding(ROSTER, 1, "outdated-base", message))
    if not sees_all:
        findings = [finding for finding in findings if any(change.path == finding.path for change in changes)]
    title = first.subject if sees_all else descriptions.title(changes)
    proposal = Proposal(commit[:8], clone.name, branch, title, proposer, tip.authored, changes, findings, commit, edits)
    try:
        _require_acceptable(base, proposal)
    except AgentmemError as error:
        return replace(proposal, obstacle=str(error))
    return proposal


def accept(clone: Clone, user: str, commit: str) -> None:
    """If another proposal lands first, this one is checked again on top of it."""
    for attempt in range(ACCEPT_ATTEMPTS):
        base = Base.latest(clone, user, fetch=attempt > 0)
        with suppress(remote.BranchMovedError):
            return _merge(base, pick(proposals(base, commit), commit))
    raise ConflictError(f"the default branch of {clone.name} keeps changing: try again")


def _require_acceptable(base: Base, proposal: Proposal) -> None:
    clone, user = base.clone, base.viewer.user
    if base.role not in REVIEWERS:
        who = ", ".join(member.id for member in base.tree.roster.with_role(*REVIEWERS))
        raise DeniedError(f"only an admin or a reviewer of {clone.name} can accept a proposal: ask {who}")
    if base.role != "admin":
        if proposal.proposed_by == user:
            raise DeniedError("a reviewer's own proposal is for another reviewer, or an admin, to accept")
        if not all(is_asset(path) or path.startswith("skills/") for path in proposal.edits):
            raise DeniedError("only an admin can accept a change to the roster, or to files that are not memory")
    if problems := errors(proposal.findings):
        error = ConflictError if problems[0].rule == "outdated-base" else AgentmemError
        raise error(f"{proposal.id} cannot be accepted: {problems[0]}")


def _merge(base: Base, proposal: Proposal) -> None:
    _require_acceptable(base, proposal)
    clone, user = base.clone, base.viewer.user
    trailers = f"{authors.PROPOSED_BY}: {proposal.proposed_by}\n{authors.APPROVED_BY}: {user}\n"
    with clone.locked():
        # A longer branch is squashed: its earlier commits were not checked, and may hold what was taken out again.
        is_single = clone.history.is_ancestor(f"{proposal.commit}^", base.commit)
        parents = [base.commit, proposal.commit] if is_single else [base.commit]
        commit = clone.commit(proposal.edits, f"{proposal.title}\n\n{trailers}", parents, user)
        clone.update_state(review={"merge": commit, "branch": proposal.branch, "commit": proposal.commit})
        try:
            clone.push(commit, clone.branch)
        except remote.RemoteError as error:
            clone.update_state(review=None)
            if isinstance(error, remote.RefusedError):
                advice = f"The proposal stays open; if {clone.branch} is protected, merge it on the git host"
                raise remote.RefusedError(f"{error}. {advice}") from error
            raise
        _delete_merged_branch(clone, proposal.branch, proposal.commit)
        clone.update_state(review=None)


def finish_interrupted(clone: Clone) -> None:
    """If the merge of a killed `accept` arrived, delete the proposal's branch. The caller holds the clone's lock."""
    accepted = clone.state["review"]
    if clone.history.is_ancestor(accepted["merge"], clone.fetch()):
        _delete_merged_branch(clone, accepted["branch"], accepted["commit"])
    clone.update_state(review=None)


def _delete_merged_branch(clone: Clone, branch: str, commit: str) -> None:
    with suppress(remote.RemoteError):  # If it stays it does no harm, since a merged branch is not listed.
        clone.push("", branch, replacing=commit)


def reject(base: Base, proposal: Proposal) -> None:
    """Deletes its branch. The proposer may do that too, and keeps the commit in their own clone."""
    if base.role not in REVIEWERS and proposal.proposed_by != base.viewer.user:
        raise DeniedError(f"only an admin, a reviewer or its proposer can reject a proposal to {base.clone.name}")
    with base.clone.locked():
        base.clone.push("", proposal.branch, replacing=proposal.commit)
