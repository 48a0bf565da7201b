"""What waits for a person: drafts, conflicts, stale memories, proposals, and what looks worth sharing."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from agentmem_cli.codegraph.api import Code
from agentmem_cli.codegraph.staleness import mark_verified, renew_baseline
from agentmem_cli.curate import edit
from agentmem_cli.distill import summaries
from agentmem_cli.distill.documented import KEPT_DESPITE, Documents, mark_of
from agentmem_cli.errors import AgentmemError, ConflictError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team.api import Teams
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset
from agentmem_cli.workspace.change import Change

log = logging.getLogger("agentmem")

KINDS = ("conflict", "proposal", "stale", "draft", "share")  # the most urgent first
ACTIONS = ("approve", "keep", "reject", "private")
MOST_SUGGESTIONS = 5
_REVIEWED = kinds.having(kinds.Trait.REVIEWED)


@dataclass(frozen=True, slots=True)
class Item:
    kind: str
    id: str  # what `settle` takes
    summary: str
    reason: str
    actions: tuple[str, ...]  # those that `settle` takes for it
    asset: Asset | None = None  # a proposal has none
    others: list[Asset] = field(default_factory=list)  # what it conflicts with
    command: str = ""  # for what is done elsewhere, such as sharing


class Inbox:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def items(self, *, all_projects: bool = False) -> list[Item]:
        """The most urgent first, and within a kind the newest."""
        found = self._handle.read(lambda view: list(_own_items(view, all_projects)))
        unsettled = {item.id for item in found if item.kind != "share"}
        found += [item for item in _stale(self._handle, all_projects) if item.id not in unsettled]
        found += _proposals(self._handle)
        return sorted(found, key=lambda item: KINDS.index(item.kind))

    def settle(self, reference: str, action: str) -> Asset:
        """`approve` it in place of its rivals, `keep` it beside them, `reject` it, or keep it `private`."""

        def settle_one(view: View) -> str:
            path = settle(view, reference, action, partial(stale_paths, self._handle))
            summaries.refresh(view)
            return path

        path = self._handle.write(settle_one)
        if action == "keep":
            self._handle.read(lambda view: renew_baseline(view, view.get(path)))
        return self._handle.read(lambda view: view.get(path))


def check_action(action: str) -> None:
    if action not in ACTIONS:
        raise UsageError(f"{action!r} is not an action: choose from approve, keep, reject and private")


def stale_paths(handle: WorkspaceHandle) -> set[str]:
    return {item.asset.path for item in _stale(handle, all_projects=True) if item.asset}


def _own_items(view: View, all_projects: bool) -> Iterator[Item]:
    assets = [asset for asset in view.assets(Scope(_REVIEWED, all=True, all_projects=all_projects)) if not asset.team]
    listed_pairs: set[frozenset[str]] = set()
    for item in filter(None, (_unsettled(view, asset) for asset in assets)):
        pairs = {frozenset((item.id, other.id)) for other in item.others}
        if not pairs or pairs - listed_pairs:  # Two rivals name each other, and make one item.
            yield item
        listed_pairs |= pairs
    yield from _against_documents(view, assets, all_projects)
    if view.viewer.roles and not view.viewer.agent:
        worked = {name for name, uses in view.uses().items() if uses[-1].worked}
        suggestions = filter(None, (_suggestion(asset, worked) for asset in assets))
        yield from islice(suggestions, MOST_SUGGESTIONS)


def _against_documents(view: View, assets: list[Asset], all_projects: bool) -> Iterator[Item]:
    """It is worked out afresh each time, since either side may have changed."""
    documents = Documents(view, all_projects)
    for atom in assets:
        if atom.kind == "atom" and atom.status == "active" and (statements := documents.contradicted_by(atom)):
            reason = "the project's own files say otherwise"
            if not _is_contested(view, atom):
                yield Item("conflict", atom.id, atom.summary, reason, ("keep", "reject"), atom, statements)


def _stale(handle: WorkspaceHandle, all_projects: bool) -> Iterator[Item]:
    try:
        found = Code(handle).stale(all_projects=all_projects)
    except AgentmemError as error:
        log.warning("stale memories are left out: %s", error)
        return
    for stale in found:
        asset, reason = stale.asset, "; ".join(reason.text for reason in stale.reasons)
        if asset.team:
            yield Item("stale", asset.id, asset.summary, reason, (), asset, command=f"agentmem unshare {asset.id}")
        else:
            yield Item("stale", asset.id, asset.summary, reason, ("keep", "reject"), asset)


def _proposals(handle: WorkspaceHandle) -> Iterator[Item]:
    """As of the last sync, so that the inbox never waits for the network."""
    try:
        found = Teams(handle).proposals(fetch=False) if handle.actor().viewer.roles and not handle.agent else []
    except AgentmemError as error:
        log.warning("proposals are left out: %s", error)
        return
    for proposal in found:
        reason = f"{proposal.proposed_by} proposes it to {proposal.team}"
        yield Item(
            "proposal", proposal.id, proposal.title, reason, (), command=f"agentmem review --team {proposal.team}"
        )


def _unsettled(view: View, asset: Asset) -> Item | None:
    if asset.status not in ("draft", "active"):
        return None
    others = _rivals(view, asset)
    if theirs := [other for other in others if other.team]:
        reason = f"the team {theirs[0].team} holds otherwise, and only a proposal changes that"
        command = f"agentmem share {asset.id} --team {theirs[0].team}"
        actions = ("approve", "keep", "reject") if asset.status == "draft" else ("keep", "reject")
        return Item("conflict", asset.id, asset.summary, reason, actions, asset, others, command)
    if others:
        reason = "it may contradict what is known" if asset.list_field("conflicts") else "both replace the same asset"
        if asset.status == "active":  # a draft's doubt only repeats the conflict
            reason = str(asset.fields.get("doubt") or reason)
        return Item("conflict", asset.id, asset.summary, reason, ("approve", "keep", "reject"), asset, others)
    if asset.status == "draft":
        reason = str(asset.fields.get("doubt") or f"a drafted {asset.kind}")
        return Item("draft", asset.id, asset.summary, reason, ("approve", "reject"), asset)
    return None


def _is_contested(view: View, asset: Asset) -> bool:
    return bool(asset.list_field("conflicts") or _rivals(view, asset))


def _rivals(view: View, asset: Asset) -> list[Asset]:
    """The current assets that it may contradict, or that replace the same one as it does."""
    found = [*filter(None, map(view.find, asset.list_field("conflicts"))), *_other_successors(view, asset)]
    return list({other.path: other for other in found if other.status not in NOT_RECALLED}.values())


def _other_successors(view: View, asset: Asset) -> list[Asset]:
    """All that is linked to it by `supersedes`, at any distance: either branch of a fork may have gone on since."""
    if not asset.supersedes or asset.status == "draft":
        return []
    linked, pending = {asset.path: asset}, [asset]
    while pending:
        current = pending.pop()
        for other in [*filter(None, map(view.find, current.supersedes)), *view.successors(current)]:
            if other.path not in linked and not other.team:
                linked[other.path] = other
                pending.append(other)
    del linked[asset.path]
    accepted = asset.list_field("kept_beside")
    return [
        other
        for other in linked.values()
        if other.id not in accepted and asset.id not in other.list_field("kept_beside")
    ]


def _suggestion(asset: Asset, worked: set[str]) -> Item | None:
    is_settled = any(asset.fields.get(name) for name in ("shared", "keep_private", "conflicts"))
    if asset.status != "active" or is_settled or asset.type == "preference":
        return None
    if "[redacted " in asset.text:  # what it had to say was the secret
        return None
    conversations = len({source.partition("#")[0] for source in asset.sources})
    if asset.id in worked:
        reason = "it has worked in use"
    elif conversations > 1:
        reason = f"it came up in {conversations} conversations"
    elif asset.type == "lesson":
        reason = "a lesson that could spare a teammate"
    else:
        return None
    return Item("share", asset.id, asset.summary, reason, ("private",), asset, command=f"agentmem share {asset.id}")


def settle(view: View, reference: str, action: str, stale_paths: Callable[[], set[str]]) -> str:
    """Gives the asset's path. `stale_paths` is slow, and is called only if nothing else is unsettled about it."""
    view.actor.require_person("settle the inbox")
    check_action(action)
    asset = view.own(reference)
    is_undecided = asset.status == "draft" or _is_contested(view, asset)
    # A draft lists its rivals under `supersedes` too, in case it is approved.
    undisputed = [name for name in asset.supersedes if name not in asset.list_field("conflicts")]
    contradicted = Documents(view, all_projects=True).contradicted_by(asset) if asset.kind == "atom" else []
    with view.workspace.change(f"Inbox: {action} {asset.id}") as change:
        if action == "private":
            change.edit(asset.path, {"keep_private": True})
        elif action == "reject" and (is_undecided or contradicted or asset.path in stale_paths()):
            edit.retire(view, asset.path, "rejected in the inbox")
            change.edit(asset.path, _settled([] if asset.status == "draft" else undisputed))
        elif is_undecided:
            _accept(view, change, asset, undisputed, in_place_of_rivals=action == "approve")
        elif action == "keep" and contradicted:
            view.actor.require_own_hand("keep a memory against the project's files")
            change.edit(asset.path, {KEPT_DESPITE: [*asset.list_field(KEPT_DESPITE), *map(mark_of, contradicted)]})
        elif action == "keep" and asset.status in ("active", "expired"):  # It was stale, and still holds.
            mark_verified(change, asset)
        else:
            raise ConflictError(f"{asset.id} is {asset.status}, with nothing to settle")
    return asset.path


def _accept(view: View, change: Change, asset: Asset, supersedes: list[str], in_place_of_rivals: bool) -> None:
    view.actor.require_own_hand("approve")
    rivals = _rivals(view, asset)
    if asset.status == "draft" and not rivals:
        edit.approve(view, asset.path)
    if in_place_of_rivals:
        supersedes = supersedes + [rival.id for rival in rivals]
        for rival in rivals:
            if not rival.team:
                change.edit(rival.path, {"status": "superseded"})
    elif beside := [rival.id for rival in rivals if rival.supersedes]:
        change.edit(asset.path, {"kept_beside": asset.list_field("kept_beside") + beside})
    change.edit(asset.path, _settled(supersedes) | {"status": "active", "approved": view.viewer.user})


def _settled(supersedes: list[str]) -> dict[str, object]:
    return {"conflicts": None, "doubt": None, "supersedes": supersedes or None}
