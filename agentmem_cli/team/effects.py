"""What changes between two trees, asset by asset and member by member, limited to what someone may see."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from agentmem_cli.team import audiences, guard_descriptions
from agentmem_cli.team.trees import Tree, repo_path
from agentmem_cli.workspace.access import Viewer, grant
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.roster import ROSTER, Member
from agentmem_cli.workspace.text import one_line
from agentmem_cli.workspace.yamltext import inline

Versions = tuple[Asset | None, Asset | None]  # before and after
AccessFilter = Callable[[Asset | None, Asset | None], Versions]  # Keeps only what one person may see of the two.
_SHOWN_IF_NEW = ("project", "expires", "pinned", "equip", "budget", "description", "allowed-tools", "when")
# These are left out of `details`: an Effect has its own field for them, or they are bookkeeping.
_NOT_IN_DETAILS = ("id", "kind", "version", "visibility", "acl", "evidence", "metadata", "shared_digest")


@dataclass(frozen=True, slots=True)
class Effect:
    action: str  # added, changed, retired or removed
    kind: str  # an asset's kind, `member` or `file`
    id: str
    path: str  # in the team's repository
    summary: str = ""
    text: str = ""
    evidence: str = ""
    diff: str = ""
    version: int | str = ""
    visibility: str = "team"
    audience: str = ""  # who will see it, in words
    widened: bool = False
    replaced_by: str = ""
    details: list[str] = field(default_factory=list)  # what else changes, such as `owner: asha -> ravi`
    guard: str = ""  # what the asset's guard does, in words, if it has one after the change


def for_proposer(viewer: Viewer) -> AccessFilter:
    """Removing a member touches assets that the proposer may not read, and shows nothing of them."""

    def visible(old: Asset | None, new: Asset | None) -> Versions:
        if old is None or _may_read(viewer, old):
            return old, new
        return _without_text(old), new and _without_text(new)

    return visible


def for_reviewer(viewer: Viewer) -> AccessFilter:
    """A reviewer sees what is proposed, but a proposal that merely touches an asset does not open it to them."""

    def visible(old: Asset | None, new: Asset | None) -> Versions:
        if _may_read(viewer, old) or _may_read(viewer, new) or old is None:
            return old, new
        if new and (new.text != old.text or set(new.acl) - set(old.acl)):
            return old, new
        return _without_text(old), new and _without_text(new)

    return visible


def for_reader(before: Viewer, after: Viewer) -> AccessFilter:
    """To a reader an asset appears when they gain access, and is gone when they lose it."""

    def visible(old: Asset | None, new: Asset | None) -> Versions:
        visible_old = old if _may_read(before, old) else None
        visible_new = new if _may_read(after, new) else None
        if visible_old and not _may_read(after, new or old):
            visible_old = _without_text(visible_old)
        return visible_old, visible_new

    return visible


def _may_read(viewer: Viewer, asset: Asset | None) -> bool:
    return asset is not None and bool(grant(viewer, asset.audience))


def _without_text(asset: Asset) -> Asset:
    fields = {name: value for name, value in asset.fields.items() if name in ("owner", "status")}
    return replace(asset, text="", title="", evidence="", fields=fields)


def between(before: Tree, after: Tree, visible: AccessFilter, unedited_too: bool = False) -> list[Effect]:
    """`unedited_too` is for a reader whose role has changed, and with it what they see."""
    edited = before.edits_to(after)
    paths = {**before.files, **after.files} if unedited_too else edited
    olds, news = _by_id(before, paths), _by_id(after, paths)
    found = list(_of_members(before, after)) if ROSTER in edited else []
    for asset_id in {**news, **olds}:
        old, new = visible(olds.get(asset_id), news.get(asset_id))
        if old != new or (new and repo_path(new) in edited):
            found.append(_of_asset(old, new, after))
        if new and new.status != "draft":
            found += _of_superseded(old, new, after, visible)
    for path in edited:
        is_covered = before.asset(path) or after.asset(path) or (path == ROSTER and _only_members_differ(before, after))
        if not is_covered:
            found += _of_file(path, before, after, visible)
    return found


def _by_id(tree: Tree, paths: Iterable[str]) -> dict[str, Asset]:
    return {asset.id: asset for asset in map(tree.asset, paths) if asset}


def _of_superseded(old: Asset | None, new: Asset, after: Tree, visible: AccessFilter) -> Iterator[Effect]:
    for name in new.supersedes:
        if old and name in old.supersedes:
            continue
        _, superseded = visible(after.named(name), after.named(name))
        if superseded:
            yield replace(_of_asset(superseded, None, after), action="retired", replaced_by=new.id)


def _of_asset(old: Asset | None, new: Asset | None, after: Tree) -> Effect:
    asset = new or old
    assert asset
    effect = Effect(
        action="removed" if new is None else "added",
        kind=asset.kind,
        id=asset.id,
        path=repo_path(asset),
        summary=asset.summary,
        text=asset.text.strip("\n"),
        evidence=asset.evidence,
        version=asset.version,
        visibility=asset.visibility,
        audience=audiences.describe(new, after.roster) if new else "",
        guard=guard_descriptions.describe(new) if new else "",
    )
    if old is None or new is None:
        fields = new.fields if new else {}
        return replace(effect, details=[f"{key}: {inline(fields[key])}" for key in _SHOWN_IF_NEW if key in fields])
    details = [
        f"{name}: {inline(old.fields.get(name, 'none'))} -> {inline(new.fields.get(name, 'none'))}"
        for name in {**old.fields, **new.fields}
        if name not in _NOT_IN_DETAILS and old.fields.get(name) != new.fields.get(name)
    ]
    if (old.visibility, old.acl) != (new.visibility, new.acl):
        details.append(f"was visible to {audiences.describe(old, after.roster)}")
    return replace(
        effect,
        action="retired" if new.status in RETIRED and old.status not in RETIRED else "changed",
        diff=_diff(old.text, new.text),
        # The old text shows in the diff, so the narrower of the two audiences decides where this may be quoted.
        visibility=new.visibility if new.visibility != "team" else old.visibility,
        widened=audiences.reaches_beyond(new, old, after.roster),
        details=details,
    )


def _of_members(before: Tree, after: Tree) -> Iterator[Effect]:
    olds, news = before.roster.members, after.roster.members
    for user in {**news, **olds}:
        old, new = olds.get(user), news.get(user)
        if old != new:
            summary = " -> ".join(_describe_member(member) for member in (old, new) if member)
            yield Effect(_action(old, new), "member", user, ROSTER, summary, audience=_member_audience(new, after.team))


def _member_audience(member: Member | None, team: str) -> str:
    if member is None:
        return ""
    return f"everyone in {team}; {member.id} will read what is shared with the team or with role:{member.role}"


def _describe_member(member: Member) -> str:
    return one_line(", ".join(filter(None, (member.role, *member.emails, member.handle and f"@{member.handle}"))))


def _only_members_differ(before: Tree, after: Tree) -> bool:
    return before.roster != after.roster and replace(before.roster, members=after.roster.members) == after.roster


def _of_file(path: str, before: Tree, after: Tree, visible: AccessFilter) -> Iterator[Effect]:
    """A file of a skill is seen by those who see the skill."""
    skills = before.skill_of(path), after.skill_of(path)
    old, new = visible(*skills)
    if any(skills) and not (old or new):
        return
    is_open = (old, new) == skills
    old_file, new_file = before.files.get(path), after.files.get(path)
    is_text = not any(file.is_binary for file in (old_file, new_file) if file)
    yield Effect(
        action=_action(old_file, new_file),
        kind="file",
        id=path,
        path=path,
        summary="" if is_text or new_file is None else f"binary, {len(new_file.data):,} bytes",
        diff=_diff(before.text(path), after.text(path)) if is_open and is_text else "",
        visibility=next((skill.visibility for skill in skills if skill and skill.visibility != "team"), "team"),
    )


def _action(old: object, new: object) -> str:
    if old is None:
        return "added"
    return "removed" if new is None else "changed"


def _diff(old: str, new: str) -> str:
    before, after = (text.strip("\n").splitlines() for text in (old, new))
    return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=2))[2:])
