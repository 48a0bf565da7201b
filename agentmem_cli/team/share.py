"""`share` and `unshare`: from selectors to the preview of a proposal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from agentmem_cli.errors import AgentmemError, ConflictError, DeniedError, NotFoundError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team import amendments, copies, links, propose
from agentmem_cli.team.copies import Content
from agentmem_cli.team.propose import Preview, Target
from agentmem_cli.team.trees import Edits, File, Tree, repo_path
from agentmem_cli.workspace import selectors
from agentmem_cli.workspace.access import grant, parse_subject
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.redaction import refuse_secrets


@dataclass(frozen=True)
class Options:
    visibility: str = ""
    acl: Sequence[str] = ()
    evidence: bool | None = None
    overwrite: bool = False
    text: str | None = None  # `text` and `fields` change the team's copy, and not the personal file.
    fields: Mapping[str, object] = field(default_factory=dict)

    def sends_evidence(self, copy: Asset | None) -> bool:
        """A quote that was held back before is not sent unless it is asked for."""
        if self.evidence is not None:
            return self.evidence
        return copy is None or bool(copy.evidence)

    def audience(self) -> dict[str, object]:
        """The access fields that were asked for, if any were."""
        acl = [parse_subject(entry) for entries in self.acl for entry in entries.split(",") if entry.strip()]
        visibility = self.visibility.lower() or ("restricted" if acl else "")
        if visibility not in ("", "team", "restricted", "agent"):
            raise UsageError("--visibility must be team, restricted or agent")
        if None in acl:
            raise UsageError("--acl takes entries such as user:NAME, role:NAME or agent:NAME")
        needs_acl = visibility in ("restricted", "agent")
        if needs_acl != bool(acl):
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
        mine = [asset for asset in matches if asset.owner == view.viewer.user and not copies.why_not_shareable(asset)]
        if not mine:
            raise NotFoundError(f"nothing of yours that can be shared matches {selector}")
        found += mine
    return list({asset.path: asset for asset in found}.values())


def team_of(assets: Sequence[Asset], joined: Sequence[str]) -> str | None:
    """The one team that these belong to already."""
    teams = set()
    for asset in assets:
        teams.update([asset.team] if asset.team else asset.list_field("shared") or [""])
    return teams.pop() if len(teams) == 1 and teams <= set(joined) else None


def share(view: View, base: Target, chosen: Sequence[Asset], options: Options) -> Preview:
    base.require_member()
    if (options.text is not None or options.fields) and len(chosen) > 1:
        raise UsageError("--text and --set change one asset at a time")
    edits: Edits = {}
    personal = {}
    for asset in chosen:
        by_hand = base.hand_edit(asset)
        original = _original(view, asset) if asset.team else asset
        if original and not (by_hand or options.text is not None or options.fields):
            personal[original.path] = original
        else:
            edits |= _amend(base, asset, options, by_hand)
    paths, after = {}, base.tree.edited(edits)
    # Place every copy in the tree first, so that links between the shared assets resolve.
    for asset in personal.values():
        header = _header(view, base, asset, options, after)
        paths[asset.path] = copies.path_for(asset, after, header["visibility"] != "team")
        placeholder = Content({}, asset.text, copies.attachments(view.workspace.root, asset))
        after = after.edited(copies.compose(paths[asset.path], header, placeholder))
    notes, resolves = [], links.resolver(after)
    for asset in personal.values():
        content = copies.content_to_send(view, asset, paths[asset.path], after, resolves)
        if not options.sends_evidence(base.tree.asset(paths[asset.path])):
            content = replace(content, fields=content.fields | {"evidence": None})
        _refuse_secrets(asset, content)
        edits |= _copy(base, paths[asset.path], _header(view, base, asset, options, after), content, options)
        if kept := copies.left_out(asset, content, after.in_repo):
            notes.append(f"Of {asset.id}, these stay home: {', '.join(kept)}.")
    return propose.preview(base, edits, notes, {path: copies.shared_id(one) for path, one in personal.items()})


def unshare(base: Target, chosen: Sequence[Asset]) -> Preview:
    base.require_member()
    found = list(filter(None, (_team_copy(base, asset) for asset in chosen)))
    if not found:
        raise NotFoundError(
            f"{base.team} has no copy of {chosen[0].id}; `agentmem review --reject` withdraws an open proposal"
        )
    edits: Edits = {path: None for copy in found for path in base.tree.files_of(repo_path(copy))}
    return propose.preview(base, edits, ["The repository's history keeps what was merged, as does every clone."])


def _original(view: View, copy: Asset) -> Asset | None:
    """The viewer's personal file that this copy was made from, if there is one."""
    try:
        return view.own(copy.path)
    except DeniedError:
        return None


