"""A proposal: what it would send, worked out in memory, and then sending exactly that."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentmem_cli.errors import AgentmemError, DeniedError
from agentmem_cli.team import audiences, authors, checks, descriptions, effects, hosts, merges, remote
from agentmem_cli.team.clones import PROPOSED, Clone
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.findings import WARNING, Finding, errors, line_of
from agentmem_cli.team.trees import Edits, File, Tree
from agentmem_cli.workspace.access import Viewer, grant
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.text import decode_text, digest, slug

log = logging.getLogger("agentmem")


@dataclass(frozen=True)
class Base:
    """Where a proposal starts: the tip of a team's default branch."""

    clone: Clone
    commit: str
    tree: Tree
    viewer: Viewer  # the proposer, with the role that this tree gives them

    @classmethod
    def latest(cls, clone: Clone, user: str, fetch: bool = True) -> "Base":
        """Offline, or without `fetch`, it is the latest that this clone has seen."""
        with clone.locked():
            try:
                commit = clone.fetch() if fetch else clone.follow(clone.branch)
            except remote.RemoteError as error:
                log.warning("%s; going by what was fetched last", error)
                commit = clone.follow(clone.branch)
        tree = clone.tree(commit)
        return cls(clone, commit, tree, audiences.viewer_in(clone.name, tree.roster, user))

    @property
    def role(self) -> str | None:
        return self.viewer.roles.get(self.clone.name)

    def require_member(self) -> None:
        if not self.viewer.roles:
            user, team = self.viewer.user, self.clone.name
            raise DeniedError(f"{user} is not on the roster of {team}: `agentmem team add {user}` proposes it")


@dataclass(frozen=True)
class Preview:
    """All that a proposal would send. Nothing has left yet."""

    team: str
    branch: str
    title: str
    description: str
    files: dict[str, str | None]  # each file's whole text; None for one that is removed
    changes: list[Effect]
    findings: list[Finding]  # warnings: there is no preview of a proposal with errors
    notes: list[str]  # what stays home, and what else the proposer should know
    base: str = field(repr=False)
    edits: Edits = field(repr=False)
    originals: dict[str, str] = field(repr=False)  # the personal files, each with the id that it is shared by

    @property
    def digest(self) -> str:
        """The same for two previews only if they send the same."""
        sent = [f"{path} {file and (file.mode, file.data.hex())}" for path, file in sorted(self.edits.items())]
        return digest(self.team, self.description, *sent)

    def to_json(self) -> dict[str, Any]:
        public = ("team", "branch", "title", "description", "files", "changes", "findings", "notes", "digest")
        return {name: getattr(self, name) for name in public}


@dataclass(frozen=True, slots=True)
class Proposed:
    id: str  # what `review` calls it
    team: str
    branch: str
    title: str
    url: str  # of the pull request, if one was opened
    next_step: str


def preview(base: Base, edits: Edits, notes: Sequence[str] = (), originals: Mapping[str, str] = {}) -> Preview:
    before, user = base.tree, base.viewer.user
    after = before.edited(edits)
    edits = before.edits_to(after)
    findings = checks.of_proposal(before, merges.Merge(after, []), lambda _: {user})
    if faults := errors(findings):
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise AgentmemError(f"nothing was sent: {faults[0]}{more}")
    changes = effects.between(before, after, effects.for_proposer(base.viewer))
    withheld = {path for path in edits if (old := before.asset(path)) and not grant(base.viewer, old.audience)}
    files = {path: None if file is None else _shown(file, path in withheld) for path, file in edits.items()}
    return Preview(
        team=before.team,
        branch=_branch(user, changes),
        title=descriptions.title(changes),
        description=descriptions.description(changes, after),
        files=files,
        changes=changes,
        findings=[*findings, *_lost_access(after, before, edits.keys() - withheld)],
        notes=list(notes),
        base=base.commit,
        edits=edits,
        originals=dict(originals),
    )


def _lost_access(after: Tree, before: Tree, paths: Iterable[str]) -> Iterator[Finding]:
    """A new audience replaces the old one, so warn of each member whom it leaves out."""
    for path in sorted(paths):
        old, new = before.asset(path), after.asset(path)
        if not (old and new) or (old.visibility, old.acl) == (new.visibility, new.acl):
            continue
        if lost := audiences.lost_readers(old, new, after.roster):
            message = f"{', '.join(map(str, lost))} would lose access to {new.id}"
            yield Finding(path, line_of(after.text(path), "visibility"), "lost-access", message, WARNING)


def _shown(file: File, is_withheld: bool) -> str:
    if is_withheld:
        return "(only its fields change, and its text is not yours to read)"
    return f"(binary, {len(file.data):,} bytes)" if file.is_binary else decode_text(file.data)


def _branch(user: str, changes: list[Effect]) -> str:
    """The same assets give the same branch, so that proposing them again updates the open request."""
    names = [f"member-{change.id}" for change in changes if change.kind == "member"]
    names = names or [change.id for change in changes if change.kind != "file" and not change.replaced_by]
    names = sorted(names or (change.id for change in changes))
    topic = slug(names[0]) if len(names) == 1 else ""
    return f"agentmem/{slug(user)}/{topic if [topic] == names else digest(*names, length=10)}"


def send(clone: Clone, shown: Preview, user: str) -> Proposed:
    if not shown.edits:
        raise AgentmemError(f"there is nothing to propose: {shown.team} has all of this as it is")
    message = f"{shown.title}\n\n{shown.description}\n{authors.PROPOSED_BY}: {user}\n"
    with clone.locked():
        commit, branch = clone.commit(shown.edits, message, [shown.base], user), shown.branch
        earlier = clone.branches().get(branch, "")
        if earlier and authors.log(clone.git, "-1", earlier)[0].trailers.get("proposed") != user:
            branch, earlier = f"{branch}-{commit[:6]}", ""  # someone has built on that one
        try:
            branch = _push(clone, commit, branch, earlier)
        except remote.RemoteError as error:
            raise type(error)(
                f"{error}. Nothing was proposed and nothing is lost: run the command again later"
            ) from error
        clone.git("update-ref", PROPOSED + branch, commit)
    url = hosts.open_request(clone, branch, shown.title, shown.description)
    if url:
        step = f"It is recalled once it is merged: {url}"
    elif page := hosts.page_for(clone, branch):
        step = f"Open the pull request at {page}"
    else:
        who = "An admin" if ROSTER in shown.edits else "An admin or a reviewer"
        step = f"{who} takes it with `agentmem review {commit[:8]} --accept`."
    return Proposed(commit[:8], clone.name, branch, shown.title, url, step)


def _push(clone: Clone, commit: str, branch: str, earlier: str) -> str:
    try:
        clone.push(commit, branch, replacing=earlier)
    except remote.MovedOnError:  # or the remote lets no branch be replaced
        branch = f"{branch}-{commit[:6]}"
        clone.push(commit, branch, replacing="")
    return branch
