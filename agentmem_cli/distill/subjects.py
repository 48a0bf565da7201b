"""Finding what a sentence is about when it does not say, and what a conversation is about."""

import re
from collections import Counter
from collections.abc import Iterable

from agentmem_cli.distill import classifier, cues
from agentmem_cli.distill.sentences import CODE, sentences
from agentmem_cli.index import analysis
from agentmem_cli.index.stopwords import STOPWORDS
from agentmem_cli.workspace import ledger

TOPIC_WORDS = 6

_PHRASE = re.compile(r"(?i)\b(?:the|our|my|your) (?=((?:[\w./-]*\w ?){1,4}))")
_ABOUT = re.compile(r"(?i)\b(?:from|for|about|on|of) (?:the |our |this |today's )?((?:[\w./-]*\w ?){1,4})\W*+$")
_VAGUE = re.compile(
    r"(?i)next|time|future|today|now|later|here|it|that|this|one|record|call|team|incident|outage|postmortem|me|you|us|"
    r"same|other|first|last|way|thing|rest|moment|value|code|file|change|\w+day"
)
_FILLER = re.compile(
    r"(?i)ok(?:ay)?|yes|yeah|thanks?|please|let|lets|now|fix(?:ed)?|add(?:ed)?|use[ds]?|need|make|get|got|one|two|"
    r"three|will|see|look|check|done|like|new|out|run|keep|never|always|lessons?|noted|first|also|still|only|every|"
    r"there|dont|think|days?|last|night|today|yesterday|twice"
)


def names_in(text: str) -> list[str]:
    """Code spans, identifiers and proper names, in order."""
    found = []
    for piece in re.split(f"({CODE.pattern})", text):
        if CODE.fullmatch(piece):
            found += [] if " " in piece else [piece]
        else:
            found += [token for token in analysis.tokens(piece) if is_name(token)]
    return found


def is_name(token: str) -> bool:
    if not token[0].isalpha() or len(token) < 2 or classifier.is_ordinary(token):
        return False
    if analysis.is_compound(token):
        return not all(len(part) < 2 or part in STOPWORDS["english"] for part in re.split(r"[-.]", token))
    return not token.islower() and not analysis.is_unspaced(token)


def subject_in(message: str, pointing: str) -> str:
    """What a sentence that points back at this message most likely means, or ""."""
    said = [s.text for s in sentences(message[-1500:]) if not cues.HEDGE.search(s.text) or cues.is_question(s.text)]
    text = " ".join(said)
    names = [name for name in names_in(text) if not cues.INSTANCE.search(name)]
    if re.match(r"(?i)s?he\b|her\b|his\b", pointing):
        return next((name for name in reversed(names) if name.istitle()), "")
    asked = _phrases(said[-1]) if said and cues.is_question(said[-1]) else []
    marked = [name for name in names if name[0] == "`"] or [name for name in names if not name.istitle()]
    inner = [name for name in names if not any(sentence.startswith(name) for sentence in said)]
    if name := next(iter(marked or inner), ""):
        return next((phrase for phrase in _phrases(text) if name in phrase), name)
    return max(asked or _phrases(text), key=lambda phrase: min(len(phrase.split()), 2), default="")


def _phrases(text: str) -> list[str]:
    return [phrase for found in _PHRASE.finditer(text) if (phrase := _noun_phrase(found[1]))]


def _noun_phrase(words: str) -> str:
    kept: list[str] = []
    for word in words.split():
        if word.lower() in STOPWORDS["english"] or (kept and re.search(r"(?:ed|ly)$", word)):
            break
        kept.append(word)
    return "" if all(_VAGUE.fullmatch(word) for word in kept) else " ".join(kept)


def subject_of_lead_in(lead_in: str) -> str:
    """`webhook incident`, for "Lessons from the webhook incident:"."""
    found = _ABOUT.search(lead_in[-200:])
    return _noun_phrase(found[1]) if found else ""


def named(subject: str, text: str) -> str:
    """The text with its subject in front, unless it names that already."""
    if not subject or set(analysis.terms(subject)) <= set(analysis.terms(text)):
        return text
    return f"{subject}: {text}"


def topic_of(texts: Iterable[str]) -> str:
    """The words that a conversation keeps coming back to, and that it opened with."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for number, text in enumerate(texts):
        words = analysis.tokens(CODE.sub(" ", text[:600].replace(ledger.MASK, "")))
        language = analysis.language_of(words)
        for word in dict.fromkeys(words):
            terms = analysis.terms_of(word, language)
            is_word = 2 < len(word) < 30 and word[0].isalpha() and not analysis.is_unspaced(word)
            if terms and is_word and not _FILLER.fullmatch(word):
                counts[terms[0]] += (2 if number else 3) + (is_name(word) and not word.istitle())
                spelling.setdefault(terms[0], word.lower())
    best = [spelling[term] for term, _ in counts.most_common(TOPIC_WORDS)]
    return ", ".join(sorted(best, key=lambda word: word.endswith("ed")))  # the first may come to name a scenario
