"""Comparing two statements: the same thing again, a changed value, an unclear conflict, or different matters."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from agentmem_cli.distill import cues, subjects
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.search import analysis


class Relation(Enum):
    APART = 0
    UNCLEAR = 1
    CHANGED = 2
    SAME = 3


_UNITS = {
    "time": "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours d day days week weeks month "
    "months year years días jours tage tagen dias дней дня минут секунд 天 日 秒 分 小",
    "size": "b kb kib mb mib gb gib tb mi gi bytes",
    "clock": "am pm utc",
}
_UNIT = {word: kind for kind, words in _UNITS.items() for word in words.split()}
_NUMBER = re.compile(r"v?(\d[\d.:]*+)([a-z]{0,4})", re.I)
_SPELLED = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "ten": "10"}
_DAY = re.compile(r"(?i)(?:mon|tues|wednes|thurs|fri|satur|sun)days?")
_LIGHT = re.compile(
    r"(?i)use[ds]?|using|lets?|please|always|never|must|only|every\w*|all|dont|doesnt|isnt|cant|wont|its|thats|theres|"
    r"weve|make|set|get|gets|got|go|goes|going|under|over|here|still|remember|reminder|like|said|again|last|out|up|down"
)
_ASIDE = re.compile(
    r"(?i)(?:, | )(?:because|since|so that|otherwise|or else)\b|, (?:so|after that|which|the|we|it)\b| \(| [-–—] "
)
_FORMER = re.compile(
    r"(?i)\b(?:from|instead of|rather than|not|never|no longer|was|used to be|replaces?|replaced|"
    r"off|dropped|ditched|stopped using|no more)(?: \w++)?? $"
)


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[str, ...]  # what it is about, in order: the stems of all that is no number
    gist: frozenset[str]  # those outside its asides
    values: dict[str, str]  # each number, path and name, and its kind
    former: frozenset[str]  # the values that it rejects or leaves behind
    negated: bool
    announces_change: bool

    @property
    def terms(self) -> set[str]:
        return {*self.words, *self.values}


@lru_cache(maxsize=50_000)
def claim_of(text: str) -> Claim:
    text = re.sub(r"(?<=\d),(?=\d{3})|['’]s\b|['’]", "", text[:1000])
    tokens = analysis.tokens(text)
    language = analysis.language_of(tokens)
    in_code = {token for span in CODE.findall(text) for token in analysis.tokens(span)}
    aside = _ASIDE.search(text, 20)
    words: list[str] = []
    gist, values, former, position = set(), {}, set(), 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        position = max(text.find(token, position), position)
        if analysis.is_unspaced(token):
            plain = cues.CHANGE.sub(" ", token)
            terms = [plain[n : n + 2] for n in range(len(plain) - 1) if " " not in plain[n : n + 2]]
        else:
            terms = list(analysis.terms_of(token, language)[:1])
        kind, value = _value(token, following, token in in_code, language)
        if kind:
            values[value] = kind
            if _FORMER.search(text[max(0, position - 30) : position].replace("`", "")):
                former.add(value)
            terms = [value] if kind in ("name", "identifier") else []
        elif _LIGHT.fullmatch(token) or token.lower() in _UNIT or cues.CHANGE.fullmatch(token):
            terms = []
        words += terms
        if not aside or position < aside.start():
            gist.update(terms)
        position += len(token)
    main = text[: aside.start() if aside else None]
    negated = bool(cues.NEGATION.search(main.partition(",")[0]))
    return Claim(tuple(words), frozenset(gist), values, frozenset(former), negated, bool(cues.CHANGE.search(text)))


def _value(token: str, following: str, in_code: bool, language: str) -> tuple[str, str]:
    lower = token.lower()
    if number := _NUMBER.fullmatch(_SPELLED.get(lower, lower)):
        unit = number[2] or (following[:1] if analysis.is_unspaced(following) else following.lower())
        return "clock" if ":" in token else _UNIT.get(unit, "number"), number[1]
    if _DAY.fullmatch(token):
        return "day", lower.removesuffix("s")
    if "/" in token or re.search(r"\w\.[a-z]{2,4}\b", token):
        return "path", lower
    if analysis.is_compound(token) or (in_code and analysis.terms_of(token)):
        return "identifier", lower
    if language != "german" and subjects.is_name(token) and not cues.CHANGE.fullmatch(token):
        return "name", next(iter(analysis.terms_of(token, language)), lower)
    return "", ""


def relate(old: Claim, new: Claim) -> Relation:
    """How a statement stands to an earlier one."""
    if not old.terms & new.terms:
        return Relation.APART
    gone = {value: kind for value, kind in old.values.items() if value not in new.terms - new.former | old.former}
    come = {value: kind for value, kind in new.values.items() if value not in old.terms - old.former | new.former}
    swapped = {_family(kind) for kind in gone.values()} & {_family(kind) for kind in come.values()}
    before, after = old.gist - gone.keys(), new.gist - come.keys() - new.former
    shared = (before & set(new.words)) | (after & set(old.words))
    overlap = min(1, len(shared) / max(1, min(len(before), len(after))))
    anchored = any(term in old.values or term in new.values for term in shared)
    if gone.keys() & new.former and (shared or not before or not after) and (come or new.announces_change):
        return (
            Relation.APART
            if _contrasted(old, new, shared, gone, come) and not new.announces_change
            else Relation.CHANGED
        )
    if not swapped:
        return _without_values(old, new, bool(come))
    if not shared:
        return Relation.CHANGED if not before and not after else Relation.APART
    if _contrasted(old, new, shared, gone, come):
        return Relation.APART
    if len(swapped) > 1 and "name" in swapped and not new.announces_change:
        return Relation.APART  # another thing, with a value of its own
    if new.announces_change:
        if (overlap >= 0.5 and len(shared) > 1) or overlap == 1 or (anchored and overlap >= 0.33):
            return Relation.CHANGED
        return Relation.UNCLEAR if overlap >= 0.5 else Relation.APART
    if swapped == {"name"}:  # several things may be true of several names
        return Relation.UNCLEAR if overlap == 1 and old.negated == new.negated and not old.negated else Relation.APART
    if overlap >= 0.66 and (len(shared) > 1 or before == after):
        return Relation.CHANGED
    return Relation.UNCLEAR if overlap >= 0.6 else Relation.APART


def _family(kind: str) -> str:
    return "name" if kind == "identifier" else kind


def _without_values(old: Claim, new: Claim, adds_value: bool) -> Relation:
    before, after = old.gist | old.values.keys(), new.gist | new.values.keys()
    likeness = len(before & after) / max(1, len(before | after))
    only_before, only_after = before - new.terms, after - old.terms
    if old.negated != new.negated:
        if likeness >= 0.6 and not (only_before and only_after):
            return Relation.CHANGED if new.announces_change or likeness == 1 else Relation.UNCLEAR
        return Relation.APART
    if not only_after and not adds_value and (likeness >= 0.5 or len(after) > 2):
        return Relation.SAME
    if only_before and only_after and _contrasted(old, new, before & after, {}, {}):
        return Relation.APART
    same_figures = any(kind not in ("name", "identifier") for kind in new.values.values()) and not adds_value
    if same_figures and (likeness >= 0.5 or (not only_before and len(before) > 2)):
        return Relation.SAME
    if len(only_before) == 1 and only_after and new.announces_change and likeness >= 0.33:
        return Relation.CHANGED  # a value that looks like any other word: "we use npm", "we use pnpm now"
    return Relation.APART


def _contrasted(
    old: Claim, new: Claim, shared: set[str] | frozenset[str], gone: dict[str, str], come: dict[str, str]
) -> bool:
    """Whether each starts with a subject of its own: "the staging timeout", and "the production timeout"."""

    def own_start(claim: Claim, other: Claim) -> list[str]:
        first = next((n for n, word in enumerate(claim.words) if word in shared), 0)
        return [word for word in claim.words[max(0, first - 2) : first] if word not in other.terms]

    before, after = own_start(old, new), own_start(new, old)
    if not before or not after:
        return False
    # "Ana owns billing", then "Ravi took over billing": there the start is the value.
    only_values = set(gone) <= set(before) and bool(gone) and bool(come)
    return not only_values
