"""Text to index terms. Both keyword engines are fed from here, so they agree on what a word is."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import Stemmer

from agentmem_cli.index.stopwords import STOPWORDS

LONGEST_TERM = 80

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"  # and Thai: scripts cut without spaces
# Patterns with these ranges take 15 ms to compile, so that is left until a text needs them.
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0b82-\u0bcd"
_WORD = rf"(?:[^\W_{_CJK}]|[{_MARKS}])++"
_TOKEN = rf"[{_CJK}]++|(?:(?<![\w-])--?)?{_WORD}(?:[-_./:@=]{{1,3}}+{_WORD})*+(?:\+\+|#)?"
_ASCII_TOKEN = re.compile(r"(?:(?<![\w-])--?)?[a-z0-9]++(?:[-_./:@=]{1,3}+[a-z0-9]++)*+(?:\+\+|#)?", re.I | re.A)
_JOINER = re.compile(r"[-_./:@=+#]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SCRIPT_LANGUAGE = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_FOREIGN = frozenset().union(*STOPWORDS.values()) - STOPWORDS["english"]
_stemming = threading.Lock()  # a Snowball stemmer keeps state between calls


def tokens(text: str) -> list[str]:
    """Words as written. A flag, path or identifier is one token, and so is a run of CJK."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return re.findall(_TOKEN, unicodedata.normalize("NFKC", text))


def language_of(words: Iterable[str]) -> str:
    """The language with most function words among these; English unless another clearly leads."""
    present = set(map(str.lower, words))
    if len(present & _FOREIGN) < 2:
        return "english"
    counts = {language: len(present & stopwords) for language, stopwords in STOPWORDS.items() if language != "russian"}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > max(1, counts["english"]) else "english"


def analyse(text: str) -> tuple[list[str], str]:
    """The text's terms in order, and the language they were stemmed in."""
    if text.isascii() and len(_FOREIGN.intersection(text.lower().split())) < 2:
        return list(chain.from_iterable(map(_english_terms, text.split()))), "english"
    words = tokens(text)
    language = language_of(words)
    return [term for word in words for term in terms_of(word, language)], language


@lru_cache(maxsize=50_000)
def _english_terms(chunk: str) -> tuple[str, ...]:
    """The terms of the text between two spaces. Most chunks recur, and the cache is far cheaper than the pattern."""
    if (word := chunk.rstrip(".,")).isalpha():
        return terms_of(word)
    return tuple(chain.from_iterable(map(terms_of, tokens(chunk))))


def terms(text: str) -> list[str]:
    return analyse(text)[0]


@lru_cache(maxsize=100_000)
def terms_of(token: str, language: str = "english") -> tuple[str, ...]:
    """A word gives its stem. A compound gives itself, then its path segments, then the stems of its parts."""
    if token.isascii() and token.isalpha() and token[1:].islower():  # most words, so they skip the rest
        stem = _stem(token.lower(), language)
        return (stem,) if stem else ()
    if is_unspaced(token):
        pairs = [token[i : i + 2] for i in range(len(token) - 1)]
        return (*pairs, *token)
    parts = [part for piece in _JOINER.split(token) for part in _HUMP.split(piece) if part]
    stems = [stem for part in parts if (stem := _stem(part.lower(), language))]
    if parts == [token]:
        if not stems and token.isupper() and 1 < len(token) <= LONGEST_TERM:
            return (token.lower(),)  # IT, US and WHO are names, and not function words
        return tuple(stems)
    if token.isalnum():  # camelCase must meet the same word in lower case
        wholes = [_stem(token.lower(), language)]
    else:
        segments = re.split(r"[/:@=]+", token.lower())
        names = [name for segment in segments for name in segment.split(".")]
        wholes = [token.lower(), *(whole for whole in segments + names if is_compound(whole))]
    return (*(whole for whole in dict.fromkeys(wholes) if 0 < len(whole) <= LONGEST_TERM), *stems)


def is_compound(term: str) -> bool:
    """Whether this is a flag, path, version or identifier rather than a word."""
    return _JOINER.search(term) is not None


def is_unspaced(token: str) -> bool:
    return not token.isascii() and re.match(f"[{_CJK}]", token) is not None


def _stem(word: str, language: str) -> str:
    if not word.isascii():
        language = _SCRIPT_LANGUAGE.get(unicodedata.name(word[0], "").partition(" ")[0], language)
    if word in STOPWORDS.get(language, ()) or len(word) > LONGEST_TERM:
        return ""
    with _stemming:
        stem: str = _stemmer(language).stemWord(word)
    if stem.isascii() or language == "hindi":
        return stem
    return "".join(c for c in unicodedata.normalize("NFD", stem) if not unicodedata.combining(c))


@lru_cache
def _stemmer(language: str) -> "Stemmer.Stemmer":
    return Stemmer.Stemmer(language, 0)
