"""A loadout as text within a token budget. The same memory always gives the same bytes."""

import re
from dataclasses import dataclass
from typing import Any

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.index.view import View
from agentmem_cli.loadout.items import SECTIONS, Item, items_for
from agentmem_cli.workspace.fence import defused, fenced
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import count_tokens
from agentmem_cli.workspace.yamltext import whole_number

NAMES_SHARE = 0.12  # of the budget, kept for naming what did not fit
LARGEST_SHARE = 0.5  # of the budget, for an item that has a shorter form

_LISTED_ATOM = re.compile(r"\[(atom-\w++)\]$", re.M)


@dataclass(frozen=True, slots=True)
class Placed:
    id: str
    section: str
    reason: str
    tokens: int
    included: bool
    text: str


@dataclass(frozen=True, slots=True)
class Loadout:
    agent: str
    budget: int
    body: str
    items: list[Placed]

    @property
    def text(self) -> str:
        """What the agent gets."""
        return fenced(self.body) if self.body else ""

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    def to_json(self) -> dict[str, Any]:
        items = [{name: getattr(item, name) for name in Placed.__slots__ if name != "text"} for item in self.items]
        return {"agent": self.agent, "budget": self.budget, "tokens": self.tokens, "text": self.text, "items": items}


def render(view: View, budget: int | None = None, guide: str | None = None) -> Loadout:
    """`guide` replaces the lines on how to search, for an agent that has no shell."""
    budget = budget_of(view) if budget is None else budget
    guide = f"## Finding more\n{defused(search_guide(view) if guide is None else guide)}"
    room = budget - count_tokens(fenced(guide)) - 1
    items = items_for(view)
    placed = _place(items, room)
    if not all(item.included for item in placed):
        placed = _place(items, room - max(20, int(budget * NAMES_SHARE)))
    sections = [
        "\n".join([f"## {section}", *texts])
        for section in SECTIONS
        if (texts := [item.text for item in placed if item.text and item.section == section])
    ]
    body = "\n\n".join([*sections, guide])
    body += _left_out([defused(item.id) for item in placed if not item.included], budget - count_tokens(fenced(body)))
    return Loadout(view.viewer.agent, budget, body if room >= 0 else "", placed)


def budget_of(view: View) -> int:
    if view.loadout is None or (written := view.loadout.fields.get("budget")) is None:
        return view.workspace.config.budgets["loadout"]
    if whole_number(written) is None:
        raise BrokenFileError(view.loadout.path, 1, "`budget` must be a whole number of tokens")
    return int(written)


def search_guide(view: View) -> str:
    command = f"agentmem --agent {view.viewer.agent}" if view.viewer.named_agent else "agentmem"
    return (
        f'`{command} search "QUESTION"` finds more; `show ID` and `why ID` give an item and its source. '
        'When you learn a lasting fact, decision or lesson, `remember "ONE SENTENCE"`.'
    )


def _place(items: list[Item], room: int) -> list[Placed]:
    largest, opened, placed = room * LARGEST_SHARE, set(), []
    listed: set[str] = set()  # an atom may stand in the profile, in a scenario and by itself: once is enough
    for item in items:
        forms = [defused(form) for form in (_without(listed, form) for form in item.forms)]
        if not forms[0]:
            placed += [Placed(item.asset.id, item.section, item.reason, 0, True, "")] * (item.asset.kind == "atom")
            continue
        heading = 0 if item.section in opened else count_tokens(f"## {item.section}\n\n")
        forms = [form for form in forms[:-1] if count_tokens(form) <= largest] + forms[-1:]
        if item.section in ("Role", "Profile") and count_tokens(forms[0]) > room - heading:
            forms += _abridged(forms[0], item.asset.id, int(min(largest, room - heading)))
        text = next((form for form in forms if count_tokens(form + "\n") + heading <= room), "")
        cost = count_tokens((text or forms[-1]) + "\n")
        placed.append(Placed(item.asset.id, item.section, item.reason, cost, bool(text), text))
        if text:
            room -= cost + heading
            opened.add(item.section)
            listed.update(_LISTED_ATOM.findall(text))
    return placed


def _without(listed: set[str], text: str) -> str:
    lines = text.split("\n")
    kept = [line for line in lines if not (line.startswith("- ") and listed.intersection(_LISTED_ATOM.findall(line)))]
    return text if kept == lines else filled_in("\n".join(kept))


def _abridged(text: str, asset_id: str, tokens: int) -> list[str]:
    """Its first lines and its last, where people put a correction."""
    lines = text.split("\n")
    gap = f"[… the rest is in {defused(asset_id)}]"
    tail = last_lines(lines, (tokens - count_tokens(gap)) // 2 - 2)
    head = last_lines(lines[: len(lines) - len(tail)][::-1], (tokens - count_tokens(gap)) // 2 - 2)[::-1]
    return ["\n".join([*head, gap, *tail])] if head or tail else []


def last_lines(lines: list[str], tokens: int) -> list[str]:
    kept: list[str] = []
    for line in reversed(lines):
        if (tokens := tokens - count_tokens(line + "\n")) < 0:
            break
        kept.append(line)
    return kept[::-1]


def _left_out(names: list[str], tokens: int) -> str:
    for count in range(min(len(names), 40), -1, -1):
        rest = [f"{len(names) - count} more"] if count < len(names) else []
        line = f"\nDid not fit: {', '.join(names[:count] + rest)}."
        if names and count_tokens(line) <= tokens:
            return line
    return ""
