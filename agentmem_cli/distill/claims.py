"""A statement taken apart: what it is about, the values that it gives, and those that it leaves behind."""

import re
from dataclasses import dataclass
from functools import lru_cache

from agentmem_cli.distill import cues, subjects
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.index import analysis

NAME = "name"  # the kind of a proper name or an identifier, which may be a subject as well as a value

_UNITS = {
    "time": "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours d day days week weeks month "
    "months year years días jours tage tagen dias дней дня минут секунд 天 日 秒 分 小",
    "size": "b kb kib mb mib gb gib tb mi gi bytes",
    "clock": "am pm utc",
}
# Of each of these a project has one, and most are written like any other word.
CHOICES = {
    "day": "monday tuesday wednesday thursday friday saturday sunday",
    "js packages": "npm yarn pnpm bun",
    "python packages": "pip pipenv poetry pdm uv conda",
    "jvm builds": "maven gradle",
    "js tests": "jest vitest mocha",
    "browser tests": "cypress playwright selenium puppeteer",
    "bundler": "webpack vite rollup",
    "indentation": "tabs spaces",
}
_UNIT = {word: kind for kind, words in _UNITS.items() for word in words.split()}
CHOICE_OF = {word: kind for kind, words in CHOICES.items() for word in words.split()}
_NUMBER = re.compile(r"v?(\d[\d.:]*+)([a-z]{0,4})", re.I)
_SPELLED = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "ten": "10"}
_LIGHT = re.compile(
    r"(?i)use[ds]?|using|lets?|please|always|never|must|only|every\w*|all|dont|doesnt|isnt|cant|wont|its|thats|theres|"
    r"weve|make|set|gets?|got|go|goes|going|under|over|here|still|remember|reminder|again|out|up|down|lives?|sits?|"
    r"took|take[ns]|happens?|runs?|located|stays?|these|also|off"
)
_ASIDE = re.compile(
    r"(?i),? (?:because|since|so that|otherwise|or else)\b|, (?:so|after that|wh\w+|the|we|it|its|any\w*)\b| \(| [-–—] "
)
_PREAMBLE = re.compile(r"[^,\d`]{10,60}, (so )?")  # "finance asked for it, so ..."
_FORMER = re.compile(
    r"(?i)\b(?:from|instead of|rather than|not|never|no longer|was|used to be|replace[sd]?|off|dropped|ditched|"
    r"stopped using|no more|dont use)(?: [a-z]++)?? $"
)
_QUALIFYING = re.compile(r"(?i)\b(?:for|in|on|of|to) (?:the |our |all )?$")


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[str, ...]  # what it is about, in order: its names, and the stems of its other words
    gist: frozenset[str]  # those outside its asides
    qualifiers: frozenset[str]  # "in staging", "for admins"
    values: dict[str, str]  # each number, path and name, and its kind
    former: frozenset[str]  # the values that it rejects or leaves behind
    negated: bool
    announces_change: bool
    adds: bool  # "also", "too": it does not mean to replace anything

    @property
    def terms(self) -> set[str]:
        return {*self.words, *self.values}


@lru_cache(maxsize=50_000)
def claim_of(text: str, evidence: str = "") -> Claim:
    """The evidence may say that something changed, in words that the atom has lost."""
    text = re.sub(r"(?<=\d),(?=\d{3})|['’]s\b|['’]", "", text[:1000])
    tokens = analysis.tokens(text)
    language = analysis.language_of(tokens)
    preamble = _PREAMBLE.match(text)
    is_reason = preamble and (preamble[1] or re.search(r"\wed\b", preamble[0]) or cues.PAST.search(preamble[0]))
    start = preamble.end() if preamble and is_reason and not subjects.names_in(preamble[0]) else 0
    aside = _ASIDE.search(text, start + 20)
    end = aside.start() if aside else len(text)
    in_code = {token for span in CODE.findall(text) for token in analysis.tokens(span)}
    words, values, position = list[str](), dict[str, str](), 0
    gist, qualifiers, former = set[str](), set[str](), set[str]()
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        position = max(text.find(token, position), position)
        before = text[max(0, position - 30) : position].replace("`", "")
        kind, value = _value(token, following, token in in_code, language)
        if kind:
            terms = [value] if kind == NAME else []
            values[value] = kind
            if _FORMER.search(before):
                former.add(value)
        else:
            terms = _terms(token, language)
        words += terms
        if start <= position < end:
            gist.update(terms)
            if _QUALIFYING.search(before):
                qualifiers.update(terms)
        position += len(token)
    return Claim(
        words=tuple(words),
        gist=frozenset(gist),
        qualifiers=frozenset(qualifiers),
        values=values,
        former=frozenset(former),
        negated=bool(cues.NEGATION.search(text[start:end].partition(",")[0])),
        announces_change=bool(cues.CHANGE.search(f"{text}\n{evidence[:1000]}")),
        adds=bool(re.search(r"(?i)\w also\b|\b(?:too|as well)\W*+$", text)),
    )


def _terms(token: str, language: str) -> list[str]:
    if analysis.is_unspaced(token):
        plain = cues.CHANGE.sub(" ", token)
        return [pair for start in range(len(plain) - 1) if " " not in (pair := plain[start : start + 2])]
    if _LIGHT.fullmatch(token) or token.lower() in _UNIT or cues.CHANGE.fullmatch(token):
        return []
    return list(analysis.terms_of({"kept": "keep"}.get(token.lower(), token), language)[:1])


def _value(token: str, following: str, in_code: bool, language: str) -> tuple[str, str]:
    """Its kind and its plain form, if the token is a value."""
    lower = token.lower().replace("days", "day") if len(token) > 4 else token.lower()
    if number := _NUMBER.fullmatch(_SPELLED.get(lower, lower)):
        unit = number[2] or (following[:1] if analysis.is_unspaced(following) else following.lower())
        return "clock" if ":" in token else _UNIT.get(unit, "number"), number[1]
    if lower in CHOICE_OF:
        return CHOICE_OF[lower], lower
    if "/" in token or re.search(r"\w\.[a-z]{2,4}\b", token):
        return "path", lower
    if analysis.is_compound(token):
        return NAME, lower
    is_name = language != "german" and subjects.is_name(token) and not cues.CHANGE.fullmatch(token)
    terms = analysis.terms_of(token, language) if in_code or is_name else ()
    return (NAME, terms[0]) if terms else ("", "")
