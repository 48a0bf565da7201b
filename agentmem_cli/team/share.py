"""`share` and `unshare`: from selectors to the preview of a proposal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from agentmem_cli.errors import AgentmemError, ConflictError, DeniedError, NotFoundError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team import amendments, copies, propose, validation
from agentmem_cli.team.clones import MERGED
from agentmem_cli.team.copies import Claim
from agentmem_cli.team.propose import Base, Preview
from agentmem_cli.team.trees import Edits, File, Tree, inner
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.access import grant, parse_subject
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.redaction import find_secrets


@dataclass(frozen=True)
class Options:
    visibility: str = ""
    acl: Sequence[str] = ()
    evidence: bool | None = None
    overwrite: bool = False
    text: str | None = None  # these two change the team's copy
    fields: Mapping[str, object] = field(default_factory=dict)

    def sends_evidence(self, copy: Asset | None) -> bool:
        """A quote that was once held back stays home until it is asked for."""
        return (copy is None or bool(copy.evidence)) if self.evidence is None else self.evidence

    def audience(self) -> dict[str, object]:
        """The access fields that were asked for, if any were."""
        acl = [parse_subject(entry) for entries in self.acl for entry in entries.split(",") if entry.strip()]
        visibility = self.visibility.lower() or ("restricted" if acl else "")
        if visibility not in ("", "team", "restricted", "agent"):
            raise UsageError("--visibility must be team, restricted or agent")
        if None in acl:
            raise UsageError("--acl takes entries such as user:NAME, role:NAME or agent:NAME")
        if visibility and (visibility == "team") == bool(acl):
            raise UsageError("--visibility restricted and agent each need an --acl, and team takes none")
        if visibility == "agent" and not all(str(subject).startswith("agent:") for subject in acl):
            raise UsageError("--visibility agent takes only --acl agent:NAME")
        return {"visibility": visibility, "acl": list(dict.fromkeys(acl)) or None} if visibility else {}


def selected(view: View, wanted: Sequence[str]) -> list[Asset]:
    """A group leaves out what cannot be shared, and the team's assets that are not the viewer's own."""
    if not wanted:
        raise UsageError("name what to share: an id, a path, or a selector such as tag:webhooks")
    found = []
    for selector in wanted:
        if not selectors.is_group(selector):
            found.append(view.get(selector))
            continue
        matches = view.assets(Scope(), [selectors.checked(selector)])
        mine = [asset for asset in matches if asset.owner == view.viewer.user and not copies.why_not(asset)]
        if not mine:
            raise NotFoundError(f"nothing of yours that can be shared matches {selector}")
        found += mine
    return list({asset.path: asset for asset in found}.values())


def team_of(assets: Sequence[Asset], joined: Sequence[str]) -> str | None:
    """The one team that these belong to already."""
    teams = {team for asset in assets for team in ([asset.team] if asset.team else asset.list_field("shared") or [""])}
    return teams.pop() if len(teams) == 1 and teams <= set(joined) else None


def share(view: View, base: Base, chosen: Sequence[Asset], options: Options) -> Preview:
    base.require_member()
    if (options.text is not None or options.fields) and len(chosen) > 1:
        raise UsageError("--text and --set change one asset at a time")
    edits: Edits = {}
    personal = {}
    for asset in chosen:
        by_hand = _hand_edit(base, asset)
        original = _original(view, asset) if asset.team else asset
        if original and not (by_hand or options.text is not None or options.fields):
            personal[original.path] = original
        else:
            edits |= _amend(base, asset, options, by_hand)
    paths, after = {}, base.tree.edited(edits)
    for asset in personal.values():  # first every name, so that they can link to each other
        header = _header(view, base, asset, options, after)
        paths[asset.path] = copies.path_for(asset, after, header["visibility"] != "team")
        stand_in = Claim({}, asset.text, copies.attachments(view.workspace.root, asset))
        after = after.edited(copies.composed(paths[asset.path], header, stand_in))
    notes, resolves = [], validation.resolver(after)
    for asset in personal.values():
        claim = copies.claim_of(view, asset, paths[asset.path], after, resolves)
        if not options.sends_evidence(base.tree.asset(paths[asset.path])):
            claim = replace(claim, fields=claim.fields | {"evidence": None})
        _refuse_secrets(asset, claim)
        edits |= _copy(base, paths[asset.path], _header(view, base, asset, options, after), claim, options)
        if kept := copies.kept_home(asset, claim):
            notes.append(f"Of {asset.id}, these stay home: {', '.join(kept)}.")
    return propose.preview(base, edits, notes, {path: copies.shared_id(one) for path, one in personal.items()})


def unshare(base: Base, chosen: Sequence[Asset]) -> Preview:
    base.require_member()
    found = [copy for asset in chosen if (copy := _team_copy(base, asset))]
    if not found:
        raise NotFoundError(
            f"{base.clone.name} has no copy of {chosen[0].id}; `agentmem review --reject` withdraws an open proposal"
        )
    edits: Edits = {path: None for copy in found for path in base.tree.files_of(inner(copy))}
    return propose.preview(base, edits, ["The repository's history keeps what was merged, as does every clone."])


def _original(view: View, copy: Asset) -> Asset | None:
    """The viewer's personal file, which the team's copy hides."""
    try:
        return view.own(copy.path)
    except DeniedError:
        return None


def _team_copy(base: Base, asset: Asset) -> Asset | None:
    if asset.team not in ("", base.clone.name):
        raise DeniedError(f"{asset.id} belongs to the team {asset.team}, and stays there")
    copy = base.tree.named(asset.id if asset.team else copies.shared_id(asset))
    is_ours = asset.team or base.clone.name in asset.list_field("shared") or (copy and copy.owner == asset.owner)
    if copy and not (is_ours and grant(base.viewer, copy.audience)):
        raise DeniedError(f"the id {asset.id} is taken in {base.clone.name} by an asset that is not yours to replace")
    return copy


def _hand_edit(base: Base, asset: Asset) -> File | None:
    if asset.team != base.clone.name:
        return None
    edited = File.at(base.clone.folder / inner(asset))
    synced = base.clone.git.file_at(MERGED, inner(asset))
    return edited if edited.is_regular and edited.data != synced else None


def _amend(base: Base, asset: Asset, options: Options, by_hand: File | None) -> Edits:
    copy = _team_copy(base, asset)
    if copy is None:
        raise NotFoundError(f"{base.clone.name} has no {asset.id} to change: edit your own and share that, or sync")
    if base.clone.git.file_at(MERGED, inner(copy)) != base.tree.files[inner(copy)].data and not options.overwrite:
        raise ConflictError(f"{asset.id} has changed since your last sync: `agentmem sync`, read it, and try again")
    if options.text is not None and not options.text.strip():
        raise UsageError("the new text is empty: `agentmem unshare` proposes removal")
    if fixed := {"id", "kind"} & options.fields.keys():
        raise UsageError(f"`{min(fixed)}` cannot be changed")
    fields = {**options.fields, **options.audience()} | ({"evidence": None} if options.evidence is False else {})
    text = None if options.text is None else copies.public_text(options.text)
    return amendments.amended(base.tree, inner(copy), fields, text, by_hand)


def _header(view: View, base: Base, asset: Asset, options: Options, after: Tree) -> dict[str, object]:
    copy = _team_copy(base, asset)
    if reason := copies.why_not(asset) or (not copy and asset.status in RETIRED and f"it is {asset.status}"):
        raise AgentmemError(f"{asset.id} cannot be shared: {reason}")
    # Unless asked, an audience never widens: the team's limit stands, and so does one that was set at home.
    limited = [one for one in (copy, asset) if one and one.visibility in ("restricted", "agent")]
    audience = (
        {"visibility": limited[0].visibility, "acl": limited[0].acl} if limited else {"visibility": "team", "acl": None}
    )
    replaced = [*(copy.supersedes if copy else ()), *_replaced(view, asset, after)]
    return {
        "id": copies.shared_id(asset),
        "kind": asset.kind,
        "owner": copy.owner if copy else base.viewer.user,
        "version": amendments.next_version(copy.version) if copy else 1,
        **(options.audience() or audience),
        "date": asset.date or today(),
        "supersedes": list(dict.fromkeys(replaced)),
    }


def _replaced(view: View, asset: Asset, tree: Tree) -> list[str]:
    """The team's assets that this one retires, also by way of private ones between them."""
    found, seen = [], {asset.id}
    for name in (names := list(asset.supersedes)):
        if name in seen:
            continue
        seen.add(name)
        older = view.find(name)
        if copy := tree.named(copies.shared_id(older) if older and not older.team else name):
            found.append(copy.id)
        elif older and not older.team:
            names += older.supersedes
    return found


