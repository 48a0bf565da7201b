"""What could go into an agent's loadout, in order of importance."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from agentmem_cli.distill import blocks
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import kinds, markdown, selectors
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.kinds import Trait
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import count_tokens

SECTIONS = ("Role", "Profile", "Equipped", "Scenarios", "Team", "Remembered", "Skills and procedures", "Code")
MAP_TOKENS = (1000, 500, 250, 120)  # the sizes of a code map that are offered
SHORT_ATOM_TOKENS = 8  # a budget divided by this is more atoms than it can hold
LONG_ATOM_TOKENS = 150  # an atom that is longer may be given as one line

_ATOMS = Scope(kinds=["atom"])
_BY_IMPORTANCE = ["-importance"]
_LINK_TO_ATOM = re.compile(r"\[\[(atom-\w++)\]\]")


@dataclass(frozen=True, slots=True)
class Candidate:
    asset: Asset
    section: str
    reason: str
    forms: tuple[str, ...]  # the fullest first; the first that fits is used
    may_be_abridged: bool = False


@dataclass(frozen=True, slots=True)
class Candidates:
    chosen: list[Candidate]  # what a person wrote for every conversation, pinned or equipped
    pointers: list[Candidate]  # a line each for skills, procedures and the teams' documents
    atoms: list[Candidate]  # the most important of the other atoms
    atom_count: int  # all the current atoms, candidates or not


def candidates_for(view: View, budget: int) -> Candidates:
    """`view` is the agent's own, so nothing here is more than the agent could find by searching."""
    most_atoms = max(budget // SHORT_ATOM_TOKENS, 1)
    atoms = view.first(_ATOMS, most_atoms, _BY_IMPORTANCE)
    taken: set[str] = set()
    return Candidates(
        chosen=_each_once(_chosen(view, most_atoms), taken),
        pointers=_each_once(_pointers(view), taken),
        atoms=_each_once((_unequipped_atom(view, atom) for atom in atoms), taken),
        atom_count=view.count(_ATOMS) - sum(not atom.text.strip() for atom in atoms),  # an empty file is no fact
    )


def _each_once(candidates: Iterable[Candidate], taken: set[str]) -> list[Candidate]:
    kept = []
    for candidate in candidates:
        if candidate.forms[0] and candidate.asset.path not in taken:
            taken.add(candidate.asset.path)
            kept.append(candidate)
    return kept


def _chosen(view: View, most_atoms: int) -> Iterator[Candidate]:
    equipment = view.loadout.list_field("equip") if view.loadout else []
    by_name = [selector for selector in equipment if not selectors.is_group(selector)]
    by_group = [selector for selector in equipment if selectors.is_group(selector)]
    if view.loadout:
        yield Candidate(view.loadout, "Role", "the agent's role", (_body(view.loadout.text),), may_be_abridged=True)
    for profile in view.assets(Scope(kinds=["profile"])):
        yield Candidate(profile, "Profile", "profile", (_without_own_atoms(view, profile),), may_be_abridged=True)
    yield from _equipped(view, ["is:pinned"], "pinned", most_atoms)
    for selector in by_name:
        latest = view.with_successors([selector])
        yield from _equipped(view, latest, f"equipped by name: {selector}", most_atoms, in_full=True)
    for selector in by_group:
        if not selector.lower().startswith("team:"):  # a team's assets compete with all the others
            yield from _equipped(view, [selector], f"equipped by {selector}", most_atoms)
    for scenario in view.assets(Scope(kinds=["scenario"])):
        yield Candidate(scenario, "Scenarios", "scenario", (_without_own_atoms(view, scenario),), may_be_abridged=True)


def _pointers(view: View) -> Iterator[Candidate]:
    for skill in view.assets(Scope(kinds=kinds.having(Trait.STEPS))):
        yield Candidate(skill, "Skills and procedures", f"{skill.kind} summary", (_pointer(skill),))
    yield from _documents(view, [selectors.EVERY_TEAM], "Team", "the team's asset")


def _unequipped_atom(view: View, atom: Asset) -> Candidate:
    forms = [_bullet(view, atom)]
    if count_tokens(atom.text) > LONG_ATOM_TOKENS:
        forms.append(_bullet(view, replace(atom, text=atom.summary)))
    if atom.team:
        return Candidate(atom, "Team", "the team's asset", tuple(forms))
    return Candidate(atom, "Remembered", "among the most important atoms", tuple(forms))


def _equipped(
    view: View, selected: list[str], reason: str, most_atoms: int, in_full: bool = False
) -> Iterator[Candidate]:
    for atom in view.first(_ATOMS, most_atoms, _BY_IMPORTANCE, selected):
        yield Candidate(atom, "Equipped", reason, (_bullet(view, atom),))
    yield from _documents(view, selected, "Equipped", reason, in_full)


def _documents(
    view: View, selected: list[str], section: str, reason: str, in_full: bool = False
) -> Iterator[Candidate]:
    """The selected assets that are not atoms."""
    for asset in view.assets(Scope(kinds=[kind for kind in kinds.NAMES if kind != "atom"]), selected):
        pointer = _pointer(asset)
        if asset.kind == "code":
            yield Candidate(asset, "Code", reason, (*_code_maps(view, asset), pointer))
        elif asset.kind in kinds.having(Trait.NOT_IN_LOADOUT):
            if in_full:
                yield Candidate(asset, section, reason, (pointer,))
        elif asset.kind in kinds.having(Trait.STEPS) and not in_full:
            yield Candidate(asset, "Skills and procedures", reason, (pointer,))
        elif in_full or asset.pinned or asset.kind == "scenario":
            yield Candidate(asset, section, reason, (_body(asset.text) or pointer, pointer))
        else:
            yield Candidate(asset, section, reason, (pointer,))


def _without_own_atoms(view: View, summary: Asset) -> str:
    """A profile or scenario without its distilled block, which may be older than the atoms themselves.

    The block stays where it lists a team's or another agent's atoms, which this agent may have no other way to get.
    """
    if summary.team or summary.agent != view.viewer.named_agent:
        return _body(summary.text)
    written = blocks.replaced(summary.text, "")
    return _body(summary.text if written is None else written)


def _code_maps(view: View, asset: Asset) -> list[str]:
    from agentmem_cli.codegraph.maps import loadout_map  # most start hooks have no code graph to pay for

    maps = [loadout_map(view, asset, tokens) for tokens in MAP_TOKENS]
    return [text for text in maps if text]


def _bullet(view: View, atom: Asset) -> str:
    """Outside a project every project's atoms are given, so each must say where it holds."""
    text = atom.text.strip().replace("\n", "\n  ")
    if not text:
        return ""
    if atom.project and atom.project != view.project:
        return f"- {text} [{atom.id}, only in {atom.project}]"
    return f"- {text} [{atom.id}]"


def _pointer(asset: Asset) -> str:
    return f"- {asset.summary or asset.name} [{asset.id}]"


def _body(text: str) -> str:
    """What is written in a file, with its headings below the loadout's own."""
    return markdown.demote_headings(filled_in(_LINK_TO_ATOM.sub(r"[\1]", text)), 2)
