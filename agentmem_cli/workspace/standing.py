"""A memory has the authority of whoever vouched for it."""

from enum import StrEnum, auto

from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset

WRITTEN_BY = "written_by"  # the field that says `agent` until a person approves what an agent wrote
VOUCHING_FIELDS = ("approved", WRITTEN_BY, "evidence")  # an agent that could change these could make rules

_RECORDS = kinds.in_layer("L0")
_DERIVED_KINDS = kinds.having(kinds.Trait.DERIVED)


class Standing(StrEnum):
    RULE = auto()  # a person wrote or approved it, or a team merged it
    NOTE = auto()  # distilled, or remembered by an agent, and not reviewed
    DRAFT = auto()  # doubtful, and never given unasked
    RECORD = auto()  # a conversation, a log or a snapshot


def standing_of(asset: Asset) -> Standing:
    if asset.status == "draft":
        return Standing.DRAFT
    if asset.kind in _RECORDS:
        return Standing.RECORD
    if asset.team or asset.fields.get("approved"):
        return Standing.RULE
    if _was_derived(asset) or _was_written_by_agent(asset):
        return Standing.NOTE
    return Standing.RULE


def is_rule(asset: Asset) -> bool:
    return standing_of(asset) == Standing.RULE


def _was_derived(asset: Asset) -> bool:
    if asset.kind == "atom":
        return bool(asset.evidence)  # a person's own atom gains sources too, when they say it again
    # An imported file may be another agent's memory, or have come with a stranger's clone.
    return bool(asset.sources or asset.fields.get("imported_from")) or asset.kind in _DERIVED_KINDS


def _was_written_by_agent(asset: Asset) -> bool:
    return bool(asset.agent or asset.fields.get(WRITTEN_BY))
