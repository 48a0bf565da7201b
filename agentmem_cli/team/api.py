"""`memory.teams`. It imports all of the package, so hooks call `status.sync_soon` instead."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.team import (
    audiences,
    checks,
    clones,
    join,
    membership,
    propose,
    recovery,
    review,
    share,
    status,
    sync,
)
from agentmem_cli.team.audiences import Reader
from agentmem_cli.team.clones import Clone
from agentmem_cli.team.findings import Finding
from agentmem_cli.team.in_repo import create as in_repo_create
from agentmem_cli.team.in_repo.local_team import LocalTeam
from agentmem_cli.team.in_repo.repository import CodeRepository, repository_of
from agentmem_cli.team.in_repo.status import team_in_repo
from agentmem_cli.team.propose import Base, Preview, Proposed
from agentmem_cli.team.review import Proposal
from agentmem_cli.team.status import Team
from agentmem_cli.team.sync import Synced
from agentmem_cli.workspace import roster
from agentmem_cli.workspace.assets import Asset

log = logging.getLogger("agentmem")


@dataclass(frozen=True, slots=True)
class Access:
    id: str
    team: str
    visibility: str
    acl: Sequence[str]
    readers: Sequence[Reader]
    note: str  # Who else could read it, beyond `readers`.
    copies: Sequence[Asset] = ()  # of a personal asset, that teams have merged; their readers count among its own
    proposed_to: Sequence[str] = ()  # the teams where a proposal of it was open at the last sync


class Teams:
    """Wherever `team` is optional, it is needed only by someone who is in several."""

    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle, self._root, self._user = handle, handle.workspace.root, handle.user

    # Joining and leaving

    def list(self) -> Sequence[Team]:
        """Those that were joined, and the one in this project's repository."""
        joined, local = status.joined_teams(self._handle), team_in_repo(self._handle)
        return [*joined, local] if local else joined

    def create(self, name: str, url: str, *, install_from: str = "", email: str = "", handle: str = "") -> Team:
        """Start a team on an empty remote, with the user as its admin. Its CI installs agentmem from `install_from`."""
        self._require_person("create a team")
        return self._joined(join.create(self._handle.actor(), name, url, install_from, email, handle))

    def create_in_repo(self, name: str, *, install_from: str = "", rules_for: Sequence[str] = ()) -> Sequence[str]:
        """Start a team in the project's own repository. Returns the files that it wrote, for the user to commit."""
        self._require_person("create a team")
        repository = repository_of(self._handle)
        if repository is None:
            raise UsageError("--in-repo needs a checkout of the code's repository: run it there")
        if name.lower() in self._names():
            raise AgentmemError(f"you have a team called {name.lower()} already: choose another name")
        written = in_repo_create.create(repository, name, install_from, rules_for)
        LocalTeam.find(self._handle)  # This reserves its name in the workspace.
        return written

    def join(self, url: str, name: str = "") -> Team:
        self._require_person("join a team")
        clone = join.join(self._handle.actor(), url, name)
        team = self._joined(clone)
        join.warn_of_namesake(clone, self._user)
        return team

    def leave(self, team: str) -> Path:
        """Stop recalling a team's memory here. Returns the folder that its clone was moved to."""
        self._require_person("leave a team")
        self._refuse_local(team)
        return join.leave(clones.find(self._root, team))

    def access(self, reference: str) -> Access:
        """Who can read an asset, and why."""
        asset = self._handle.read(lambda view: view.get(reference))
        copies = self._handle.read(lambda view: audiences.merged_copies(view, asset))
        rosters = roster.read_all(self._root)[0]
        readers: dict[str, Reader] = {}
        for file in (asset, *copies):
            for reader in audiences.readers(file, rosters.get(file.team, roster.Roster())):
                readers.setdefault(str(reader), reader)
        proposed_to = self._proposed_to(asset)
        note = _access_note(asset, copies, proposed_to)
        return Access(asset.id, asset.team, asset.visibility, asset.acl, [*readers.values()], note, copies, proposed_to)

    # Proposing: each `preview` sends nothing, and `propose` sends exactly what one of them showed

    def preview(
        self,
        *selectors: str,
        team: str | None = None,
        visibility: str = "",
        acl: Sequence[str] = (),
        evidence: bool | None = None,
        overwrite: bool = False,
        text: str | None = None,
        fields: Mapping[str, object] = {},
    ) -> Preview:
        """Preview sharing personal assets, or changing one of the team's with `text`, `fields` or a new audience."""
        self._require_person("share")
        options = share.Options(visibility, [acl] if isinstance(acl, str) else acl, evidence, overwrite, text, fields)
        chosen = self._handle.read(lambda view: share.selected(view, selectors))
        team = self._team_for(chosen, team)
        if local := self._local(team):
            return local.preview_share(chosen, options)
        base = self._base(team)
        return self._handle.read(lambda view: share.share(view, base, chosen, options))

    def preview_unshare(self, *selectors: str, team: str | None = None) -> Preview:
        self._require_person("unshare")
        chosen = self._handle.read(lambda view: share.selected(view, selectors))
        team = self._team_for(chosen, team)
        if local := self._local(team):
            return local.preview_unshare(chosen)
        return share.unshare(self._base(team), chosen)

    def preview_add(
        self, *users: str, team: str | None = None, role: str = "", emails: Sequence[str] = (), handle: str = ""
    ) -> Preview:
        """Preview adding members, or changing their role, addresses or handle."""
        self._require_person("change a roster")
        return membership.add(self._base(team), users, role, emails, handle)

    def preview_remove(self, *users: str, team: str | None = None, transfer_to: str = "") -> Preview:
        self._require_person("change a roster")
        return membership.remove(self._base(team), users, transfer_to)

    def propose(self, preview: Preview) -> Proposed:
        self._require_person("share")
        if not preview.edits:
            raise AgentmemError(f"there is nothing to propose: {preview.team} has all of this as it is")
        if preview.work_tree:
            return LocalTeam(self._handle, CodeRepository(Path(preview.work_tree)), preview.team).save(preview)
        return propose.send(self._handle, self._clone(preview.team), preview)

    def share(self, *selectors: str, **options: Any) -> Proposed:
        """`preview`, then `propose`. The next three are the same for the other previews."""
        return self.propose(self.preview(*selectors, **options))

    def unshare(self, *selectors: str, team: str | None = None) -> Proposed:
        return self.propose(self.preview_unshare(*selectors, team=team))

    def add(self, *users: str, **options: Any) -> Proposed:
        return self.propose(self.preview_add(*users, **options))

    def remove(self, *users: str, **options: Any) -> Proposed:
        return self.propose(self.preview_remove(*users, **options))

    # Reviewing

    def proposals(self, team: str | None = None, *, fetch: bool = True) -> Sequence[Proposal]:
        """What is open, in every team unless one is named. Without `fetch`, as of the last sync."""
        self._require_person("review")
        bases = (Base.latest(clone, self._user, fetch) for clone in self._clones(team, recover=fetch))
        return [proposal for base in bases for proposal in review.proposals(base)]

    def proposal(self, name: str | None = None, team: str | None = None) -> Proposal:
        """By its id, its branch, or the id of an asset in it; with no name, the only one."""
        self._require_person("review")
        bases = (Base.latest(clone, self._user) for clone in self._clones(team))
        return review.pick([found for base in bases for found in review.proposals(base, name)], name)

    def accept(self, name: str | None = None, team: str | None = None) -> Proposal:
        """Merge it into the default branch, and sync."""
        self._handle.actor().require_own_hand("accept a proposal")
        chosen = self.proposal(name, team)
        clone = self._clone(chosen.team)
        review.accept(clone, self._user, chosen.commit)
        synced = sync.sync(clone, self._handle.actor().viewer, report=False, fetch=False)
        if synced.error:
            log.warning("accepted, but not synced: %s", synced.error)
        return chosen

    def reject(self, name: str | None = None, team: str | None = None) -> Proposal:
        chosen = self.proposal(name, team)
        review.reject(self._base(chosen.team, fetch=False), chosen)
        return chosen

    def check(self, base: str | None = None) -> Sequence[Finding]:
        """The personal workspace's own files. `team.checks.of_checkout` checks a team's, and needs no workspace."""
        return self._handle.read(lambda view: checks.of_workspace(view, base))

    # Syncing

    def sync(self, team: str | None = None, *, report: bool = True) -> Sequence[Synced]:
        """Every team unless one is named. One that fails has its `error`, and does not stop the others."""
        local = LocalTeam.find(self._handle) if report else None  # The code's remote is never called unasked.
        if local and local.is_called(team):
            return [local.sync()]
        results = [sync.sync(clone, self._handle.actor().viewer, report) for clone in self._clones(team)]
        return [*results, local.sync()] if local and not team else results

    def sync_soon(self) -> bool:
        """Start a sync in the background, unless one was tried lately. It never raises, and never waits."""
        return status.sync_soon(self._handle)

    def _proposed_to(self, asset: Asset) -> Sequence[str]:
        """`shared` is written when a proposal is sent, and so does not say what became of it."""
        teams = [] if self._handle.agent else [team for team in asset.list_field("shared") if team in self._names()]
        return [team for team in teams if any(one.is_called(asset.id) for one in self.proposals(team, fetch=False))]

    def _require_person(self, action: str) -> None:
        self._handle.actor().require_person(action)

    def _names(self) -> Sequence[str]:
        return [folder.name for folder in status.clone_folders(self._root)]

    def _team_for(self, chosen: Sequence[Asset], team: str | None) -> str | None:
        """The team that is named, else the one that these assets belong to, else the only one."""
        if team:
            return team
        local = LocalTeam.find(self._handle)
        names = [*self._names(), *([local.name] if local else [])]
        team = share.team_of(chosen, names)
        if team is None and len(names) > 1:
            raise UsageError(f"say which team with --team: {', '.join(names)}")
        return team or next(iter(names), None)

    def _local(self, team: str | None) -> LocalTeam | None:
        """The team in this project's repository, if it has this name."""
        local = None if team in self._names() else LocalTeam.find(self._handle)
        return local if local and local.is_called(team) else None

    def _refuse_local(self, team: str | None) -> None:
        """For the commands on a roster or a proposal, when they can only mean the team in this repository."""
        local = None if team in self._names() else LocalTeam.find(self._handle)
        if local and (local.is_called(team) or not (team or self._names())):
            raise AgentmemError(
                f"{local.name} lives in this repository: whoever can read that is a member,"
                " and changes are reviewed in its pull requests"
            )

    def _clone(self, team: str | None) -> Clone:
        self._refuse_local(team)
        recovery.finish_interrupted(self._handle)
        return clones.find(self._root, team)

    def _clones(self, team: str | None, recover: bool = True) -> Sequence[Clone]:
        """The one that is named, or all. Recovering may contact a remote."""
        if recover:
            recovery.finish_interrupted(self._handle)
        if team:
            self._refuse_local(team)
        return [clones.find(self._root, team)] if team else clones.find_all(self._root)

    def _base(self, team: str | None, fetch: bool = True) -> Base:
        return Base.latest(self._clone(team), self._user, fetch)

    def _joined(self, clone: Clone) -> Team:
        if error := clone.state.get("error"):
            raise AgentmemError(f"joined {clone.name}, but could not sync it: {error}")
        return next(team for team in self.list() if team.name == clone.name)


def _access_note(asset: Asset, copies: Sequence[Asset], proposed_to: Sequence[str]) -> str:
    if asset.team:
        return f"Whoever can clone the repository of {asset.team} can read the file itself."
    notes = [
        f"Its copy {copy.team}/{asset.id} is recalled in its place, and whoever can clone that repository can read it."
        for copy in copies
    ]
    notes += [f"It is proposed to {team}, whose reviewers see the proposal." for team in proposed_to]
    accounted_for = {*proposed_to, *(copy.team for copy in copies)}
    notes += [
        f"It was proposed to {team} once, but no copy that you can read is merged there."
        for team in asset.list_field("shared")
        if team not in accounted_for
    ]
    return " ".join(notes) or "It is in no team's repository, so its visibility lets nobody else in."