def _team_copy(base: Target, asset: Asset) -> Asset | None:
    if asset.team not in ("", base.team):
        raise DeniedError(f"{asset.id} belongs to the team {asset.team}, and stays there")
    copy = base.tree.named(asset.id if asset.team else copies.shared_id(asset))
    is_ours = asset.team or base.team in asset.list_field("shared") or (copy and copy.owner == asset.owner)
    if copy and not (is_ours and grant(base.viewer, copy.audience)):
        raise DeniedError(f"the id {asset.id} is taken in {base.team} by an asset that is not yours to replace")
    return copy


def _amend(base: Target, asset: Asset, options: Options, by_hand: File | None) -> Edits:
    copy = _team_copy(base, asset)
    if copy is None:
        raise NotFoundError(f"{base.team} has no {asset.id} to change: edit your own and share that, or sync")
    if base.has_changed_since_sync(repo_path(copy)) and not options.overwrite:
        raise ConflictError(f"{asset.id} has changed since your last sync: `agentmem sync`, read it, and try again")
    if options.text is not None and not options.text.strip():
        raise UsageError("the new text is empty: `agentmem unshare` proposes removal")
    if fixed := {"id", "kind"} & options.fields.keys():
        raise UsageError(f"`{min(fixed)}` cannot be changed")
    fields = {**options.fields, **options.audience()}
    if options.evidence is False:
        fields["evidence"] = None
    text = None if options.text is None else copies.public_text(options.text)
    return amendments.amend(base.tree, repo_path(copy), fields, text, by_hand)


def _header(view: View, base: Target, asset: Asset, options: Options, after: Tree) -> dict[str, object]:
    copy = _team_copy(base, asset)
    if reason := copies.why_not_shareable(asset):
        raise AgentmemError(f"{asset.id} cannot be shared: {reason}")
    if not copy and asset.status in RETIRED:
        raise AgentmemError(f"{asset.id} cannot be shared: it is {asset.status}")
    replaced = [*(copy.supersedes if copy else ()), *_replaced(view, asset, after)]
    return {
        "id": copies.shared_id(asset),
        "kind": asset.kind,
        "owner": copy.owner if copy else base.viewer.user,
        "version": amendments.next_version(copy.version) if copy else 1,
        **(options.audience() or _default_audience(copy, asset)),
        "date": asset.date or today(),
        "supersedes": list(dict.fromkeys(replaced)),
    }


def _default_audience(copy: Asset | None, personal: Asset) -> dict[str, object]:
    """An audience never widens unasked: the limit on the team's copy stays, or else the one on the personal file."""
    for asset in (copy, personal):
        if asset and asset.visibility in ("restricted", "agent"):
            return {"visibility": asset.visibility, "acl": asset.acl}
    return {"visibility": "team", "acl": None}


def _replaced(view: View, asset: Asset, tree: Tree) -> list[str]:
    """The team's assets that this one retires, directly or through a chain of private ones."""
    found, seen = [], {asset.id}
    names = list(asset.supersedes)
    for name in names:  # The list grows as the chain is followed.
        if name in seen:
            continue
        seen.add(name)
        older = view.find(name)
        if copy := tree.named(copies.shared_id(older) if older and not older.team else name):
            found.append(copy.id)
        elif older and not older.team:
            names += older.supersedes
    return found


def _copy(base: Target, path: str, header: dict[str, object], mine: Content, options: Options) -> Edits:
    """`shared_digest` is of what the owner last sent, so it tells which side has changed since."""
    files: Edits = {**copies.compose(path, header | {"shared_digest": mine.digest}, mine)}
    copy = base.tree.asset(path)
    if copy is None:
        return files
    theirs, sent = copies.content_in(base.tree, copy).digest, str(copy.fields.get("shared_digest", ""))
    if mine.digest == theirs or (mine.digest == sent and not options.overwrite):
        wanted = {name: header[name] or None for name in ("visibility", "acl", "supersedes")}
        changed = {name: value for name, value in wanted.items() if value != (getattr(copy, name) or None)}
        return amendments.amend(base.tree, path, changed)
    if theirs != sent and not options.overwrite:
        raise ConflictError(
            f"the team changed {copy.id} after you shared it: `agentmem sync`, read `agentmem history {copy.id}`,"
            " take in what should stay, and share with --overwrite"
        )
    return dict.fromkeys(base.tree.files_of(path)) | files


def _refuse_secrets(asset: Asset, content: Content) -> None:
    """The evidence is searched whole: clipped, a part of a secret may no longer look like one."""
    refuse_secrets(content.text, asset.path)
    if content.fields["evidence"]:
        refuse_secrets(asset.evidence, asset.path)
