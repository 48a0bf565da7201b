"""How a statement stands to an earlier one: the same again, a changed value, an unclear conflict, or another matter."""

from collections.abc import Set
from enum import Enum
from itertools import pairwise

from agentmem_cli.distill.claims import CHOICES, NAME, Claim
from agentmem_cli.index import analysis

# Roles that one person has at a time, and verbs that take any number of objects.
_SOLE = frozenset(analysis.terms("owns owner responsible leads maintains maintainer charge contact"))
_SEVERAL = frozenset(analysis.terms("supports accepts needs requires depends calls includes likes knows"))
MOST_SWAPPED = 3  # statements that differ in more values than this are about different things


class Relation(Enum):
    APART = 0
    UNCLEAR = 1
    CHANGED = 2
    SAME = 3


def relate(old: Claim, new: Claim) -> Relation:
    gone = {value: kind for value, kind in old.values.items() if value not in (new.terms - new.former) | old.former}
    come = {value: kind for value, kind in new.values.items() if value not in (old.terms - old.former) | new.former}
    swapped = set(gone.values()) & set(come.values())
    before, after = old.gist - gone.keys(), new.gist - come.keys() - new.former
    shared = (before & set(new.words)) | (after & set(old.words))
    is_left = bool(gone.keys() & new.former) and (bool(swapped) or new.announces_change)
    if not swapped and not is_left:
        return _without_values(old, new, bool(come))
    if new.adds or min(len(gone), len(come)) > MOST_SWAPPED or _contrasted(old, new, shared, gone, come):
        return Relation.APART
    if _other_holdings(old, new, gone, come):
        return Relation.APART
    if is_left and (shared or not before or not after):
        return Relation.CHANGED
    if not shared:  # "use npm", then "use pnpm"; but not "we use Redis", then "we use Kafka"
        is_choice = swapped & CHOICES.keys() - {"day"}
        return Relation.CHANGED if is_choice and not (before and after) else Relation.APART
    overlap = min(1, len(shared) / max(1, min(len(before), len(after))))
    if new.announces_change:
        is_named = any(term in old.values or term in new.values for term in shared)
        if (overlap >= 0.5 and len(shared) > 1) or (len(before | after) == 1) or (is_named and overlap >= 0.33):
            return Relation.CHANGED
        return Relation.UNCLEAR if overlap >= 0.5 else Relation.APART
    if NAME in swapped:
        return _of_names(old, new, before, after, gone)
    if overlap >= 0.66 and (len(shared) > 1 or before == after):
        return Relation.CHANGED
    return Relation.UNCLEAR if overlap >= 0.6 else Relation.APART


def _other_holdings(old: Claim, new: Claim, gone: dict[str, str], come: dict[str, str]) -> bool:
    """Whether it is the thing owned that differs, and not only who owns it."""
    if not (old.gist & _SOLE and new.gist & _SOLE) or gone.keys() & new.former:
        return False
    is_same_person = old.words[:2] == new.words[:2] and old.values.get(old.words[0]) == NAME and not old.qualifiers
    return min(len(gone), len(come)) > 1 or (is_same_person and not analysis.is_compound(old.words[0]))


def _of_names(old: Claim, new: Claim, before: Set[str], after: Set[str], gone: dict[str, str]) -> Relation:
    """Another name with no word of a change: several things may well be true of several names."""
    if before & _SOLE and after & _SOLE and before - _SOLE == after - _SOLE:
        return Relation.CHANGED
    if old.words[0] in gone or old.negated or new.negated or (before | after) & _SEVERAL:
        return Relation.APART
    if before == after and len(before) > 1:
        return Relation.CHANGED
    return Relation.UNCLEAR if (before <= after or after <= before) and len(before | after) > 1 else Relation.APART


def _without_values(old: Claim, new: Claim, adds_value: bool) -> Relation:
    before, after = old.gist | old.values.keys(), new.gist | new.values.keys()
    likeness = len(before & after) / max(1, len(before | after))
    only_before, only_after = before - new.terms, after - old.terms
    if old.negated != new.negated:
        if likeness < 0.6 or (only_before and only_after):
            return Relation.APART
        return Relation.CHANGED if new.announces_change or likeness == 1 else Relation.UNCLEAR
    if not only_after and not adds_value and (likeness >= 0.5 or len(after) > 2):
        return Relation.SAME
    if _contrasted(old, new, before & after, {}, {}) and not (new.announces_change and len(only_before) == 1):
        return Relation.APART
    same_figures = set(new.values.values()) - {NAME} and not adds_value
    if same_figures and (likeness >= 0.5 or (not only_before and len(before) > 2)):
        return Relation.SAME
    is_swap = len(only_before) == 1 and only_after and old.words[-1:] == tuple(only_before)
    # A value that looks like any other word: "the queue is on rabbit", "the queue is on kafka now".
    return Relation.CHANGED if is_swap and new.announces_change and likeness >= 0.33 else Relation.APART


def _contrasted(old: Claim, new: Claim, shared: Set[str], gone: dict[str, str], come: dict[str, str]) -> bool:
    """Whether each has a subject of its own: "the staging timeout" and "the production timeout"."""
    changes_only_names = set(gone.values()) == {NAME}

    def own(claim: Claim, other: Claim, differing: dict[str, str]) -> set[str]:
        # In "Ana owns billing", then "Ravi took over billing", the names are the values and not the subjects.
        return set(claim.words) - other.terms - (differing.keys() if changes_only_names else set())

    def modifiers(claim: Claim, words: set[str]) -> set[str]:
        """The shared words that one of its own comes before."""
        return {head for word, head in pairwise(claim.words) if word in words} & set(shared)

    before, after = own(old, new, gone), own(new, old, come)
    if modifiers(old, before) & modifiers(new, after) or (before & old.qualifiers and after & new.qualifiers):
        return True
    # Names before all that they share, with values of their own: "orders-api is on 7010", "maps-api is on 7020".
    starts = [claim.words[0] for claim in (old, new) if claim.words]
    return len(starts) == 2 and starts[0] in before & gone.keys() and starts[1] in after & come.keys()
