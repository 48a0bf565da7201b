"""How likely a statement is to be worth keeping: two linear models, trained by scripts/train_distiller.py.

One knows the wording of lasting statements, from invented sentences. The other has learnt from real conversations how
far to trust that, beside the signs that a conversation gives.
"""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from agentmem_cli.distill import cues
from agentmem_cli.distill.builtin.statements import Statement
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.index import analysis

WEIGHTS = Path(__file__).with_name("weights.json")
MOST_ODDS = 5.0  # long technical prose runs up a score that says little

_SHAPES = (
    ("<command>", re.compile(r"COMMANDSPAN")),
    ("<code>", re.compile(r"CODESPAN")),
    ("<serial>", re.compile(r"[A-Z]{2,}-\d++|[A-Z]*+\d{5,}+|(?=.*\d)[0-9a-f]{7,}+")),
    ("<number>", re.compile(r"[\d.:]++[a-zA-Z]{0,3}")),
    ("<path>", re.compile(r".*[/.].*")),
    ("<identifier>", re.compile(r".*(?:[-_=:\d]|[a-z][A-Z]).*")),
    ("<acronym>", re.compile(r"[A-Z]{2,}+s?")),
)
_CUES = {
    "rule": cues.RULE,
    "hedge": cues.HEDGE,
    "change": cues.CHANGE,
    "preference": cues.PREFERENCE,
    "decision": cues.DECISION,
    "reason": cues.REASON,
    "contrast": cues.CONTRAST,
    "negation": cues.NEGATION,
    "occasion": cues.OCCASION,
    "order": cues.VERB,
}


@dataclass(frozen=True)
class Classifier:
    """Weights are by feature, and the feature "" is the intercept."""

    vocabulary: frozenset[str]
    wording: dict[str, dict[str, float]]  # for each role, over words and pairs of words
    context: dict[str, float]  # for a person's statements, over signs and the wording's own score

    def wording_odds(self, role: str, text: str) -> float:
        """The log odds that a sentence will last, judged by its words alone."""
        weights = self.wording[role]
        return math.fsum([weights[""], *(weights.get(name, 0) for name in features(text, self.vocabulary))])

    def context_features(self, statement: Statement) -> dict[str, float]:
        odds = self.wording_odds("user", statement.text)
        return dict.fromkeys(statement.signs, 1.0) | {"wording": max(-MOST_ODDS, min(odds, MOST_ODDS)) / 2}

    def probability(self, statement: Statement) -> float:
        """That it is worth keeping, judged by its words and by where it was said."""
        weights = self.context
        terms = [weights.get(name, 0) * value for name, value in self.context_features(statement).items()]
        return 1 / (1 + math.exp(-math.fsum([weights[""], *terms])))


@cache
def shipped() -> Classifier:
    saved = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Classifier(frozenset(saved["vocabulary"].split()), saved["wording"], saved["context"])


def features(text: str, vocabulary: frozenset[str]) -> set[str]:
    words = [word if word in vocabulary or word[0] == "<" else _unknown(word) for word in shapes(text)]
    prose = CODE.sub("code", text)
    found = {f"cue:{name}" for name, cue in _CUES.items() if cue.search(prose)}
    found.add(f"length:{min(len(words) // 4, 8)}")
    found.update(words)
    found.update(f"{first} {second}" for first, second in pairwise(["^", *words, "$"]))
    return found


def shapes(text: str) -> list[str]:
    """Its words, with each name and value replaced by its kind, so that nothing is learnt about one project."""
    text = CODE.sub(lambda span: " COMMANDSPAN " if " " in span[0] else " CODESPAN ", re.sub("['’]", "", text))
    words: list[str] = []
    for token in analysis.tokens(text):
        shape = next((name for name, pattern in _SHAPES if pattern.fullmatch(token)), "")
        if analysis.is_unspaced(token):
            words.extend(token)
        elif shape:
            words.append(shape)
        elif words and token[0].isupper() and token != "I":
            words.append("<name>")
        else:
            words.append(token.lower())
    return words


def _unknown(word: str) -> str:
    ending = next((ending for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "")
    return f"<word>{ending}"
