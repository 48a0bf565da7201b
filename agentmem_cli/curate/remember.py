"""Saving one fact as an atom, unless an atom says it already."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from agentmem_cli.curate import edit, triggers
from agentmem_cli.distill.reconcile import likely_conflicts
from agentmem_cli.errors import UsageError
from agentmem_cli.index.triggers import stated_when
from agentmem_cli.index.view import Scope, View
from agentmem_cli.triggers import fields as trigger_fields
from agentmem_cli.workspace import assets, frontmatter, templates
from agentmem_cli.workspace.actor import storable_among
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.dates import parse_day
from agentmem_cli.workspace.redaction import warn_of_removals
from agentmem_cli.workspace.standing import is_rule
from agentmem_cli.workspace.text import one_line

log = logging.getLogger("agentmem")

MOST_COMPARED = 20
_ARTICLES = ("the", "a", "an")


def remember(
    view: View,
    text: str,
    atom_type: str = "fact",
    tags: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    pinned: bool = False,
    expires: str = "",
    commands: Sequence[str] = (),
    paths: Sequence[str] = (),
    guard: str = "",
) -> str:
    """Give the path of the atom that now holds the fact."""
    clean = storable_among([text, *tags])
    typed, text = text, clean(text)
    if not text:
        raise UsageError("there is nothing to remember")
    if atom_type not in assets.ATOM_TYPES:
        raise UsageError(f"{atom_type!r} is not a type: choose from {', '.join(assets.ATOM_TYPES)}")
    older = [view.get(reference) for reference in supersedes]
    for asset in older:
        edit.require_unprotected(view.actor, asset)
    when = triggers.checked_when(commands, paths)
    options: dict[str, object] = {
        "type": atom_type,
        "tags": [clean(tag).lstrip("#").lower() for tag in tags],
        "pinned": pinned,
        "expires": parse_day(expires),
        "supersedes": [asset.id for asset in older],
        "when": when.as_field(),
        "guard": triggers.checked_guard(view.actor, guard, when),
    }
    if pinned and view.actor.is_agent:
        options |= edit.in_place_of_a_pin()
    with view.workspace.change(f"Remember: {one_line(text)}") as change:
        path = _update_known(view, change, text, options, older) or _write_new(view, change, text, options)
        for asset in older:
            if not asset.team:  # A team's asset retires when its successor is shared and merged.
                change.edit(asset.path, {"status": "superseded"})
    warn_of_removals(typed, text)
    return path


def _write_new(view: View, change: Change, text: str, options: dict[str, object]) -> str:
    fields = view.actor.new_fields(assets.new_id("atom"), "atom", **options, **view.actor.authorship)
    # `date` cannot say which of one day's statements came last. Distilling writes the same form.
    fields["last_said"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
    path = assets.atom_path(str(fields["id"]), text)
    atom = assets.parse(path, frontmatter.compose(fields, text), view.workspace.owner)
    if conflicts := likely_conflicts(view, atom):
        fields["conflicts"] = [other.id for other in conflicts]  # The inbox asks about these.
    body = templates.render(view.workspace.root, "atom", text=text)
    change.write(path, frontmatter.compose(fields, body if text in body else text))
    return path


def _update_known(view: View, change: Change, text: str, options: dict[str, object], older: list[Asset]) -> str:
    """Give the path of an atom with the same words, once it has these options too; or "" if none can serve."""
    for known in view.similar(text, Scope(["atom"], all=True), MOST_COMPARED):
        if known in older or _words(known.text) != _words(text) or not _can_serve(view, known):
            continue
        changes = _changes(view, known, options)
        is_editable = not known.team and not known.problem and known.owner == view.viewer.user
        if view.actor.is_agent:
            is_a_persons = is_rule(known) or edit.is_protected(known)
            is_editable = is_editable and known.agent == view.viewer.named_agent and not is_a_persons
        if not changes or is_editable:
            if changes:
                change.edit(known.path, changes)
            log.warning("%s says this already, so no second atom was made", known.id)
            return known.path
    return ""


def _can_serve(view: View, known: Asset) -> bool:
    """Whether those who would be given a new atom are given this one. A person's word also makes a draft current."""
    if known.status == "draft":
        return not view.actor.is_agent and not known.team and not known.supersedes and not known.agent
    return known.status not in assets.NOT_RECALLED and (bool(view.viewer.agent or known.team) or not known.agent)


def _changes(view: View, known: Asset, options: dict[str, object]) -> dict[str, object]:
    """What the known atom lacks of what was asked for. It loses nothing that it has."""
    changes: dict[str, object] = {}
    for name, value in options.items():
        if isinstance(value, list):
            missing = [entry for entry in value if entry not in known.list_field(name)]
            if missing:
                changes[name] = known.list_field(name) + missing
        elif name == "when":
            had = stated_when(known)
            joined = had.joined(trigger_fields.read(value)[0])
            if joined != had:
                changes[name] = joined.as_field()
        elif value and value != "fact" and value != getattr(known, name, known.fields.get(name)):
            changes[name] = value
    if known.project and not view.project:
        changes["project"] = None  # It is now said to hold everywhere.
    if known.status == "draft":
        changes |= {"status": "active", "doubt": None}
    if not view.actor.is_agent and not is_rule(known):
        changes["approved"] = view.viewer.user
    return changes


def _words(text: str) -> list[str]:
    """What two spellings of one sentence share. An option such as `-F`, or a name in capitals, keeps its case."""
    words = [word.strip('`"“”').rstrip('.,;!。`"”') for word in text.split()]
    words = [word.lower() if word.isalpha() and word.istitle() and len(word) > 1 else word for word in words]
    return [word for word in words if word not in _ARTICLES]