def _copy(base: Base, path: str, header: dict[str, object], mine: Claim, options: Options) -> Edits:
    """`shared_digest` is of what the owner last sent, so it tells which side has changed since."""
    files: Edits = {**copies.composed(path, header | {"shared_digest": mine.digest}, mine)}
    if (copy := base.tree.asset(path)) is None:
        return files
    theirs, sent = copies.claim_in(base.tree, copy).digest, str(copy.fields.get("shared_digest", ""))
    if mine.digest == theirs or (mine.digest == sent and not options.overwrite):
        wanted = {name: header[name] or None for name in ("visibility", "acl", "supersedes")}
        changed = {name: value for name, value in wanted.items() if value != (getattr(copy, name) or None)}
        return amendments.amended(base.tree, path, changed)
    if theirs != sent and not options.overwrite:
        raise ConflictError(
            f"the team changed {copy.id} after you shared it: `agentmem sync`, read `agentmem history {copy.id}`,"
            " take in what should stay, and share with --overwrite"
        )
    return dict.fromkeys(base.tree.files_of(path)) | files


def _refuse_secrets(asset: Asset, claim: Claim) -> None:
    """The evidence is searched whole: clipped, a part of a secret may no longer look like one."""
    if secrets := find_secrets(claim.text) or (find_secrets(asset.evidence) if claim.fields["evidence"] else []):
        raise AgentmemError(f"nothing was sent: {asset.path} holds what looks like a secret ({secrets[0].kind})")


def mark_shared(view: View, shown: Preview) -> None:
    """Tie each personal file to its copy, so that the copy takes its place once it is merged."""
    originals = [asset for path in shown.originals if (asset := view.find(path))]
    renamed = {name: shown.originals[asset.path] for asset in originals for name in (asset.id, asset.path)}
    with view.workspace.change(f"Share with {shown.team}") as change:
        for asset in originals:
            teams = list(dict.fromkeys([*asset.list_field("shared"), shown.team]))
            change.edit(asset.path, {"id": renamed[asset.path], "shared": teams})
        for loadout in view.assets(Scope.everything("loadout")):
            equipment = [renamed.get(name, name) for name in loadout.list_field("equip")]
            if not loadout.team and not loadout.problem and equipment != loadout.list_field("equip"):
                change.edit(loadout.path, {"equip": equipment})
