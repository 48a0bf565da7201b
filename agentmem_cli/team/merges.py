"""Merging a proposal into the default branch, file by file. Of two changes to one file, the later is outdated."""

from typing import NamedTuple

from agentmem_cli.team import scaffold
from agentmem_cli.team.trees import Tree
from agentmem_cli.workspace.roster import ROSTER, Member, Roster


class Merge(NamedTuple):
    tree: Tree
    outdated: list[str]  # paths that both sides changed; the tree has the default branch's version


def merge(origin: Tree, proposed: Tree, base: Tree) -> Merge:
    """`origin` is where the proposal started, and `base` is where the default branch is now."""
    edits = origin.edits_to(proposed)
    conflicts = {path for path, file in edits.items() if base.files.get(path) not in (origin.files.get(path), file)}
    merged = base.edited({path: file for path, file in edits.items() if path not in conflicts})
    if ROSTER in conflicts and _differ_by_member(origin, proposed, base):
        merged = merged.edited(scaffold.with_members(base, _changed_members(origin.roster, proposed.roster)))
        conflicts.discard(ROSTER)
        if scaffold.has_generated_codeowners(proposed):
            conflicts.discard(scaffold.CODEOWNERS)
    return Merge(merged, sorted(conflicts))


def _changed_members(before: Roster, after: Roster) -> dict[str, Member | None]:
    was, now = before.members, after.members
    return {user: now.get(user) for user in {**was, **now} if was.get(user) != now.get(user)}


def _differ_by_member(origin: Tree, proposed: Tree, base: Tree) -> bool:
    """Whether the two sides changed different members, and the proposal nothing else of the roster."""
    was, wanted, now = (tree.roster for tree in (origin, proposed, base))
    changed = _changed_members(was, wanted)
    return (
        bool(changed and now.members)
        and (was.id, was.name) == (wanted.id, wanted.name)
        and all(now.members.get(user) in (was.members.get(user), wanted.members.get(user)) for user in changed)
    )
