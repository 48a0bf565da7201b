"""Changing an asset's text, fields or status."""

import logging
import re
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from agentmem_cli.curate import triggers
from agentmem_cli.errors import AgentmemError, ConflictError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, kinds, versions
from agentmem_cli.workspace.actor import Actor, storable
from agentmem_cli.workspace.assets import RETIRED, Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.frontmatter import ACCESS_FIELDS
from agentmem_cli.workspace.importance import HIGHEST_RATING
from agentmem_cli.workspace.redaction import redact, warn_of_removals
from agentmem_cli.workspace.standing import VOUCHING_FIELDS, Standing, is_rule, standing_of
from agentmem_cli.workspace.text import line_end_of, unix_lines

log = logging.getLogger("agentmem")

T = TypeVar("T")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FIXED_FIELDS = ("id", "kind", "version")


def edit(
    view: View,
    reference: str,
    text: str | None = None,
    fields: Mapping[str, object] = {},
    base_version: int | str | None = None,
) -> Asset:
    """Replace the body, or set fields (None removes one). With `base_version`, only if it is still at that."""
    fields = {key.strip().lower(): _storable_value(value) for key, value in fields.items()}
    for name in _FIXED_FIELDS:
        if name in fields:
            raise UsageError(f"`{name}` is kept by agentmem and cannot be set")
    asset = _changeable(view, reference)
    if fields.keys() & {"status", *ACCESS_FIELDS}:
        view.actor.require_person("change access or status")
    if text is not None and not redact(text).strip():
        raise UsageError("the new text is empty: use `agentmem retire` or `agentmem forget`")
    with view.workspace.change(f"Edit {asset.id}") as change:
        before = as_it_stands(change, asset)
        if base_version is not None and str(base_version) != str(before.version):
            raise ConflictError(f"{asset.id} is at version {before.version}, not {base_version}: read it again")
        change.edit(asset.path, fields)
        if text is not None:
            _rewrite_lines(change, asset.path, frontmatter.set_body(change.read(asset.path) or "", text))
        _check(view, before, as_it_stands(change, asset))
        _keep_authority_true(view.actor, change, before)
        triggers.check_edit(view.actor, change, before, as_it_stands(change, asset))
    return asset


def replace_source(view: View, reference: str, before: str, after: str) -> Asset:
    """Save the whole file as a person left it in an editor, unless it changed while they had it open."""
    asset = _changeable(view, reference)
    with view.workspace.change(f"Edit {asset.id}") as change:
        now = change.read(asset.path) or ""
        if versions.unversioned(asset.path, now) != versions.unversioned(asset.path, before):
            raise ConflictError(f"{asset.path} changed while you were editing it")
        if after == before:
            return asset
        original = as_it_stands(change, asset)
        _rewrite_lines(change, asset.path, after)
        _check(view, original, as_it_stands(change, asset))
        _keep_authority_true(view.actor, change, original)
        triggers.check_edit(view.actor, change, original, as_it_stands(change, asset))
    return asset


def approve(view: View, reference: str) -> Asset:
    """Make a rule of a note or a draft. Whatever a draft supersedes retires with that."""
    view.actor.require_own_hand("approve")
    asset = view.own(reference)
    if asset.status in (*RETIRED, "expired"):
        raise AgentmemError(f"{asset.id} is {asset.status}, not a draft or a note: `agentmem restore` brings it back")
    standing = standing_of(asset)
    if standing not in (Standing.DRAFT, Standing.NOTE):
        raise AgentmemError(f"{asset.id} is a {standing}, not a draft or a note")
    with view.workspace.change(f"Approve {asset.id}") as change:
        if standing == Standing.NOTE:
            change.edit(asset.path, {"approved": view.viewer.user})
            return asset
        change.edit(asset.path, {"status": "active", "approved": view.viewer.user, "conflicts": None, "doubt": None})
        for older in filter(None, map(view.find, asset.supersedes)):
            if not older.team and older.status not in RETIRED:
                change.edit(older.path, {"status": "superseded"})
    return asset


def can_be_approved(asset: Asset) -> bool:
    is_ended = asset.status in (*RETIRED, "expired")
    return not asset.team and not is_ended and standing_of(asset) in (Standing.DRAFT, Standing.NOTE)


def retire(view: View, reference: str, reason: str = "") -> Asset:
    asset = _changeable(view, reference)
    if asset.fields.get("status") in RETIRED:
        raise AgentmemError(f"{asset.id} is {asset.status} already")
    with view.workspace.change(f"Retire {asset.id}") as change:
        status = "archived" if asset.status == "draft" else "deprecated"
        change.edit(asset.path, {"status": status, "retired": today(), "retired_because": storable(reason) or None})
        if asset.status == "draft":  # it never took effect, so what it would have replaced stays
            change.edit(asset.path, {"supersedes": None})
    return asset


def restore(view: View, reference: str) -> Asset:
    """Make a retired asset current again. What superseded it stays, and no longer claims to."""
    view.actor.require_person("restore")
    asset = view.own(reference)
    if asset.status not in (*RETIRED, "expired"):
        raise AgentmemError(f"{asset.id} is {asset.status}, so there is nothing to restore")
    require_no_guard(view.actor, asset)
    with view.workspace.change(f"Restore {asset.id}") as change:
        change.edit(asset.path, {"status": "active", "retired": None, "retired_because": None})
        if asset.expires and asset.expires < today():
            change.edit(asset.path, {"expires": None})
        for newer in view.successors(asset):
            others = [name for name in as_it_stands(change, newer).supersedes if name != asset.id]
            change.edit(newer.path, {"supersedes": others or None})
    return asset


