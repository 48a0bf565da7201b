"""`share`, `unshare` and `sync` for the team in this work tree. The proposal is the user's own next commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentmem_cli.errors import ConflictError, DeniedError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.team import effects, propose, remote, share, validation
from agentmem_cli.team.in_repo import generated, settings, writing
from agentmem_cli.team.in_repo.repository import SETTINGS, CodeRepository, repository_of
from agentmem_cli.team.in_repo.status import team_in_repo
from agentmem_cli.team.propose import Preview, Proposed, Target
from agentmem_cli.team.sync import Synced
from agentmem_cli.team.trees import Edits, Tree
from agentmem_cli.workspace import mirror_update, mirrors
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.layout import IN_REPO
from agentmem_cli.workspace.roster import Roster
from agentmem_cli.workspace.text import digest


@dataclass(frozen=True)
class LocalTeam:
    handle: WorkspaceHandle
    repository: CodeRepository
    name: str  # in this workspace, where another team may have had its own name first

    @classmethod
    def find(cls, handle: WorkspaceHandle) -> "LocalTeam | None":
        """The team in the work tree, or else on the default branch, of the project that the user is in."""
        repository = repository_of(handle)
        if repository is None:
            return None
        if repository.has_team:
            team = settings.parse(Tree("", repository.files([SETTINGS])).text(SETTINGS))
            roster = Roster(team.id, name=team.name)
            mirror_update.reserve(handle.workspace, handle.project, repository.git_folder, roster)
        for mirror in handle.current_mirrors().values():
            if mirror.project == handle.project and (repository.has_team or mirror.commit):
                return cls(handle, repository, mirror.name)
        return None

    def is_called(self, name: str | None) -> bool:
        return name is not None and name.lower() == self.name

    def preview_share(self, chosen: Sequence[Asset], options: share.Options) -> Preview:
        self._require_public(chosen, options)
        target = self._target()
        return self._completed(target, self.handle.read(lambda view: share.share(view, target, chosen, options)))

    def preview_unshare(self, chosen: Sequence[Asset]) -> Preview:
        target = self._target()
        return self._completed(target, share.unshare(target, chosen))

    def save(self, preview: Preview) -> Proposed:
        # The workspace's lock keeps two shares from each leaving the other's rule out of the block.
        with self.handle.workspace.change(""):
            target = self._target()
            if target.commit != preview.base:
                raise ConflictError(f"{IN_REPO}/ has changed since the preview, so nothing was written: try again")
            update = generated.update_of_sound(self.repository, target.tree.edited(preview.edits))
            edits = _in_work_tree(preview.edits) | update.edits
            writing.require_writable(self.repository, edits)
            if preview.originals:
                self.handle.write(lambda view: propose.mark_shared(view, self.name, preview.originals))
            writing.write(self.repository, edits)
        step = "Commit it with your change. It holds for everyone once it is on the default branch."
        return Proposed("", self.name, "", preview.title, "", step)

    def sync(self) -> Synced:
        before = self._merged()
        try:
            self.repository.fetch_default_branch()
        except remote.RemoteError as error:
            return Synced(self.name, error=str(error))
        team = team_in_repo(self.handle)
        notes = [team.problem] if team and team.problem else []
        if notes and not self.repository.default_commit():
            return Synced(self.name, error=notes[0])
        viewer = self.handle.actor().viewer
        changes = effects.between(before, self._merged(), effects.for_reader(viewer, viewer))
        return Synced(self.name, [change for change in changes if change.kind != "file"], notes)

    def _merged(self) -> Tree:
        commit = self.repository.default_commit()
        return self.repository.tree(self.name, commit) if commit else Tree(self.name)

    def _target(self) -> Target:
        if not self.repository.has_team:
            raise ConflictError(f"this branch has no {IN_REPO}/ yet: merge the default branch into it first")
        tree = self.repository.tree(self.name)
        fingerprint = digest(*(f"{path} {file.data.hex()}" for path, file in tree.files.items()))
        return Target(fingerprint, tree, Viewer(self.handle.user, "", {self.name: mirrors.ROLE}))

    def _require_public(self, chosen: Sequence[Asset], options: share.Options) -> None:
        if options.acl or options.visibility.lower() not in ("", "team"):
            raise DeniedError(validation.NO_LIMITS_IN_REPO)
        for asset in chosen:
            if asset.team:
                continue
            if asset.visibility in ("restricted", "agent") and not options.visibility:
                raise DeniedError(f"{asset.id} is {asset.visibility}, and {validation.NO_LIMITS_IN_REPO}")
            if asset.project not in ("", self.handle.project):
                raise DeniedError(f"{asset.id} is about {asset.project}, and this team's memory holds only here")

    def _completed(self, target: Target, preview: Preview) -> Preview:
        """The preview with the work tree's paths and the generated files, once it is known that all can be written."""
        preview = replace(preview, branch="", work_tree=str(self.repository.top))
        if not preview.edits:
            return preview
        self._require_current(target.tree, preview.edits)
        update = generated.update_of_sound(self.repository, target.tree.edited(preview.edits))
        edits = _in_work_tree(preview.edits) | update.edits
        writing.require_writable(self.repository, edits)
        notes = [f"{path} was not written by agentmem, and is left as it is." for path in update.left_alone]
        notes += generated.dropped_lines(self.repository, target.tree, update.edits)
        if ignored := self.repository.ignored(path for path, file in edits.items() if file):
            notes.append(f"Git ignores {', '.join(sorted(ignored))}: teammates get that only after `git add --force`.")
        return replace(
            preview,
            files={f"{IN_REPO}/{path}": text for path, text in preview.files.items()},
            findings=[replace(finding, path=f"{IN_REPO}/{finding.path}") for finding in preview.findings],
            notes=[*preview.notes, *notes],
            generated=sorted(update.edits),
        )

    def _require_current(self, before: Tree, edits: Edits) -> None:
        """Refuse what is sure to end in a merge conflict."""
        commit = self.repository.default_commit()
        fork = commit and self.repository.history.merge_base(commit, "HEAD")
        if not fork:
            return
        merged, after = self._merged(), before.edited(edits)
        # An asset's file is named for its first words, so the default branch may have it under another name.
        by_id = [merged.paths.get(asset.id) for asset in map(after.asset, edits) if asset]
        for path, file in self.repository.tree(self.name, fork).edits_to(merged).items():
            if (path in edits or path in by_id) and file != before.files.get(path):
                raise ConflictError(f"the default branch has changed {IN_REPO}/{path}: merge it into this one first")


def _in_work_tree(edits: Edits) -> Edits:
    return {f"{IN_REPO}/{path}": file for path, file in edits.items()}
