"""What a text names: identifiers, proper names and noun phrases, and from those a conversation's topic."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from agentmem_cli.distill import cues
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.index import analysis
from agentmem_cli.index.stopwords import STOPWORDS
from agentmem_cli.workspace import ledger

TOPIC_WORDS = 6

_AFTER_ARTICLE = re.compile(r"(?i)\b(?:the|our|my|your) (?=((?:[\w./-]*\w ?){1,4}))")
# These fit any subject, so they name none.
_VAGUE = re.compile(
    r"(?i)(?:next|time|future|one|same|other|first|last|new|old|current|whole|way|thing|rest|moment|value|code|file|"
    r"change|fix|issue|problem|bug|error|following|plan|branch|repo|project|user|\w*day)e?s?"
)


def names_in(text: str) -> list[str]:
    """One-word code spans, identifiers and proper names, in order."""
    found = []
    for piece in re.split(f"({CODE.pattern})", text):
        if not CODE.fullmatch(piece):
            found += [token for token in analysis.tokens(piece) if is_name(token)]
        elif " " not in piece:
            found.append(piece)
    return found


def is_name(token: str) -> bool:
    if not token[0].isalpha() or len(token) < 2 or is_everyday_word(token):
        return False
    if analysis.is_compound(token):
        parts = re.split(r"[-.]", token)
        return not all(len(part) < 2 or part in STOPWORDS["english"] for part in parts)
    return not token.islower() and not analysis.is_unspaced(token)


def is_everyday_word(word: str) -> bool:
    """Such a word is no name, even with a capital."""
    return word.lower() in _everyday_words()


@cache
def _everyday_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("everyday_words.txt").read_text(encoding="utf-8").split())


def noun_phrases(text: str) -> list[str]:
    """`avatar upload limit`, for "What should the avatar upload limit be?"."""
    phrases = []
    for found in _AFTER_ARTICLE.finditer(text):
        words: list[str] = []
        for word in found[1].split():
            if word.lower() in STOPWORDS["english"] or (words and word.endswith(("ed", "ly"))):
                break
            words.append(word)
        if not all(_VAGUE.fullmatch(word) for word in words):
            phrases.append(" ".join(words))
    return phrases


def subjects_in(text: str) -> list[str]:
    """The things that a text names, a word for each, in lower case."""
    prose = CODE.sub(" ", text)
    # The first word of a noun phrase is a noun or describes one, where a later word may be the verb.
    words = [phrase.split()[0] for phrase in noun_phrases(prose)] + names_in(prose)
    return list(dict.fromkeys(word.lower() for word in words if _is_topic_word(word) and not word.endswith("ed")))


def topic_of(texts: Iterable[str]) -> str:
    """The words that these texts open with and keep coming back to. A search for them finds the atom."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for number, text in enumerate(texts):
        words = analysis.tokens(CODE.sub(" ", text[:600].replace(ledger.MASK, "")))
        language = analysis.language_of(words)
        for word in dict.fromkeys(filter(_is_topic_word, words)):
            for term in analysis.terms_of(word, language)[:1]:
                counts[term] += 2 if number else 3
                spelling.setdefault(term, word.lower())
    return ", ".join(spelling[term] for term, _ in counts.most_common(TOPIC_WORDS))


def _is_topic_word(word: str) -> bool:
    is_word = 2 < len(word) < 30 and word[0].isalpha() and "/" not in word and not analysis.is_unspaced(word)
    return is_word and not _VAGUE.fullmatch(word) and not cues.VERB.fullmatch(word)
