"""One action on many assets, in one commit, with a dry run before it and an undo after it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from agentmem_cli.codegraph.staleness import renew_baseline
from agentmem_cli.curate import edit, forget, inbox
from agentmem_cli.curate.forget import Forgotten
from agentmem_cli.distill import summaries
from agentmem_cli.errors import AgentmemError, ConflictError, NotFoundError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team.audiences import merged_copies
from agentmem_cli.workspace import selectors, versions
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.text import counted, digest

ACTIONS = ("approve", "retire", "restore", "forget", *(f"inbox {action}" for action in inbox.ACTIONS))


class Skipped(NamedTuple):
    asset: Asset
    reason: str


class FileEdit(NamedTuple):
    path: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Batch:
    """What an action did, or in a dry run would do. Each asset is as it was before."""

    action: str
    assets: list[Asset]
    skipped: list[Skipped] = field(default_factory=list)
    superseded: list[Asset] = field(default_factory=list)  # by those that were approved
    still_recalled: list[Asset] = field(default_factory=list)  # the teams' copies of what was retired or forgotten
    forgotten: Forgotten | None = None
    edits: list[FileEdit] = field(default_factory=list, repr=False)  # for `undo`

    @property
    def stamps(self) -> dict[str, str]:
        """Pass these as `seen`, to do only what a dry run has shown."""
        return {asset.path: stamp(asset) for asset in self.assets}


@dataclass(frozen=True, slots=True)
class Request:
    action: str
    references: Sequence[str]
    reason: str = ""
    all_projects: bool = False
    dry_run: bool = False
    seen: Mapping[str, str] = field(default_factory=dict)


def stamp(asset: Asset) -> str:
    """It changes with whatever a person's decision rests on: the text, the status, an approval or a guard."""
    decided = [str(asset.fields.get(name, "")) for name in ("approved", "guard", "when", "conflicts", "verified")]
    return digest(asset.text, asset.status, *decided)


def run(handle: WorkspaceHandle, request: Request) -> Batch:
    if request.action not in ACTIONS:
        raise UsageError(f"{request.action!r} is not an action: choose from {', '.join(ACTIONS)}")
    if not request.references:
        raise UsageError(f"nothing is chosen to {request.action.removeprefix('inbox ')}")

    def work(view: View) -> Batch:
        return edit.keeping_summaries(view, lambda view: _apply(handle, view, request))

    with handle.workspace.change("", dry_run=request.dry_run):
        batch = handle.read(work)
    if request.action == "inbox keep" and not request.dry_run:
        handle.read(lambda view: _renew_baselines(view, batch.assets))
    return batch


def undo(view: View, batch: Batch) -> None:
    """Put every file back as it was, one version on. If any has changed since, none is touched."""
    view.actor.require_person("undo")
    if batch.forgotten:
        raise UsageError("forgetting cannot be undone")
    with view.workspace.change(f"Undo: {_message(batch.action, batch.assets)}") as change:
        for path, before, after in batch.edits:
            now = change.source(path) if change.read_bytes(path) is not None else ""
            if versions.unversioned(path, now) != versions.unversioned(path, after):
                raise ConflictError(f"nothing was undone, because {path} has changed since")
            change.rewrite(path, before)
        if any(asset.kind == "atom" and asset.sources for asset in batch.assets):
            summaries.refresh(view)


def _apply(handle: WorkspaceHandle, view: View, request: Request) -> Batch:
    """An asset that is named and refuses the action stops it all. One that a selector found, or that was `seen`,
    is skipped."""
    named, found, skipped = _chosen(handle, view, request)
    act = _action(handle, view, request)
    with view.workspace.change("") as change:
        done: list[Asset] = []
        first_error = None
        for asset in (named | found).values():
            if reason := _why_outdated(change, asset, request.seen):
                skipped.append(Skipped(asset, reason))
                continue
            try:
                act(asset.path)
                done.append(asset)
            except AgentmemError as error:
                if asset.path in named and not request.seen:
                    raise
                first_error = first_error or error
                skipped.append(Skipped(asset, str(error)))
        if not done:
            others = f" ({counted(len(skipped) - 1, 'other')} cannot take it either)" if len(skipped) > 1 else ""
            if first_error and not others:
                raise first_error
            raise ConflictError(f"nothing was changed: {skipped[0].reason}{others}")
        if len(done) > 1:
            change.message = _message(request.action, done)
        return _finish(view, change, request.action, done, skipped)