def is_own(actor: Actor, asset: Asset) -> bool:
    """Whether this very user and agent captured it."""
    return not asset.team and asset.owner == actor.viewer.user and asset.agent == actor.viewer.named_agent


def is_protected(asset: Asset) -> bool:
    """Whether it is pinned or guards an action, and so is not an agent's to change, retire or supersede."""
    return asset.pinned or bool(asset.fields.get("guard"))


def require_unprotected(actor: Actor, asset: Asset) -> None:
    require_no_guard(actor, asset)
    if asset.pinned:
        actor.require_own_hand(f"change or replace {asset.id}, which is pinned")


def in_place_of_a_pin() -> dict[str, object]:
    """What an agent's pin sets. A real one would put its note ahead of the rules, and hold it against corrections."""
    log.warning("only a person can pin, so it was rated as most important instead")
    return {"pinned": None, "importance": HIGHEST_RATING}


def require_no_guard(actor: Actor, asset: Asset) -> None:
    """An agent that a guard has stopped has a shell, and must not lift the guard from there."""
    if asset.fields.get("guard"):
        actor.require_own_hand(f"change or replace {asset.id}, which is a guard")


def keeping_summaries(view: View, work: Callable[[View], T]) -> T:
    """Do `work`. If it changes an atom that a scenario or profile lists, they change in the same commit."""
    with view.workspace.change("") as change:
        result = work(view)
        person = view.acting_as("") if view.viewer.agent else view
        changed = person.assets(Scope.everything("atom"), change.paths)
        listing = person.assets(Scope.everything("scenario", "profile")) if changed else []
        if any(f"[[{atom.id}]]" in summary.text for atom in changed for summary in listing):
            from agentmem_cli.distill import summaries

            summaries.refresh(view)
    return result


def _changeable(view: View, reference: str) -> Asset:
    asset = view.own(reference)
    require_unprotected(view.actor, asset)
    return asset


def _rewrite_lines(change: Change, path: str, after: str) -> None:
    """Lines that stay keep their bytes, and only what is new is redacted."""
    source, before, after = change.source(path), change.read(path) or "", unix_lines(after)
    typed = after
    if redact(before) == before:  # Redacting the whole touches no old line, and finds what spans several lines.
        after = redact(after)
    as_saved, old, new = _LINE.findall(source), _LINE.findall(before), _LINE.findall(after)
    lines: list[str] = []
    for verb, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if verb == "equal":
            lines += as_saved[old_start:old_end]
        else:
            lines.append(redact("".join(new[new_start:new_end])).replace("\n", line_end_of(source)))
    change.rewrite(path, "".join(lines))
    warn_of_removals(typed, "".join(lines))


def as_it_stands(change: Change, asset: Asset) -> Asset:
    """The asset as the open change has left it so far."""
    return assets.parse(asset.path, change.read(asset.path) or "", change.workspace.owner)


def _check(view: View, before: Asset, after: Asset) -> None:
    if after.problem and not before.problem:
        raise UsageError(f"not saved: {after.problem}")
    if view.actor.is_agent:
        for name in set(after.supersedes) - set(before.supersedes):
            require_unprotected(view.actor, view.get(name))  # `get` fails for what the agent cannot see.
        if (before.id, before.kind) != (after.id, after.kind):  # It could pass for another asset.
            view.actor.require_person("change an id or a kind")
    if (before.audience, before.status) != (after.audience, after.status) or after.kind == "loadout":
        view.actor.require_person("change access or status")
    _warn_of_unknown("status", before.status, after.status, assets.STATUSES, "counts as active")
    if after.kind == "atom":
        _warn_of_unknown("type", before.type, after.type, assets.ATOM_TYPES, "ranks as a fact")


def _warn_of_unknown(field: str, before: str, after: str, known: tuple[str, ...], effect: str) -> None:
    """Another tool's values are kept, so a mistyped one cannot be refused."""
    if after != before and after not in known:
        log.warning("`%s: %s` is none of %s, and %s", field, after, ", ".join(known), effect)


def _keep_authority_true(actor: Actor, change: Change, before: Asset) -> None:
    """An agent cannot vouch for a memory, and a rule that it rewords is a note until a person approves it again."""
    if not actor.is_agent:
        return
    after = as_it_stands(change, before)
    was_promoted = is_rule(after) and not is_rule(before)
    if was_promoted or any(before.fields.get(name) != after.fields.get(name) for name in VOUCHING_FIELDS):
        actor.require_own_hand("change who vouches for a memory")
    if after.pinned and not before.pinned:
        change.edit(before.path, in_place_of_a_pin())
    if is_rule(after) and after.text != before.text and before.kind in kinds.having(kinds.Trait.ADVICE):
        change.edit(before.path, {"approved": None, **actor.authorship})


def _storable_value(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _storable_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable_value(item) for item in value]
    return storable(value) if isinstance(value, str) else value
