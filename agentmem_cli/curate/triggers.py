"""Setting the actions that a memory bears on, and whether it guards them."""

from collections.abc import Sequence

from agentmem_cli.errors import UsageError
from agentmem_cli.index.triggers import GUARD_KINDS, KINDS
from agentmem_cli.triggers import fields
from agentmem_cli.triggers.fields import GUARDS, When
from agentmem_cli.workspace.actor import Actor, storable
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.standing import Standing, standing_of

NO_GUARD = "none"


def checked_when(commands: Sequence[str], paths: Sequence[str]) -> When:
    for pattern in (*commands, *paths):
        if storable(pattern) != pattern.strip():
            raise UsageError("a pattern holds what looks like a secret: put `*` in its place")
    return fields.checked(list(commands), list(paths))


def checked_guard(actor: Actor, guard: str, when: When) -> str:
    guard = guard.strip().lower()
    if guard in ("", NO_GUARD):
        return ""
    if guard not in GUARDS:
        raise UsageError(f"{guard!r} is not a guard: choose ask or deny")
    actor.require_own_hand("set a guard")
    if not when:
        raise UsageError("a guard needs a command or a path to stop: give --command or --path")
    return guard


def changes(
    asset: Asset, commands: str | Sequence[str] | None, paths: str | Sequence[str] | None, guard: str | None
) -> dict[str, object]:
    """The fields that give an asset these in place of its own. None keeps what it has."""
    changed: dict[str, object] = {}
    if commands is not None or paths is not None:
        known, _ = fields.read(asset.fields.get("when"))
        changed["when"] = checked_when(_or(commands, known.commands), _or(paths, known.paths)).as_field()
    if guard is not None:
        guard = guard.strip().lower()
        changed["guard"] = None if guard in ("", NO_GUARD) else guard
    return changed


def check_edit(actor: Actor, change: Change, before: Asset, after: Asset) -> None:
    """However the fields were changed: by an option, a form or an editor. Making a note a guard approves it."""
    has_new_when = before.fields.get("when") != after.fields.get("when")
    has_new_guard = before.fields.get("guard") != after.fields.get("guard")
    if has_new_guard:
        actor.require_own_hand("set or lift a guard")
    has_patterns = isinstance(after.fields.get("when"), dict)
    if has_new_when and has_patterns and after.kind not in KINDS:
        raise UsageError(f"a {after.kind} cannot have a `when`: `agentmem remember` what it says")
    if has_new_when and has_patterns and (fault := fields.fault_in(after.fields)):
        raise UsageError(f"not saved: {fault[1]}")
    if not has_new_guard or not fields.guard_in(after.fields):
        return
    if after.kind not in GUARD_KINDS:
        raise UsageError(f"a {after.kind} cannot be a guard: `agentmem remember` the rule with --guard")
    checked_guard(actor, fields.guard_in(after.fields), fields.read(after.fields.get("when"))[0])
    if standing_of(after) == Standing.DRAFT:
        raise UsageError(f"only a rule can guard: `agentmem approve {after.id}` first")
    if standing_of(after) == Standing.NOTE:
        change.edit(after.path, {"approved": actor.viewer.user})


def _or(given: str | Sequence[str] | None, known: Sequence[str]) -> Sequence[str]:
    if given is None:
        return known
    return [given] if isinstance(given, str) else given
