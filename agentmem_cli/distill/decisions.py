"""The decisions that were made in a conversation, for its snapshot."""

import re
from collections.abc import Iterable

from agentmem_cli.clients.messages import Message
from agentmem_cli.workspace import markdown

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_ANNOUNCEMENT = re.compile(r"(?:now,? )?let me\b|.*[:?]\**$", re.I)
_DECISION = re.compile(
    r"\b(?:decided?|decision|agreed|chose|settled on|go(?:ing)? with|instead of|rather than|switch(?:ed|ing)? to"
    r"|from now on|let['’]s (?:use|keep|stick|drop|not)|we(?:['’]ll| will) (?:use|keep)|root cause|lesson)\b",
    re.I,
)
_RULE = re.compile(r"\b(?:never|always|must|do not|don['’]t)\b", re.I)


def decisions_in(messages: Iterable[Message]) -> list[str]:
    """One sentence each, oldest first. A person's own are marked as theirs."""
    decisions = []
    for message in messages:
        if not message.is_own_words and message.role != "assistant":
            continue
        for sentence in prose_sentences(message.text):
            if _ANNOUNCEMENT.match(sentence):
                continue
            if message.is_own_words and (_RULE.search(sentence) or _DECISION.search(sentence)):
                decisions.append(f"The user: {sentence}")
            elif _DECISION.search(sentence):
                decisions.append(sentence)
    return decisions


def prose(text: str) -> str:
    """Without code blocks and headings."""
    return markdown.HEADING.sub("", markdown.without_fences(text)).strip()


def prose_sentences(text: str) -> list[str]:
    parts = (part.strip("-*#> ") for part in _SENTENCE_END.split(prose(text)))
    return [part for part in parts if part]
