"""What a query asks for. Double quotes mark a phrase; no other character is an operator."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from agentmem_cli.errors import UsageError
from agentmem_cli.index import analysis
from agentmem_cli.search.periods import Period, find_period
from agentmem_cli.workspace import limits, markdown
from agentmem_cli.workspace.text import well_formed

SHORT = 300  # characters; a longer query is pasted text, whose quotes and dates ask for nothing
PART_WEIGHT = 0.5  # of the words inside an identifier, beside the identifier itself
TITLE_WEIGHT = 2  # of the first line of pasted text
CHARACTER_WEIGHT = 0.3  # of one CJK character, beside a pair

_PHRASE = re.compile(r'(?<!\w)["“]([^"“”]{2,})["”](?!\w)')
_BRANCH = re.compile(r"\b(?:on|in|branch)\s++(?:the\s++)?(?:branch\s++)?`?(\w(?:[\w./-]*\w)?)", re.I)
# What is left of "what did we do last week" or "what happened yesterday" asks for nothing but the period.
_NO_TOPIC = frozenset(
    analysis.terms("happened done work worked going went log notes show list everything doing branch")
)


@dataclass(frozen=True)
class Query:
    text: str
    weights: dict[str, float]  # by term
    phrases: tuple[str, ...] = ()  # folded; a hit holds them all
    period: Period | None = None
    period_terms: frozenset[str] = frozenset()
    other_stems: frozenset[str] = frozenset()  # the same words, as another language would stem them

    @property
    def only_phrases(self) -> bool:
        return not analysis.terms(_PHRASE.sub("", self.text))

    @property
    def topic(self) -> set[str]:
        return self.weights.keys() - _NO_TOPIC - self.period_terms - self.other_stems

    @property
    def only_period(self) -> bool:
        return self.period is not None and not self.topic

    @property
    def possible_branch(self) -> str:
        """The word that may name a branch, in a question such as "what did I do on fix/login" that asks no more."""
        for found in _BRANCH.finditer(self.text if self.is_short else ""):
            if self.topic <= set(analysis.terms(found[1])):
                return found[1]
        return ""

    def about_period(self) -> "Query":
        """Without the words that only frame the question. If it names no period, that is all time."""
        weights = {term: weight for term, weight in self.weights.items() if term in self.period_terms}
        return replace(self, weights=weights, period=self.period or Period(date.min, date.max, (0, 0)))

    @property
    def is_short(self) -> bool:
        return len(self.text) <= SHORT

    @cached_property
    def verbatim(self) -> str:
        """The text to look for word for word, or "" for a single word or for pasted text."""
        return folded(self.text) if self.is_short and len(self.weights.keys() - self.other_stems) > 1 else ""


def parse(
    text: str, languages: Collection[str] = ("english",), exact: bool = False, today: date | None = None
) -> Query:
    """`languages` are those of the workspace: a query is too short to tell its own, so it is stemmed in each."""
    if len(text) > limits.QUERY_CHARACTERS:
        raise UsageError(f"the query is longer than {limits.QUERY_CHARACTERS:,} characters")
    text = well_formed(text).strip()
    phrases, period, title = [], None, ""
    if len(text) <= SHORT and not exact:
        phrases, period = _PHRASE.findall(text), find_period(text, today or date.today())
    if exact:
        phrases = [text]
    if len(text) > SHORT:
        text = markdown.without_comments(text).strip() or text  # a pasted issue form has its instructions in comments
        title = text.partition("\n")[0]
    words = analysis.tokens(text)
    own_language = analysis.language_of(words)
    counts: Counter[str] = Counter()
    weights: dict[str, float] = {}
    for word, times in Counter(words).items():
        if own_terms := analysis.terms_of(word, own_language):
            others = (term for language in languages for term in analysis.terms_of(word, language))
            for term in dict.fromkeys([*own_terms, *others]):
                weights[term] = max(weights.get(term, 0), _weight(term, word, own_terms))
                counts[term] += times
    if len(title) <= SHORT:
        for term in weights.keys() & analysis.terms(title):
            weights[term] *= TITLE_WEIGHT
    return Query(
        text=text,
        weights={term: weight * (1 + math.log(counts[term])) for term, weight in weights.items()},
        phrases=tuple(filter(None, map(folded, phrases))),
        period=period,
        period_terms=frozenset(analysis.terms(text[slice(*period.span)]) if period else ()),
        other_stems=frozenset(weights).difference(*(analysis.terms_of(word, own_language) for word in set(words))),
    )


def _weight(term: str, word: str, terms: tuple[str, ...]) -> float:
    if analysis.is_unspaced(word):
        return CHARACTER_WEIGHT if len(term) < min(2, len(word)) else 1
    return PART_WEIGHT if len(terms) > 1 and term != terms[0] else 1


def folded(text: str) -> str:
    """For comparing a phrase with a passage."""
    return " ".join(text.casefold().split())
