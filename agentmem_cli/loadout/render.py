"""A loadout as text within a token budget. The same memory always gives the same bytes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.index.view import View
from agentmem_cli.loadout.already_given import fingerprints, is_repeat
from agentmem_cli.loadout.candidates import HEADINGS, Candidate, Candidates, Circumstances, candidates_for
from agentmem_cli.workspace.fence import defused, fenced
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import count_tokens, counted
from agentmem_cli.workspace.yamltext import whole_number

# Kept for the count of atoms that did not fit, even when all do. Otherwise one more atom could push others out.
# The names of what did not fit get only the room that no memory could use.
LEFT_OUT_TOKENS = 8
LARGEST_SHARE = 0.5  # of the budget, for an item that has a shorter form
ATOMS_SHARE = 0.75  # of what the chosen items leave: pointers cannot take this from the atoms
MOST_NAMED = 40

_LISTED_ATOM = re.compile(r"^- .*\[(atom-\w++)(?:, .*)?\]$", re.M)


@dataclass(frozen=True, slots=True)
class Placed:
    """What became of a candidate. One that only repeats another is included, with no text of its own."""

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
    left_out: int = 0  # current atoms that are not in it

    @property
    def text(self) -> str:
        """What the agent gets."""
        return _fenced(self.body) if self.body else ""

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def reasons(self) -> dict[str, str]:
        """Why each memory is in the text, by id."""
        return {item.id: item.reason for item in self.items if item.included}

    def to_json(self) -> dict[str, Any]:
        fields = ("id", "section", "reason", "tokens", "included")
        items = [{name: getattr(item, name) for name in fields} for item in self.items]
        return {"agent": self.agent, "budget": self.budget, "tokens": self.tokens, "text": self.text, "items": items}


def render(
    view: View, budget: int | None = None, guide: str | None = None, circumstances: Circumstances | None = None
) -> Loadout:
    """`guide` replaces the lines on how to search, for an agent that has no shell."""
    if budget is None:
        budget = budget_of(view)
    if guide is None:
        guide = search_guide(view)
    guide = f"## Finding more\n{defused(guide)}"
    room = budget - count_tokens(_fenced(guide)) - 1
    candidates = candidates_for(view, budget, circumstances or Circumstances())

    page = _Page(room - LEFT_OUT_TOKENS)
    page.add_all(candidates.chosen)
    page.add_all(candidates.pointers, keep_free=_room_for_atoms(candidates, page.room))
    not_fitting = [defused(item.id) for item in page.placed if not item.included]
    page.add_all(candidates.atoms)
    left_out = candidates.atom_count - page.atom_count
    if room < 0:
        return Loadout(view.viewer.agent, budget, "", page.placed, left_out)

    body = "\n\n".join([*page.sections(), guide])
    body += _count_left_out(left_out, budget - count_tokens(_fenced(body)))
    body += _name_left_out(not_fitting, budget - count_tokens(_fenced(body)))
    return Loadout(view.viewer.agent, budget, body, page.placed, left_out)


def budget_of(view: View) -> int:
    if view.loadout is None or view.loadout.fields.get("budget") is None:
        return view.workspace.config.budgets["loadout"]
    written = view.loadout.fields["budget"]
    if whole_number(written) is None:
        raise BrokenFileError(view.loadout.path, 1, "`budget` must be a whole number of tokens")
    return int(written)


def search_guide(view: View) -> str:
    command = f"agentmem --agent {view.viewer.agent}" if view.viewer.named_agent else "agentmem"
    return (
        f'`{command} search "QUESTION"` finds more; `show ID` and `why ID` give an item and its source. '
        'When you learn a lasting fact, decision or lesson, `remember "ONE SENTENCE"`.'
    )


class _Page:
    """Takes candidates for as long as there is room, and each atom only once."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.placed: list[Placed] = []
        self.atom_count = 0
        self._largest = int(room * LARGEST_SHARE)
        self._texts: dict[str, list[str]] = {heading: [] for heading in HEADINGS}
        self._atom_ids: set[str] = set()
        self._fingerprints: set[str] = set()

    def add_all(self, candidates: list[Candidate], keep_free: int = 0) -> None:
        for candidate in candidates:
            placed = self._add(candidate, self.room - keep_free)
            self.placed.append(placed)
            if placed.included and candidate.asset.kind == "atom":
                self._atom_ids.add(placed.id)
                self.atom_count += 1

    def sections(self) -> list[str]:
        """Bullets come first under a heading, or they would seem part of a document that has headings of its own."""
        return [
            "\n".join([heading, *sorted(texts, key=lambda text: not _is_bullet(text))])
            for heading, texts in self._texts.items()
            if texts
        ]

    def _add(self, candidate: Candidate, room: int) -> Placed:
        asset, section = candidate.asset, candidate.section
        forms = self._without_repeats(candidate)
        if not forms[0]:
            return Placed(asset.id, section, candidate.reason, 0, True, "")
        heading = 0 if self._texts[candidate.heading] else count_tokens(f"{candidate.heading}\n\n")
        room -= heading
        forms = [form for form in forms[:-1] if count_tokens(form) <= self._largest] + forms[-1:]
        if candidate.may_be_abridged:
            forms += _abridged(forms[0], asset.id, min(self._largest, room))
        for form in forms:
            if _cost(form) <= room:
                self.room -= _cost(form) + heading
                self._texts[candidate.heading].append(form)
                self._atom_ids.update(_LISTED_ATOM.findall(form))
                self._fingerprints |= fingerprints(form)
                return Placed(asset.id, section, candidate.reason, _cost(form), True, form)
        return Placed(asset.id, section, candidate.reason, _cost(forms[-1]), False, "")

    def _without_repeats(self, candidate: Candidate) -> list[str]:
        asset = candidate.asset
        if asset.kind != "atom":
            return [defused(self._without_given_atoms(form)) for form in candidate.forms]
        if asset.id in self._atom_ids or is_repeat(candidate.forms[0], self._fingerprints):
            return [""]
        return [defused(form) for form in candidate.forms]

    def _without_given_atoms(self, text: str) -> str:
        lines = text.split("\n")
        kept = [line for line in lines if self._atom_ids.isdisjoint(_LISTED_ATOM.findall(line))]
        return text if kept == lines else filled_in("\n".join(kept))


