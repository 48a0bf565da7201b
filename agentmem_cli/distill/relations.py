"""How a statement stands to an earlier one: the same again, a changed value, an unclear conflict, or another matter."""

from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from agentmem_cli.distill.claims import CHOICES, NAME, Claim
from agentmem_cli.index import analysis

MOST_SWAPPED = 3  # statements that differ in more values than this are about different things
LEAST_SHARED = 0.4  # of the shorter statement's words; with less, the two are about different things

# Roles that one person has at a time, and verbs that take any number of objects.
_SOLE_ROLES = frozenset(analysis.terms("owns owner responsible leads maintains maintainer charge contact"))
_MANY_OBJECTS = frozenset(analysis.terms("supports accepts needs requires depends calls includes likes knows"))


class Relation(Enum):
    APART = 0
    UNCLEAR = 1
    CHANGED = 2
    SAME = 3


@dataclass(frozen=True)
class _Difference:
    """Two claims, split into the values that differ and the words around those."""

    old: Claim
    new: Claim
    gone: dict[str, str]  # the values that only the old one holds, and their kinds
    come: dict[str, str]

    @property
    def swapped_kinds(self) -> set[str]:
        return set(self.gone.values()) & set(self.come.values())

    @property
    def old_subject(self) -> frozenset[str]:
        return self.old.gist.difference(self.gone)

    @property
    def new_subject(self) -> frozenset[str]:
        return self.new.gist.difference(self.come, self.new.former)

    @property
    def shared(self) -> frozenset[str]:
        return self.old_subject.intersection(self.new.words) | self.new_subject.intersection(self.old.words)

    @property
    def leaves_old_value(self) -> bool:
        """As in "we moved from Cypress to Playwright"."""
        is_named = not self.new.former.isdisjoint(self.gone)
        return is_named and (bool(self.swapped_kinds) or self.new.announces_change)


def relate(old: Claim, new: Claim) -> Relation:
    relation = _relate(old, new)
    if relation is Relation.APART:
        return _of_choices(old, new)
    shorter = min(len(old.gist), len(new.gist))
    if relation is not Relation.SAME and shorter > 3 and len(old.gist & new.gist) < LEAST_SHARED * shorter:
        return Relation.APART  # long sentences share a word or two by chance
    return relation


def _relate(old: Claim, new: Claim) -> Relation:
    if old.passed_over & (new.terms - new.passed_over) and new.passed_over & (old.terms - old.passed_over):
        return Relation.CHANGED if _likeness(old, new) >= 0.6 else Relation.UNCLEAR  # "A over B", then "B over A"
    still_held, held_before = (new.terms - new.former) | old.former, (old.terms - old.former) | new.former
    difference = _Difference(
        old,
        new,
        gone={value: kind for value, kind in old.values.items() if value not in still_held},
        come={value: kind for value, kind in new.values.items() if value not in held_before},
    )
    if not difference.swapped_kinds and not difference.leaves_old_value:
        return _without_swapped_values(old, new, adds_value=bool(difference.come))
    if new.adds or min(len(difference.gone), len(difference.come)) > MOST_SWAPPED:
        return Relation.APART
    if _have_own_subjects(difference, difference.shared) or _own_different_things(difference):
        return Relation.APART
    return _with_swapped_values(difference)


def _likeness(old: Claim, new: Claim) -> float:
    before, after = old.gist.union(old.values), new.gist.union(new.values)
    return len(before & after) / max(1, len(before | after))


def _with_swapped_values(difference: _Difference) -> Relation:
    before, after, shared = difference.old_subject, difference.new_subject, difference.shared
    is_one_bare = not before or not after
    if difference.leaves_old_value and (shared or is_one_bare):
        return Relation.CHANGED
    if not shared:  # "use npm", then "use pnpm"; but not "we use Redis", then "we use Kafka"
        is_choice = any(kind in CHOICES and kind != "day" for kind in difference.swapped_kinds)
        return Relation.CHANGED if is_choice and is_one_bare else Relation.APART
    overlap = len(shared) / max(1, min(len(before), len(after)))
    if difference.new.announces_change:
        shares_a_name = not shared.isdisjoint([*difference.old.values, *difference.new.values])
        if (overlap >= 0.5 and len(shared) > 1) or len(before | after) == 1 or (shares_a_name and overlap >= 0.33):
            return Relation.CHANGED
        return Relation.UNCLEAR if overlap >= 0.5 else Relation.APART
    if NAME in difference.swapped_kinds:
        return _with_swapped_names(difference)
    if overlap >= 0.66 and (len(shared) > 1 or before == after):
        return Relation.CHANGED
    return Relation.UNCLEAR if overlap >= 0.6 else Relation.APART


