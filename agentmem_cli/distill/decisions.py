"""The decisions that were made in a conversation, for its snapshot. Unlike an atom, one need only last the day."""

from collections.abc import Iterable

from agentmem_cli.clients.messages import Message
from agentmem_cli.distill import cues
from agentmem_cli.distill.sentences import mask_code, sentences
from agentmem_cli.workspace import markdown

_OF_ANYONE = (cues.DECISION, cues.LESSON, cues.STANDING, cues.CONTRAST)
_OF_A_PERSON = (*_OF_ANYONE, cues.RULE, cues.PROHIBITION)


def decisions_in(messages: Iterable[Message]) -> list[str]:
    """One sentence each, oldest first. A person's own are marked as theirs."""
    decisions = []
    for message in messages:
        if message.is_own_words:
            decisions += [f"The user: {text}" for text in prose_sentences(message.text) if _has(text, _OF_A_PERSON)]
        elif message.role == "assistant":
            decisions += [text for text in prose_sentences(message.text) if _has(text, _OF_ANYONE)]
    return decisions


def prose(text: str) -> str:
    """Without code blocks and headings."""
    return markdown.HEADING.sub("", markdown.without_fences(text)).strip()


def prose_sentences(text: str) -> list[str]:
    return [sentence.evidence for sentence in sentences(prose(text))]


def _has(sentence: str, wanted: Iterable[cues.Cue]) -> bool:
    words = mask_code(sentence)
    if cues.is_question(words) or words.rstrip("*").endswith(":") or words.lower().startswith(("let me", "now let me")):
        return False
    return any(cue.search(words) for cue in wanted)
