"""What a person asked for in a conversation, apart from greetings, assent and what their tools added."""

import re
from collections.abc import Iterable

from agentmem_cli.capture.authorship import attribute
from agentmem_cli.clients.messages import Message, Origin
from agentmem_cli.workspace.ledger import MASK
from agentmem_cli.workspace.text import one_line

FEW_WORDS = 3

# "Yes" and "go on, please" continue the request before them.
_ASSENT = re.compile(
    r"(?:(?:y|yes|yep|no|ok|okay|sure|go|on|ahead|continue|proceed|next|please|do|it|that|thanks|thank|you|good|great"
    r"|sounds|looks|lgtm|keep|going|again|try|retry|and|both|[a-d]|\d+"
    r"|hi|hello|hey|there|morning|hallo|moin|hola|bonjour|salut|ciao|olá|привет|здравствуйте|你好|您好|こんにちは|안녕하세요"
    r"|ja|nein|oui|non|sí|да|нет|好的?|はい|danke|merci|gracias|спасибо|谢谢|weiter|继续)\b\W*+)++",
    re.I,
)
_MARKUP = re.compile(r"^[#>*\-\s]++|\*\*|\\$", re.M)


def is_request(message: Message) -> bool:
    if message.origin == Origin.PLAN:
        return True
    return message.is_own_words and message.origin != Origin.ANSWER and not _ASSENT.fullmatch(message.text)


def request_in(parts: Iterable[Message]) -> str:
    """What one message asks for: the person's own words, else the plan or the text that they pasted; "" if nothing."""
    # The first release stored a message in one piece, whoever had written its parts.
    pieces = [piece for part in parts if not part.abandoned for piece in attribute(part)]
    own = [_as_typed(piece) for piece in pieces if is_request(piece) and piece.origin != Origin.PLAN]
    plans = [_from_heading(piece.text) for piece in pieces if piece.origin == Origin.PLAN]
    pasted = [piece.text.strip("`\n") for piece in pieces if piece.origin == Origin.PASTED]
    for texts in (own, plans, pasted):
        if text := "\n".join(texts).replace(MASK, "").strip():
            return text
    return ""


def headline(text: str, width: int) -> str:
    """Its first line, and what follows if that line says too little."""
    first, _, rest = _MARKUP.sub("", text[: 10 * width]).strip().partition("\n")
    if len(first.split()) < FEW_WORDS or first.endswith(":"):
        return one_line(f"{first} {rest}", width)
    return one_line(first, width)


def _as_typed(message: Message) -> str:
    is_setting = message.origin == Origin.ARGUMENTS and len(message.text.split()) < FEW_WORDS
    return "" if is_setting else message.text  # such as the name after `/model`


def _from_heading(plan: str) -> str:
    """Without the client's own lead-in."""
    heading = re.search(r"(?m)^#", plan)
    return plan[heading.start() :] if heading else plan