def _with_swapped_names(difference: _Difference) -> Relation:
    """Another name, with no word of a change: the same thing may well be true of several names."""
    old, new = difference.old, difference.new
    before, after = difference.old_subject, difference.new_subject
    if before & _SOLE_ROLES and after & _SOLE_ROLES and before - _SOLE_ROLES == after - _SOLE_ROLES:
        return Relation.CHANGED
    is_subject_swapped = old.words[0] in difference.gone and not old.is_choice
    if is_subject_swapped or old.is_negated or new.is_negated or (before | after) & _MANY_OBJECTS:
        return Relation.APART
    if before == after and len(before) > 1 and not old.is_choice:
        return Relation.CHANGED
    is_nested = before <= after or after <= before
    return Relation.UNCLEAR if is_nested and len(before | after) > 1 else Relation.APART


def _without_swapped_values(old: Claim, new: Claim, adds_value: bool) -> Relation:
    before, after = old.gist.union(old.values), new.gist.union(new.values)
    only_before, only_after = before - new.terms, after - old.terms
    likeness = _likeness(old, new)
    if old.is_negated != new.is_negated:
        if likeness < 0.5 or (only_before and only_after and not new.announces_change):
            return Relation.APART
        is_plain_reversal = likeness == 1 or (new.announces_change and not (only_before and only_after))
        return Relation.CHANGED if is_plain_reversal else Relation.UNCLEAR
    if not only_after and not adds_value and (likeness >= 0.5 or len(after) > 2):
        return Relation.SAME
    is_one_word_changed = new.announces_change and len(only_before) == 1
    if _have_own_subjects(_Difference(old, new, {}, {}), before & after) and not is_one_word_changed:
        return Relation.APART
    has_same_figures = bool(set(new.values.values()) - {NAME}) and not adds_value
    if has_same_figures and (likeness >= 0.5 or (not only_before and len(before) > 2)):
        return Relation.SAME
    # A value that looks like any other word: "the queue is on rabbit", "the queue is on kafka now".
    if is_one_word_changed and only_after and old.words[-1:] == tuple(only_before) and likeness >= 0.33:
        return Relation.CHANGED
    return Relation.APART


def _of_choices(old: Claim, new: Claim) -> Relation:
    """Two choices for one purpose, such as "use black for formatting" and "use ruff for formatting"."""
    if not (old.is_choice or new.is_choice) or old.is_negated or new.is_negated or new.adds:
        return Relation.APART
    only_before, only_after = old.gist - new.terms, new.gist - old.terms
    if only_before & old.qualifiers and only_after & new.qualifiers:
        return Relation.APART  # the purposes differ
    if new.passed_over & (old.gist - old.passed_over) and old.is_choice and new.is_choice:
        return Relation.UNCLEAR
    if old.is_choice and new.is_choice and len(only_before) == len(only_after) == 1 and old.gist & new.gist:
        return Relation.CHANGED if new.announces_change else Relation.UNCLEAR
    return Relation.APART


def _own_different_things(difference: _Difference) -> bool:
    """Whether it is the thing owned that differs, and not only who owns it."""
    old, new = difference.old, difference.new
    if not (old.gist & _SOLE_ROLES and new.gist & _SOLE_ROLES) or not new.former.isdisjoint(difference.gone):
        return False
    if min(len(difference.gone), len(difference.come)) > 1:
        return True
    starts_with_person = old.values.get(old.words[0]) == NAME and not analysis.is_compound(old.words[0])
    return starts_with_person and old.words[:2] == new.words[:2] and not old.qualifiers


def _have_own_subjects(difference: _Difference, shared: frozenset[str]) -> bool:
    """As "the staging timeout" and "the production timeout" have."""
    old, new = difference.old, difference.new
    only_before, only_after = set(old.words) - new.terms, set(new.words) - old.terms
    if set(difference.gone.values()) == {NAME}:
        # In "Ana owns billing", then "Ravi took over billing", the names are the values and not the subjects.
        only_before -= difference.gone.keys()
        only_after -= difference.come.keys()
    described_before = {noun for word, noun in pairwise(old.words) if word in only_before}
    described_after = {noun for word, noun in pairwise(new.words) if word in only_after}
    if described_before & described_after & shared or (only_before & old.qualifiers and only_after & new.qualifiers):
        return True
    # Each starts with a name of its own: "orders-api is on 7010", "maps-api is on 7020".
    own_names = (only_before & difference.gone.keys()) | (only_after & difference.come.keys())
    return bool(old.words and new.words) and {old.words[0], new.words[0]} <= own_names
