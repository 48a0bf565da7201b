"""What could go into an agent's loadout, in order of importance."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agentmem_cli.codegraph.labels import stale_notes
from agentmem_cli.distill import blocks
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout import bullet_lists
from agentmem_cli.loadout.preloaded import Preloaded
from agentmem_cli.workspace import kinds, markdown, selectors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.importance import importance
from agentmem_cli.workspace.kinds import Trait
from agentmem_cli.workspace.standing import is_rule
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import count_tokens

ROLE, STEPS, DOCUMENTS, CODE = "## Role", "## Skills and procedures", "## Documents", "## Code"
HEADINGS = (ROLE, bullet_lists.RULES, bullet_lists.NOTES, STEPS, DOCUMENTS, CODE)  # in the order of the text
MAP_TOKENS = (1000, 500, 250, 120)  # the sizes of a code map that are offered
SHORT_ATOM_TOKENS = 8  # a budget divided by this is more atoms than it can hold
LONG_ATOM_TOKENS = 150  # an atom that is longer may be given as one line

_ATOMS = Scope(kinds=["atom"])
_BY_IMPORTANCE = ["-importance"]
_LINK_TO_ATOM = re.compile(r"\[\[(atom-\w++)\]\]")


class TrackRecord(NamedTuple):
    """How a memory has served."""

    repeats: int = 0  # the conversations in which the user said it again
    idle_if_said_before: str = ""  # a day, if it has been given ever since and has borne on nothing


@dataclass(frozen=True)
class Circumstances:
    """What bears on a loadout and is not in the workspace."""

    preloaded: Preloaded = field(default_factory=Preloaded)
    track_records: Mapping[str, TrackRecord] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Candidate:
    asset: Asset
    section: str  # the group that it was chosen in
    heading: str  # where it stands in the text
    reason: str
    forms: tuple[str, ...]  # the fullest first; the first that fits is used
    may_be_abridged: bool = False


@dataclass(frozen=True, slots=True)
class Candidates:
    chosen: list[Candidate]  # what a person wrote for every conversation, pinned or equipped
    pointers: list[Candidate]  # a line each for skills, procedures and the teams' documents
    atoms: list[Candidate]  # the most important of the other atoms
    atom_count: int  # all the current atoms, candidates or not


def candidates_for(view: View, budget: int, circumstances: Circumstances) -> Candidates:
    """`view` is the agent's own, so nothing here is more than the agent could find by searching."""
    most_atoms = max(budget // SHORT_ATOM_TOKENS, 1)
    atoms = _leading_atoms(view, most_atoms, circumstances.track_records)
    groups = [list(_chosen(view, most_atoms)), list(_pointers(view)), [_unequipped_atom(view, atom) for atom in atoms]]
    offered = {candidate.asset.path: candidate.asset for group in groups for candidate in group}
    preloaded = [asset for asset in offered.values() if circumstances.preloaded.has(asset, view.workspace.root)]
    taken = {asset.path for asset in preloaded}
    groups = [_each_once(group, taken) for group in groups]

    notes = stale_notes(view, [candidate.asset for group in groups for candidate in group])
    chosen, pointers, others = ([_with_warnings(candidate, notes) for candidate in group] for group in groups)
    # Neither an empty file nor what the agent has already is a fact that did not fit.
    not_missed = [atom for atom in atoms if not atom.text.strip()] + [a for a in preloaded if a.kind == "atom"]
    return Candidates(chosen, pointers, others, view.count(_ATOMS) - len(not_missed))


def _leading_atoms(view: View, most: int, track_records: Mapping[str, TrackRecord]) -> list[Asset]:
    """The most important first. A note that keeps being confirmed rises, and one that is idle is left to search."""
    uses = view.uses()
    confirmations = {name: sum(use.worked for use in record) for name, record in uses.items()}
    for name, record in track_records.items():
        confirmations[name] = confirmations.get(name, 0) + record.repeats
    confirmed = [name for name, count in confirmations.items() if count]
    maybe_idle = sum(bool(record.idle_if_said_before) for record in track_records.values())
    found = view.first(_ATOMS, most + maybe_idle, _BY_IMPORTANCE) + view.first(_ATOMS, most, _BY_IMPORTANCE, confirmed)

    def is_idle(atom: Asset) -> bool:
        last_sign = max(
            atom.date, str(atom.fields.get("last_said") or ""), *(use.date for use in uses.get(atom.id, ()))
        )
        return not is_rule(atom) and last_sign < track_records.get(atom.id, TrackRecord()).idle_if_said_before

    atoms = {atom.path: atom for atom in found if not is_idle(atom)}.values()
    return sorted(atoms, key=lambda atom: importance(atom, confirmations.get(atom.id, 0)), reverse=True)[:most]


def _each_once(candidates: Iterable[Candidate], taken: set[str]) -> list[Candidate]:
    kept = []
    for candidate in candidates:
        if candidate.forms[0] and candidate.asset.path not in taken:
            taken.add(candidate.asset.path)
            kept.append(candidate)
    return kept


def _with_warnings(candidate: Candidate, notes: Mapping[str, str]) -> Candidate:
    if candidate.asset.path not in notes:
        return candidate
    forms = tuple(bullet_lists.with_caution(form, notes[candidate.asset.path]) for form in candidate.forms)
    return replace(candidate, forms=forms)


def _chosen(view: View, most_atoms: int) -> Iterator[Candidate]:
    equipment = view.loadout.list_field("equip") if view.loadout else []
    by_name = [selector for selector in equipment if not selectors.is_group(selector)]
    by_group = [selector for selector in equipment if selectors.is_group(selector)]
    if view.loadout:
        role = _body(view.loadout.text)
        yield Candidate(view.loadout, "Role", ROLE, "the agent's role", (role,), may_be_abridged=True)
    for profile in view.assets(Scope(kinds=["profile"])):
        yield _summary(view, profile, "Profile")
    yield from _equipped(view, ["is:pinned"], "pinned", most_atoms)
    for selector in by_name:
        latest = view.with_successors([selector])
        yield from _equipped(view, latest, f"equipped by name: {selector}", most_atoms, in_full=True)
    for selector in by_group:
        if not selector.lower().startswith("team:"):  # a team's assets compete with all the others
            yield from _equipped(view, [selector], f"equipped by {selector}", most_atoms)
    for scenario in view.assets(Scope(kinds=["scenario"])):
        yield _summary(view, scenario, "Scenarios")


def _pointers(view: View) -> Iterator[Candidate]:
    for skill in view.assets(Scope(kinds=kinds.having(Trait.STEPS))):
        yield Candidate(skill, "Skills and procedures", STEPS, f"{skill.kind} summary", (_pointer(skill),))
    yield from _documents(view, [selectors.EVERY_TEAM], "Team", "the team's asset")


def _unequipped_atom(view: View, atom: Asset) -> Candidate:
    forms = [_bullet(view, atom)]
    if count_tokens(atom.text) > LONG_ATOM_TOKENS:
        forms.append(_bullet(view, replace(atom, text=atom.summary)))
    if atom.team:
        return Candidate(atom, "Team", bullet_lists.RULES, "the team's asset", tuple(forms))
    return Candidate(atom, "Remembered", _heading_for(atom), "among the most important atoms", tuple(forms))


def _equipped(
    view: View, selected: list[str], reason: str, most_atoms: int, in_full: bool = False
) -> Iterator[Candidate]:
    for atom in view.first(_ATOMS, most_atoms, _BY_IMPORTANCE, selected):
        yield Candidate(atom, "Equipped", _heading_for(atom), reason, (_bullet(view, atom),))
    yield from _documents(view, selected, "Equipped", reason, in_full)


def _documents(
    view: View, selected: list[str], section: str, reason: str, in_full: bool = False
) -> Iterator[Candidate]:
    """The selected assets that are not atoms."""
    for asset in view.assets(Scope(kinds=[kind for kind in kinds.NAMES if kind != "atom"]), selected):
        pointer = _pointer(asset)
        if asset.kind == "code":
            yield Candidate(asset, "Code", CODE, reason, (*_code_maps(view, asset), pointer))
        elif asset.kind in kinds.having(Trait.NOT_IN_LOADOUT):
            if in_full:
                yield Candidate(asset, section, DOCUMENTS, reason, (pointer,))
        elif asset.kind in kinds.having(Trait.STEPS) and not in_full:
            yield Candidate(asset, "Skills and procedures", STEPS, reason, (pointer,))
        elif in_full or asset.pinned or asset.kind == "scenario":
            yield Candidate(asset, section, _heading_for(asset), reason, (_body(asset.text) or pointer, pointer))
        else:
            yield Candidate(asset, section, DOCUMENTS, reason, (pointer,))


def _summary(view: View, summary: Asset, section: str) -> Candidate:
    """A profile or scenario without its distilled block, which may be older than the atoms themselves.

    The block stays where it lists a team's or another agent's atoms, which this agent may have no other way to get.
    """
    text, heading = summary.text, _heading_for(summary)
    written = blocks.replaced(text, "")
    if written is not None and not summary.team:
        if summary.agent == view.viewer.named_agent:
            text = written
        elif _LINK_TO_ATOM.search(text):
            heading = bullet_lists.NOTES  # the block lists notes too
    return Candidate(summary, section, heading, summary.kind, (_body(text),), may_be_abridged=True)


def _heading_for(asset: Asset) -> str:
    return bullet_lists.RULES if is_rule(asset) else bullet_lists.NOTES


def _code_maps(view: View, asset: Asset) -> list[str]:
    from agentmem_cli.codegraph.maps import loadout_map  # most start hooks have no code graph to pay for

    maps = [loadout_map(view, asset, tokens) for tokens in MAP_TOKENS]
    return [text for text in maps if text]


def _bullet(view: View, atom: Asset) -> str:
    return bullet_lists.bullet(atom, view.project).text if atom.text.strip() else ""


def _pointer(asset: Asset) -> str:
    return f"- {asset.summary or asset.name} [{asset.id}]"


def _body(text: str) -> str:
    """What is written in a file, with its headings below the loadout's own."""
    return markdown.demote_headings(filled_in(_LINK_TO_ATOM.sub(r"[\1]", text)), 2)
