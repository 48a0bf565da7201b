"""How likely a sentence is to be worth keeping: a linear model, trained by scripts/train_distiller.py."""

import json
import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentmem_cli.distill import cues
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.index import analysis

if TYPE_CHECKING:
    from agentmem_cli.index.embeddings import Embedder

WEIGHTS = Path(__file__).with_name("weights.json")

_SHAPES = (
    ("<code>", re.compile(r"CODESPAN")),
    ("<ticket>", re.compile(r"[A-Z]{2,}-\d++|[A-Z]*+\d{6,}+|(?=.*\d)[0-9a-f]{7,}+")),
    ("<time>", re.compile(r"\d\d?(?::\d\d|[ap]m)\w*+")),
    ("<number>", re.compile(r"[\d.]++[a-zA-Z]{0,3}")),
    ("<path>", re.compile(r".*[/.].*")),
    ("<identifier>", re.compile(r".*(?:[-_=:\d]|[a-z][A-Z]).*")),
    ("<acronym>", re.compile(r"[A-Z]{2,}+s?")),
)


def shapes(sentence: str) -> list[str]:
    """Its words, with each name and value replaced by its kind, so that nothing is learnt about a topic."""
    words: list[str] = []
    for token in analysis.tokens(CODE.sub(" CODESPAN ", re.sub("['’]", "", sentence))):
        if analysis.is_unspaced(token):
            words += token
        elif shape := next((name for name, pattern in _SHAPES if pattern.fullmatch(token)), ""):
            words.append(shape)
        else:
            words.append("<name>" if words and token[0].isupper() and token != "I" else token.lower())
    return words


def features(sentence: str, vocabulary: frozenset[str]) -> set[str]:
    words = [word if word in vocabulary or word[0] == "<" else _unknown(word) for word in shapes(sentence)]
    prose = CODE.sub("code", sentence)
    found = {f"cue:{name}" for name, cue in cues.FEATURES.items() if cue.search(prose)}
    values = sum(word in ("<code>", "<number>", "<path>", "<identifier>", "<acronym>", "<name>") for word in words)
    found |= {f"{cue}+value" for cue in found if values}
    found |= {f"values:{min(values, 3)}", f"length:{min(len(words) // 3, 5)}", *words}
    return found | {f"{first} {second}" for first, second in pairwise(["^", *words, "$"])}


def _unknown(word: str) -> str:
    return "<word>" + next((ending for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "")


@cache
def _model() -> dict[str, Any]:
    model: dict[str, Any] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return model | {name: frozenset(model[name].split()) for name in ("vocabulary", "ordinary")}


def is_ordinary(word: str) -> bool:
    """Whether this is an everyday word, and so no name even with a capital."""
    return word.lower() in _model()["ordinary"]


def knows_vectors_of(model_name: str) -> bool:
    return model_name.rpartition("/")[2] == str(_model()["embeddings"]).rpartition("/")[2]


def odds(sentence: str, embedder: "Embedder | None" = None) -> float:
    """The log odds that it will last. A vector has its say on English only, which is what its model reads."""
    model = _model()
    found = features(sentence, model["vocabulary"])
    by_words = _sum(model["words"], found)
    if not embedder or not is_english(sentence):
        return by_words
    by_both = _sum(model["words_with_vector"], found) + float(embedder.embed([sentence])[0] @ model["vector"])
    return (by_words + 2 * by_both) / 3


def is_english(sentence: str) -> bool:
    foreign = sum(letter.isalpha() and not letter.isascii() for letter in sentence)
    return foreign < 3 and analysis.language_of(analysis.tokens(sentence)) == "english"


def _sum(weights: dict[str, float], names: set[str]) -> float:
    return math.fsum([weights[""], *(weights.get(name, 0) for name in names)])
