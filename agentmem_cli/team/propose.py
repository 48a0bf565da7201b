"""Previewing a proposal in memory, and then sending exactly what the preview showed."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentmem_cli.errors import AgentmemError, DeniedError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team import audiences, authors, checks, descriptions, effects, hosts, merges, remote
from agentmem_cli.team.clones import MERGED, PROPOSED, Clone
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.findings import WARNING, Finding, errors, line_of
from agentmem_cli.team.trees import Edits, File, Tree, repo_path
from agentmem_cli.workspace.access import Viewer, grant
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.text import decode_text, digest, slug

log = logging.getLogger("agentmem")


@dataclass(frozen=True)
class Target:
    """The files that a proposal changes. For a team in a code repository, those are the work tree's."""

    commit: str  # of a work tree: a digest of the files
    tree: Tree
    viewer: Viewer  # the proposer, with the role that this tree gives them

    @property
    def team(self) -> str:
        return self.tree.team

    @property
    def role(self) -> str | None:
        return self.viewer.roles.get(self.team)

    def require_member(self) -> None:
        if not self.viewer.roles:
            user = self.viewer.user
            raise DeniedError(f"{user} is not on the roster of {self.team}: `agentmem team add {user}` proposes it")

    def hand_edit(self, asset: Asset) -> File | None:
        """The user's edit of one of the team's files, if it is not in `tree`."""
        return None

    def has_changed_since_sync(self, path: str) -> bool:
        """Whether `tree` has a version of this file that the user has not had the chance to read."""
        return False


@dataclass(frozen=True)
class Base(Target):
    """Where a proposal to a team with a repository of its own starts: the tip of its default branch."""

    clone: Clone

    @classmethod
    def latest(cls, clone: Clone, user: str, fetch: bool = True) -> "Base":
        """Offline, or without `fetch`, it is the latest that this clone has seen."""
        with clone.locked():
            try:
                commit = clone.fetch() if fetch else clone.set_default_branch(clone.branch)
            except remote.RemoteError as error:
                log.warning("%s; going by what was fetched last", error)
                commit = clone.set_default_branch(clone.branch)
        tree = clone.tree(commit)
        return cls(commit, tree, audiences.viewer_in(clone.name, tree.roster, user), clone)

    def hand_edit(self, asset: Asset) -> File | None:
        if asset.team != self.team:
            return None
        edited = File.at(self.clone.folder / repo_path(asset))
        synced = self.clone.history.file_at(MERGED, repo_path(asset))
        return edited if edited.is_regular and edited.data != synced else None

    def has_changed_since_sync(self, path: str) -> bool:
        return self.clone.history.file_at(MERGED, path) != self.tree.files[path].data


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
    work_tree: str = ""  # For a team in a code repository: where the files are written. Nothing is sent then.
    generated: Sequence[str] = ()  # the paths there that change with them, such as AGENTS.md

    @property
    def digest(self) -> str:
        """The same for two previews only if they send the same."""
        sent = [f"{path} {file and (file.mode, file.data.hex())}" for path, file in sorted(self.edits.items())]
        return digest(self.team, self.description, *sent)

    def to_json(self) -> dict[str, Any]:
        public = ("team", "branch", "title", "description", "files", "changes", "findings", "notes", "digest")
        return {name: getattr(self, name) for name in (*public, "work_tree", "generated")}


@dataclass(frozen=True, slots=True)
class Proposed:
    id: str  # what `review` calls it
    team: str
    branch: str
    title: str
    url: str  # of the pull request, if one was opened
    next_step: str


class Push(NamedTuple):
    """Kept in the clone's state while a proposal is sent, so that the next command can finish after a kill."""

    commit: str
    title: str
    description: str
    originals: dict[str, str]


def preview(base: Target, edits: Edits, notes: Sequence[str] = (), originals: Mapping[str, str] = {}) -> Preview:
    before, user = base.tree, base.viewer.user
    after = before.edited(edits)
    edits = before.edits_to(after)
    findings = checks.of_proposal(before, merges.Merge(after, []), lambda _: {user})
    if problems := errors(findings):
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        raise AgentmemError(f"nothing was sent: {problems[0]}{more}")
    changes = effects.between(before, after, effects.for_proposer(base.viewer))
    withheld = {path for path, old in before.assets.items() if not grant(base.viewer, old.audience)}
    files = {path: None if file is None else _preview_text(file, path in withheld) for path, file in edits.items()}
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


def _preview_text(file: File, is_withheld: bool) -> str:
    if is_withheld:
        return "(only its fields change, and its text is not yours to read)"
    return f"(binary, {len(file.data):,} bytes)" if file.is_binary else decode_text(file.data)