def _finish(view: View, change: Change, action: str, done: list[Asset], skipped: list[Skipped]) -> Batch:
    copies = []
    if action in ("retire", "forget", "inbox reject"):
        copies = [copy for asset in done for copy in merged_copies(view, asset) if copy.status not in NOT_RECALLED]
    if action == "forget":
        forgotten = forget.forget(view, *(asset.path for asset in done))
        return Batch(action, done, skipped, still_recalled=copies, forgotten=forgotten)

    edits = [FileEdit(path, change.source_on_disk(path), change.source(path)) for path in change.paths]
    changed = view.assets(Scope.everything(), change.paths)
    current = [asset for asset in changed if asset.status not in NOT_RECALLED]
    superseded = [asset for asset in current if edit.as_it_stands(change, asset).status == "superseded"]
    if action.startswith("inbox ") or any(asset.kind == "atom" and asset.sources for asset in done):
        summaries.refresh(view)
    return Batch(action, done, skipped, superseded, copies, edits=edits)


def _chosen(
    handle: WorkspaceHandle, view: View, request: Request
) -> tuple[dict[str, Asset], dict[str, Asset], list[Skipped]]:
    """By path, those that are named and those that selectors find; and what was found but is not the user's own."""
    groups = [selectors.checked(reference) for reference in request.references if selectors.is_group(reference)]
    names = [reference for reference in request.references if not selectors.is_group(reference)]
    named = {asset.path: asset for asset in map(view.own, names)}
    found, skipped = {}, []
    for asset in _matching(handle, view, request, groups):
        try:
            own = view.own(asset.path)
            found[own.path] = own
        except AgentmemError as error:
            skipped.append(Skipped(asset, str(error)))
    return named, found, skipped


def _matching(handle: WorkspaceHandle, view: View, request: Request, groups: list[str]) -> list[Asset]:
    """For the inbox, a selector finds only what waits there for this action."""
    matching = []
    for group in groups:
        assets = view.assets(Scope(all=True, all_projects=request.all_projects), [group])
        if not assets:
            raise NotFoundError(f"nothing matches {group}")
        matching += assets
    if not matching or not request.action.startswith("inbox "):
        return matching
    action = request.action.removeprefix("inbox ")
    items = inbox.Inbox(handle).items(all_projects=request.all_projects)
    waiting = {item.asset.path for item in items if item.asset and action in item.actions}
    matching = [asset for asset in matching if asset.path in waiting]
    if not matching:
        raise NotFoundError(f"nothing in the inbox matches {' or '.join(groups)} and takes `{action}`")
    return matching


def _action(handle: WorkspaceHandle, view: View, request: Request) -> Callable[[str], object]:
    if request.action == "approve":
        return partial(edit.approve, view)
    if request.action == "retire":
        return partial(edit.retire, view, reason=request.reason)
    if request.action == "restore":
        return partial(edit.restore, view)
    if request.action == "forget":
        return view.own  # They are forgotten together at the end, since one may rest on several of them.
    stale_paths = cache(partial(inbox.stale_paths, handle))
    return partial(inbox.settle, view, action=request.action.removeprefix("inbox "), stale_paths=stale_paths)


def _why_outdated(change: Change, asset: Asset, seen: Mapping[str, str]) -> str:
    if asset.path in seen and seen[asset.path] != stamp(asset):
        return f"{asset.id} has changed since it was shown, and is {asset.status} now"
    if asset.status != "superseded" and edit.as_it_stands(change, asset).status == "superseded":
        return f"{asset.id} is superseded by another of these"
    return ""


def _renew_baselines(view: View, kept: list[Asset]) -> None:
    for asset in kept:
        renew_baseline(view, view.get(asset.path))


def _message(action: str, assets: list[Asset]) -> str:
    verb = action.capitalize().replace("Inbox ", "Inbox: ")
    if len(assets) <= 3:
        return f"{verb} {', '.join(asset.id for asset in assets)}"
    return f"{verb} {described(assets)}\n\n" + "\n".join(asset.id for asset in assets)


def described(assets: Sequence[Asset]) -> str:
    """Such as "20 atoms", or "3 assets" for several kinds."""
    kinds = {asset.kind for asset in assets}
    return counted(len(assets), kinds.pop() if kinds < {"atom", "procedure", "skill"} and len(kinds) == 1 else "asset")
