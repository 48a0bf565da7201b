"""The part of the edit form that says which actions a memory bears on, and whether it guards them."""

from typing import NamedTuple

from agentmem_cli.curate import triggers
from agentmem_cli.curate.typed_paths import globs_for_edit
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.index.triggers import GUARD_KINDS, KINDS, stated_when
from agentmem_cli.triggers.fields import guard_in
from agentmem_cli.workspace import frontmatter
from agentmem_cli.workspace.assets import Asset


class TriggerForm(NamedTuple):
    commands: list[str]
    paths: list[str]
    guard: str
    can_guard: bool


def of(request: PageRequest, asset: Asset) -> TriggerForm | None:
    """As it was sent, or else as the asset has it. None for a kind whose fields are not set here."""
    if asset.kind not in KINDS or asset.kind == "skill":  # a skill keeps our fields under its `metadata`
        return None
    if "commands" not in request.fields:
        return _stored(asset)
    commands, paths = (_lines(request.text(name)) for name in ("commands", "paths"))
    return TriggerForm(commands, paths, request.text("guard"), asset.kind in GUARD_KINDS)


def apply(request: PageRequest, asset: Asset, source: str) -> str:
    """The file's text with what the form has changed. What it has not changed keeps its bytes."""
    sent, stored = of(request, asset), _stored(asset)
    if sent is None or sent == stored:
        return source
    workspace, typed = request.memory.workspace, sent.paths if sent.paths != stored.paths else None
    # A browser is in no folder, so `./` is the top of the checkout.
    globs = globs_for_edit(asset, typed, workspace, request.memory.project, workspace.checkout)
    changes = triggers.changes(
        asset,
        commands=sent.commands if sent.commands != stored.commands else None,
        paths=globs,
        guard=sent.guard if sent.guard != stored.guard else None,
    )
    return frontmatter.set_fields(source, changes, asset.path)


def _stored(asset: Asset) -> TriggerForm:
    when = stated_when(asset)
    return TriggerForm(list(when.commands), list(when.paths), guard_in(asset.fields), asset.kind in GUARD_KINDS)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
