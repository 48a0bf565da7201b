"""A prompt as recall reads it: without what a client, a wrapper or agentmem itself has put into it."""

from typing import NamedTuple

from agentmem_cli.capture import harness_text
from agentmem_cli.workspace.text import shortened

LONGEST_QUERY = 16_000


class Prompt(NamedTuple):
    query: str  # what the person typed, pasted or selected
    own_words: str  # what they typed


def read(prompt: str) -> Prompt:
    text = harness_text.without_notes(harness_text.without_blocks(prompt))
    text = shortened(text, LONGEST_QUERY)
    if "\n" not in text and "<" not in text:  # most prompts, which are spared the patterns for pastes
        return Prompt(text, text)

    from agentmem_cli.capture.authorship import attribute
    from agentmem_cli.clients.messages import Message, Origin

    parts = [part for part in attribute(Message("user", text)) if part.origin not in (Origin.PREAMBLE, Origin.NOTICE)]
    return Prompt("\n".join(part.text for part in parts), "\n".join(part.text for part in parts if part.is_own_words))
