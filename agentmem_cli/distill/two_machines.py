"""Comparing atoms that two machines made without knowing of each other: repeats become one, and rivals conflicts."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from agentmem_cli.distill import neighbours, summaries
from agentmem_cli.distill.claims import claim_of
from agentmem_cli.distill.edits import MOST_SOURCES, Edit, is_unreviewed
from agentmem_cli.distill.reconcile import contradicts
from agentmem_cli.distill.relations import Relation, relate
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.triggers import fields as trigger_fields
from agentmem_cli.workspace import assets, files, layout
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.git import GitError
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.standing import is_rule

# What a person sets on an atom. One that has any of these, and its twin not, cannot simply go.
_MOVABLE_SETTINGS = ("when", "guard", "pinned", "expires", "keep_private", "importance")  # a twin can take these over
_SETTINGS = (*_MOVABLE_SETTINGS, "acl", "shared", "task")


@dataclass
class Settled:
    repeats: int = 0
    conflicts: list[str] = field(default_factory=list)  # the paths of atoms that are now in the inbox


def reconcile(view: View, ours: Collection[str], theirs: Collection[str]) -> Settled:
    """`ours` and `theirs` are the paths that only that machine wrote. Each has compared its own atoms already."""
    settled, here = Settled(), _open_atoms(view, ours)
    _join_procedures(view, ours, theirs)
    if not here:
        return settled
    index, edits, gone = neighbours.WordIndex(here), {atom.path: Edit(atom) for atom in here}, set()
    with view.workspace.change("Reconcile two machines' atoms") as change:
        for atom in _open_atoms(view, theirs):
            arrived = edits[atom.path] = Edit(atom)
            near = [edits[other.path] for other in index.near(atom.text)[: neighbours.MOST_COMPARED]]
            near = [known for known in near if known.asset.path not in gone and _can_meet(known.asset, atom)]
            if twins := next(filter(None, (_as_twins(known, arrived) for known in near)), None):
                _fold(view, change, *twins)
                gone.add(twins[1].asset.path)
                settled.repeats += 1
                continue
            for known in near:
                older, newer = sorted((known, arrived), key=lambda edit: (edit.last_said, edit.asset.id))
                if not older.status == newer.status == "active":
                    continue
                if doubt := _other_settings(newer, older):
                    newer.changes["doubt"] = doubt
                if doubt or contradicts(newer.asset, older.asset):
                    newer.add("conflicts", older.asset.id)
                    settled.conflicts.append(newer.asset.path)
        for path, edit in edits.items():
            if path in gone:
                change.delete(path)
            elif edit.changes:
                change.edit(path, edit.changes)
    return settled


def after_pull(handle: WorkspaceHandle) -> None:
    """Do the same for a `git pull` that the owner ran in the workspace, once. Git records its two sides."""
    workspace = handle.workspace
    marker, record = workspace.root / ".git/ORIG_HEAD", workspace.state / "pull.json"
    if not marker.is_file() or handle.user != workspace.owner:
        return
    stamp = {"pulled": marker.stat().st_mtime_ns}
    if files.read_state(record) == stamp or workspace.commit_obstacles():
        return
    history = History(workspace.root)
    with suppress(GitError):
        base = history.merge_base("ORIG_HEAD", "FETCH_HEAD")
        if base and history.is_ancestor("FETCH_HEAD", "HEAD"):
            ours, theirs = (
                {change.path for change in history.changes_between(base, side)} for side in ("ORIG_HEAD", "FETCH_HEAD")
            )

            def work(view: View) -> None:
                reconcile(view.acting_as(""), ours - theirs, theirs - ours)
                summaries.refresh(view)

            if ours and theirs:
                handle.write(work)
    files.write_state(record, stamp)


def as_one_procedure(one: Asset, other: Asset) -> Edit | None:
    """Of two that were drafted under one id, the one that stays, with the other's uses. None if both were reviewed."""
    kept, repeat = sorted((one, other), key=lambda procedure: (procedure.status == "draft", procedure.date))
    if one.id != other.id or repeat.status != "draft" or not repeat.sources:
        return None
    edit = Edit(kept)
    for source in repeat.sources:
        edit.add_source(source)
    if (tested := str(repeat.fields.get("last_tested") or "")) > str(edit.field("last_tested") or ""):
        edit.changes["last_tested"] = tested
    return edit


def _join_procedures(view: View, ours: Collection[str], theirs: Collection[str]) -> None:
    """An id comes from the fix and a file's name from the title, so two machines can give one id two files."""
    here = {procedure.id: procedure for procedure in _of_kind(view, ours, "procedure")}
    for arrived in _of_kind(view, theirs, "procedure") if here else []:
        if known := here.get(arrived.id):
            with view.workspace.change("Reconcile two machines' procedures") as change:
                if kept := as_one_procedure(known, arrived):
                    change.edit(kept.asset.path, kept.changes)
                    change.delete(arrived.path if kept.asset is known else known.path)
                else:
                    change.edit(arrived.path, {"id": assets.new_id("procedure", arrived.path)})


def _of_kind(view: View, paths: Collection[str], kind: str) -> list[Asset]:
    chosen = [path for path in paths if layout.kind_of(path) == kind]
    found = view.assets(Scope.everything(kind), chosen) if chosen else []
    return [asset for asset in found if not asset.problem and not asset.team]