def _branch(user: str, changes: list[Effect]) -> str:
    """The same assets give the same branch, so that proposing them again updates the open request."""
    main = descriptions.main_effects(changes)
    names = sorted(f"member-{change.id}" if change.kind == "member" else change.id for change in main)
    is_one_plain_name = len(names) == 1 and slug(names[0]) == names[0]
    return f"agentmem/{slug(user)}/{names[0] if is_one_plain_name else digest(*names, length=10)}"


def send(handle: WorkspaceHandle, clone: Clone, preview: Preview) -> Proposed:
    message = f"{preview.title}\n\n{preview.description}\n{authors.PROPOSED_BY}: {handle.user}\n"
    with clone.locked():
        commit = clone.commit(preview.edits, message, [preview.base], handle.user)
        push = Push(commit, preview.title, preview.description, preview.originals)
        clone.update_state(share=push._asdict())
        try:
            branch = _push(clone, commit, preview.branch, handle.user)
        except remote.RemoteError as error:
            clone.update_state(share=None)
            advice = "Nothing was proposed and nothing is lost: run the command again later"
            raise type(error)(f"{error}. {advice}") from error
        url = _after_push(handle, clone, push, branch)
    if url:
        step = f"It is recalled once it is merged: {url}"
    elif page := hosts.new_request_page(clone, branch):
        step = f"Open the pull request at {page}"
    else:
        who = "An admin" if ROSTER in preview.edits else "An admin or a reviewer"
        step = f"{who} takes it with `agentmem review {commit[:8]} --accept`."
    return Proposed(commit[:8], clone.name, branch, preview.title, url, step)


def _push(clone: Clone, commit: str, branch: str, user: str) -> str:
    """Replace the user's earlier proposal on that branch, or else start another branch. Returns the one used."""
    earlier = clone.branches().get(branch, "")
    if not earlier or authors.trailer(clone.history.log("-1", earlier)[0], authors.PROPOSED_BY) == user:
        with suppress(remote.BranchMovedError):  # A remote that forbids force pushes answers this too.
            clone.push(commit, branch, replacing=earlier)
            return branch
    branch = f"{branch}-{commit[:6]}"
    clone.push(commit, branch, replacing="")
    return branch


def finish_interrupted(handle: WorkspaceHandle, clone: Clone) -> None:
    """Finish a killed `send` if its push arrived, and drop it if not. The caller holds the clone's lock."""
    push, tip = Push(**clone.state["share"]), clone.fetch()
    branch_of = {commit: branch for branch, commit in clone.branches().items() if branch != clone.branch}
    if push.commit in branch_of or clone.has_merged(f"{push.commit}^", push.commit, tip):
        _after_push(handle, clone, push, branch_of.get(push.commit, ""))
        log.warning("finished sending an interrupted proposal to %s: %s", clone.name, push.title)
    else:
        clone.update_state(share=None)
        log.warning("an interrupted proposal is not open at %s, so make it again: %s", clone.name, push.title)


def _after_push(handle: WorkspaceHandle, clone: Clone, push: Push, branch: str) -> str:
    """Each step is safe to repeat. `branch` is "" if it is merged and gone. Returns the pull request's address."""
    url = ""
    if branch:
        clone.git("update-ref", PROPOSED + branch, push.commit)
        url = hosts.open_request(clone, branch, push.title, push.description)
    try:
        if push.originals:
            handle.write(lambda view: mark_shared(view, clone.name, push.originals))
    except AgentmemError as error:
        log.warning("the proposal was sent, but your own files were not marked as shared: %s", error)
    clone.update_state(share=None)
    return url


def mark_shared(view: View, team: str, shared_ids: Mapping[str, str]) -> None:
    """Give each personal file the id of its copy, so that the copy takes its place once it is merged."""
    originals = [asset for asset in map(view.find, shared_ids) if asset]
    renamed = {name: shared_ids[asset.path] for asset in originals for name in (asset.id, asset.path)}
    with view.workspace.change(f"Share with {team}") as change:
        for asset in originals:
            teams = list(dict.fromkeys([*asset.list_field("shared"), team]))
            change.edit(asset.path, {"id": renamed[asset.path], "shared": teams})
        for loadout in view.assets(Scope.everything("loadout")):
            equipment = [renamed.get(name, name) for name in loadout.list_field("equip")]
            if not loadout.team and not loadout.problem and equipment != loadout.list_field("equip"):
                change.edit(loadout.path, {"equip": equipment})
