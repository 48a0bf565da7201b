"""How rules and notes are worded for an agent. Whatever gives memory unasked says it in these words."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import fenced
from agentmem_cli.workspace.standing import is_rule

RULES = "## Rules\nStanding instructions from the user and their team. Follow them unless the user now says otherwise."
NOTES = "## Notes\nLearned in earlier work: usually right, and worth checking."

_HEADING_MARK = re.compile(r"^[ \t]*+(?=#|[-=]++[ \t]*+$)", re.M)


class Bullet(NamedTuple):
    """One memory, ready for a prompt."""

    id: str
    is_rule: bool
    text: str


def bullet(asset: Asset, project: str = "", cautions: Sequence[str] = (), text: str | None = None) -> Bullet:
    """`project` is where the agent works. `text` stands in for an atom's own, or another asset's summary."""
    if text is None:
        text = asset.text if asset.kind == "atom" else asset.summary
    label = [asset.id]
    if asset.team:
        label.append(f"team {asset.team}")
    if asset.project and asset.project != project:
        label.append(f"only in {asset.project}")
    if asset.date and not is_rule(asset):
        label.append(asset.date)
    label += cautions
    return Bullet(asset.id, is_rule(asset), f"- {_as_list_item(text)} [{', '.join(label)}]")


def with_caution(text: str, caution: str) -> str:
    """Added to the label that ends a bullet, or as a line of its own after a document."""
    if text.startswith("- ") and text.endswith("]"):
        return f"{text[:-1]}, {caution}]"
    return f"{text}\n[{caution}]"


def render(bullets: Iterable[Bullet], opening: str = "", closing: str = "") -> str:
    """Rules first and then notes, each under its heading, in a fence. `opening` says why they come now."""
    rules, notes = [RULES], [NOTES]
    for item in bullets:
        section = rules if item.is_rule else notes
        section.append(item.text)
    sections = ["\n".join(section) for section in (rules, notes) if len(section) > 1]
    if closing:
        sections.append(closing)
    return fenced("\n\n".join(sections), notice=opening) if sections else ""


def _as_list_item(text: str) -> str:
    """No line of it can pass for a heading, so a note cannot start a list of rules of its own."""
    return _HEADING_MARK.sub(r"\g<0>\\", text.strip()).replace("\n", "\n  ")