def _fenced(body: str) -> str:
    return fenced(body, notice="")


def _is_bullet(text: str) -> bool:
    return text.startswith("- ") and text.endswith("]")


def _cost(text: str) -> int:
    return count_tokens(text + "\n")


def _room_for_atoms(candidates: Candidates, room: int) -> int:
    headings = {f"{atom.heading}\n" for atom in candidates.atoms}
    needed = sum(map(_cost, headings)) + sum(_cost(defused(atom.forms[0])) for atom in candidates.atoms)
    return min(needed, int(room * ATOMS_SHARE))


def _abridged(text: str, asset_id: str, tokens: int) -> list[str]:
    """Its first lines and its last, where people put a correction."""
    lines = text.split("\n")
    gap = f"[… the rest is in {defused(asset_id)}]"
    half = (tokens - count_tokens(gap)) // 2 - 2
    tail_start = len(lines) - lines_within(reversed(lines), half)
    head_end = lines_within(lines[:tail_start], half)
    if head_end == 0 and tail_start == len(lines):
        return [f"- [{defused(asset_id)}] is too long to give here."]
    return ["\n".join([*lines[:head_end], gap, *lines[tail_start:]])]


def lines_within(lines: Iterable[str], tokens: int) -> int:
    """How many of these lines fit, counted from the first."""
    count = 0
    for line in lines:
        tokens -= _cost(line)
        if tokens < 0:
            break
        count += 1
    return count


def _count_left_out(count: int, tokens: int) -> str:
    line = f"\n{counted(count, 'more fact')} did not fit."
    return line if count > 0 and count_tokens(line) <= tokens else ""


def _name_left_out(names: list[str], tokens: int) -> str:
    for count in range(min(len(names), MOST_NAMED), 0, -1):
        rest = " and more" if count < len(names) else ""
        line = f"\nDid not fit: {', '.join(names[:count])}{rest}."
        if count_tokens(line) <= tokens:
            return line
    return ""
