"""A statement taken apart: what it is about, the values that it gives, and those that it leaves behind."""

import re
from dataclasses import dataclass
from functools import lru_cache

from agentmem_cli.distill import cues, names
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.index import analysis

NAME = "name"  # the kind of a proper name or an identifier, which may be a subject as well as a value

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
CHOICE_OF = {word: kind for kind, words in CHOICES.items() for word in words.split()}

_UNITS = {
    "time": "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours d day days week weeks month "
    "months year years días jours tage tagen dias дней дня минут секунд 天 日 秒 分 小",
    "size": "b kb kib mb mib gb gib tb mi gi bytes",
    "clock": "am pm utc",
}
_UNIT_OF = {word: kind for kind, words in _UNITS.items() for word in words.split()}
_NUMBER = re.compile(r"v?(\d[\d.:]*+)([a-z]{0,4})", re.I)
_SPELLED = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "ten": "10"}
# These say nothing of what a statement is about.
_FILLER = re.compile(
    r"(?i)use[ds]?|using|lets?|please|always|never|must|only|every\w*|all|dont|doesnt|isnt|cant|wont|its|thats|theres|"
    r"weve|make|set|gets?|got|go|goes|going|under|over|here|still|remember|again|out|up|down|lives?|took|take[ns]|"
    r"happens?|runs?|stays?|these|also|off|prefer|rather|want|like|should"
)
_REASON_FIRST = re.compile(r"[^,\d`]{10,60}, so ")  # "finance asked for it, so ..."
_ASIDE = re.compile(
    r"(?i),? (?:because|since|so that|otherwise|or else)\b|, (?:so|after that|wh\w+|the|we|it|its|any\w*)\b| \(| [-–—] "
)
# The words just before something that is given up.
_GIVEN_UP = re.compile(
    r"(?i)\b(?:from|instead of|rather than|not|never|no longer|was|used to be|replace[sd]?|off|dropped|stopped using|"
    r"no more|dont use)(?: [a-z]++)?? $"
)
_PASSED_OVER = re.compile(r"(?i)(?:\binstead of|\brather than|, not|\b(?:prefer \S+(?: \S+)?) (?:over|to)) $")
_QUALIFYING = re.compile(r"(?i)\b(?:for|in|on|of|to) (?:the |our |all )?$")
_CHOOSING = re.compile(r"(?i)\b(?:use|using|prefer|like|want|write|switched|go with)\b")
_ADDING = re.compile(r"(?i)\w also\b|\b(?:too|as well)\W*+$")


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[str, ...]  # what it is about, in order: its names, and the stems of its other words
    gist: frozenset[str]  # those outside its asides
    qualifiers: frozenset[str]  # "in staging", "for admins"
    values: dict[str, str]  # each number, path and name, and its kind
    former: frozenset[str]  # the values that it rejects or leaves behind
    passed_over: frozenset[str]  # the words after "instead of" and the like
    is_negated: bool
    is_choice: bool  # it picks a tool or a style
    announces_change: bool
    adds: bool  # "also", "too": it does not mean to replace anything

    @property
    def terms(self) -> set[str]:
        return {*self.words, *self.values}


@lru_cache(maxsize=50_000)
def claim_of(text: str, evidence: str = "") -> Claim:
    """The evidence may say that something changed, in words that the atom has lost."""
    text = re.sub(r"(?<=\d),(?=\d{3})|['’]s\b|['’]|\[redacted [\w-]++\]", "", text[:1000])
    tokens = analysis.tokens(text)
    language = analysis.language_of(tokens)
    reason = _REASON_FIRST.match(text)
    gist_start = reason.end() if reason else 0
    aside = _ASIDE.search(text, gist_start + 20)
    gist_end = aside.start() if aside else len(text)
    in_code = {token for span in CODE.findall(text) for token in analysis.tokens(span)}
    words: list[str] = []
    values: dict[str, str] = {}
    gist, qualifiers, former, passed_over = set[str](), set[str](), set[str](), set[str]()
    position = 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        position = max(text.find(token, position), position)
        before = text[max(0, position - 40) : position].replace("`", "")
        kind, value = _value(token, following, token in in_code, language)
        if kind:
            terms = [value] if kind == NAME else []
            values[value] = kind
        else:
            terms = _terms(token, language)
        words += terms
        if kind and _GIVEN_UP.search(before):
            former.add(value)
        if _PASSED_OVER.search(before):
            passed_over.update([value] if kind else terms)
        if gist_start <= position < gist_end:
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
        passed_over=frozenset(passed_over),
        is_negated=bool(cues.NEGATION.search(text[gist_start:gist_end].partition(",")[0])),
        is_choice=bool(_CHOOSING.search(text[:gist_end])),
        announces_change=bool(cues.CHANGE.search(f"{text}\n{evidence[:1000]}")),
        adds=bool(_ADDING.search(text)),
    )


def _terms(token: str, language: str) -> list[str]:
    if analysis.is_unspaced(token):
        plain = re.sub(cues.CHANGE.pattern, " ", token)
        pairs = (plain[start : start + 2] for start in range(len(plain) - 1))
        return [pair for pair in pairs if " " not in pair]
    if _FILLER.fullmatch(token) or token.lower() in _UNIT_OF or cues.CHANGE.fullmatch(token):
        return []
    word = "keep" if token.lower() == "kept" else token  # the stemmer does not know irregular verbs
    return list(analysis.terms_of(word, language)[:1])


def _value(token: str, following: str, in_code: bool, language: str) -> tuple[str, str]:
    """Its kind and its plain form, if the token is a value. Otherwise two empty strings."""
    lower = re.sub(r"(?<=\w)days$", "day", token.lower())
    if number := _NUMBER.fullmatch(_SPELLED.get(lower, lower)):
        next_word = following[:1] if analysis.is_unspaced(following) else following.lower()
        kind = "clock" if ":" in token else _UNIT_OF.get(number[2] or next_word, "number")
        return kind, number[1]
    if lower in CHOICE_OF:
        return CHOICE_OF[lower], lower
    if "/" in token or re.search(r"\w\.[a-z]{2,4}\b", token):
        return "path", lower
    if analysis.is_compound(token):
        return NAME, lower
    # German gives every noun a capital.
    is_name = language != "german" and names.is_name(token) and not cues.CHANGE.fullmatch(token)
    if (in_code or is_name) and (terms := analysis.terms_of(token, language)):
        return NAME, terms[0]
    return "", ""