def _open_atoms(view: View, paths: Collection[str]) -> list[Asset]:
    """Those that are current, or may become so."""
    return [atom for atom in _of_kind(view, paths, "atom") if atom.status in ("active", "draft")]


def _can_meet(one: Asset, other: Asset) -> bool:
    """Whether they are recalled together, and nobody has yet said how they stand to each other."""
    named = {name for atom in (one, other) for key in ("conflicts", "kept_beside") for name in atom.list_field(key)}
    is_judged = not {one.id, other.id}.isdisjoint([*named, *one.supersedes, *other.supersedes])
    share_a_project = one.project == other.project or not (one.project and other.project)
    return (one.owner, one.agent) == (other.owner, other.agent) and share_a_project and not is_judged


def _as_twins(one: Edit, other: Edit) -> tuple[Edit, Edit] | None:
    """The atom that stays and the one that it stands for, if they say the same. The older stays where either could."""
    older, newer = sorted((one, other), key=lambda edit: (edit.asset.date, edit.asset.id))
    for kept, repeat in ((older, newer), (newer, older)):
        if _stands_for(kept.asset, repeat.asset) and _settings_gained(kept, repeat) is not None:
            return kept, repeat
    return None


def _stands_for(kept: Asset, repeat: Asset) -> bool:
    if not _say_the_same(kept, repeat) or kept.project not in ("", repeat.project):
        return False
    if kept.status == "draft" and repeat.status != "draft":
        return False
    if is_unreviewed(repeat):
        return True
    # Words that a person chose go only for the same words, with the same authority.
    has_authority = is_rule(kept) or not is_rule(repeat)
    return _have_same_words(kept, repeat) and kept.visibility == repeat.visibility and has_authority


def _say_the_same(one: Asset, other: Asset) -> bool:
    return relate(claim_of(one.text, one.evidence), claim_of(other.text, other.evidence)) is Relation.SAME


def _have_same_words(one: Asset, other: Asset) -> bool:
    return one.text.casefold().split() == other.text.casefold().split()


def _settings_gained(kept: Edit, repeat: Edit) -> dict[str, object] | None:
    """The settings that the atom which stays must take over. None if one atom cannot do the work of both."""
    for one, other in ((kept, repeat), (repeat, kept)):
        if one.field("guard") and other.field("expires") and not one.field("expires"):  # the guard would end
            return None
    gained = {name: repeat.field(name) for name in _SETTINGS if repeat.field(name) not in (None, kept.field(name))}
    if not gained:
        return {}
    # A setting must not reach other projects, or pass from an agent's note to a person's rule.
    if kept.asset.project != repeat.asset.project or is_rule(kept.asset) != is_rule(repeat.asset):
        return None
    for name in gained:
        if name not in _MOVABLE_SETTINGS or (name != "when" and kept.field(name) is not None):
            return None
    if kept.field("when") and "when" in gained:
        joined = _joined_when(kept, repeat)
        return gained | {"when": joined} if joined else None
    return gained


def _joined_when(one: Edit, other: Edit) -> dict[str, list[str]] | None:
    """The patterns of both. None if that would change what happens at any of them."""
    joined = trigger_fields.read(one.field("when"))[0].joined(trigger_fields.read(other.field("when"))[0])
    has_exception = any(pattern.startswith("!") for pattern in (*joined.commands, *joined.paths))
    is_too_long = max(map(len, joined)) > trigger_fields.MOST_PATTERNS
    if one.field("guard") != other.field("guard") or has_exception or is_too_long:
        return None
    return joined.as_field()


def _other_settings(one: Edit, other: Edit) -> str:
    """For the inbox: how the settings of two atoms differ, if they say the same and one was written or reviewed."""
    names = [name for name in _SETTINGS if one.field(name) != other.field(name)]
    if not names or (is_unreviewed(one.asset) and is_unreviewed(other.asset)):
        return ""
    if not _have_same_words(one.asset, other.asset) and not _say_the_same(one.asset, other.asset):
        return ""
    guards = "; `keep` keeps both, and every guard" if one.field("guard") or other.field("guard") else ""
    return f"two machines saved this with different settings ({', '.join(names)}){guards}"


def _fold(view: View, change: Change, kept: Edit, repeat: Edit) -> None:
    """Give the atom that stays what its twin knew, and its place in loadouts."""
    if kept.listed("sources"):  # with a source, what a person wrote would pass for distilled
        kept.add("sources", *repeat.listed("sources")[: MOST_SOURCES - len(kept.listed("sources"))])
    kept.add("tags", *repeat.listed("tags"))
    kept.changes |= _settings_gained(kept, repeat) or {}
    if kept.asset.type == "fact" and repeat.asset.type != "fact" and is_rule(repeat.asset):  # "fact" is the default
        kept.changes["type"] = repeat.asset.type
    if repeat.status != "draft":
        kept.add("supersedes", *repeat.listed("supersedes"))
        if repeat.last_said > kept.last_said:
            kept.changes["last_said"] = repeat.last_said
    names = (repeat.asset.id, repeat.asset.path)
    for loadout in view.assets(Scope.everything("loadout")):
        equipment = loadout.list_field("equip")
        if not loadout.team and any(name in names for name in equipment):
            change.edit(loadout.path, {"equip": [kept.asset.id if name in names else name for name in equipment]})
