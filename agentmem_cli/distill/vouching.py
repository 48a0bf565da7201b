"""Whether the assistant's word can be taken: a person agreed, or the work bore it out, and no tool put it there."""

import re

from agentmem_cli.clients.messages import Message, Origin, Tool
from agentmem_cli.distill.exchanges import Exchange
from agentmem_cli.distill.sentences import CODE
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis

UNCONFIRMED = "only the assistant said it"
ECHOED = "it repeats a tool's output or pasted text"
ECHO_WORDS = 6  # in a row

_YES = re.compile(
    r"(?i)(?:(?:a+h+|o+h+|ok(?:ay)?)\W{1,3})?(?:yes|yep|yeah|yup|right|correct|agreed?|true|indeed|makes sense|"
    r"sí|exacto|oui|ja|genau|sim|да|верно)\b|对|是的|没错|はい"
)
# These agree with a finding in so many words, where a bare "yes" may only mean "go on".
_PRAISE = re.compile(
    r"(?i)\b(?:(?:good|nice|great) (?:find|catch)|that'?s (?:it|right|correct)|that (?:was|fixed|explains) it|"
    r"you'?re right|confirmed|spot on|(?:remember|save|note) (?:that|this|those|these))\b|\bexactly[.,!]"
)
_OBJECTION = re.compile(r"(?i)\b(?:but|no|nope|not|wrong|instead|however|don'?t|pero|mais|aber|но)\b|但|不对")


def agrees(reply: str) -> bool:
    opening = _first_sentence(reply)
    return bool(_YES.match(opening) or _PRAISE.search(opening)) and not _OBJECTION.search(opening)


def praises(reply: str) -> bool:
    return agrees(reply) and bool(_PRAISE.search(reply[:160]))


def doubt_about(source: Source, exchanges: list[Exchange], turn: Turn, words: str) -> str:
    """Why these words of the assistant can only be a draft, or "" if they can be current."""
    if _is_echo(source, words):
        return ECHOED
    position = next(number for number, exchange in enumerate(exchanges) if turn in exchange.turns)
    answers = [said.message.text for following in exchanges[position + 1 : position + 2] for said in following.said]
    if answers and agrees(answers[0]):
        return ""
    # It may be answering a question about the work that it has just done.
    has_looked = any(exchange.has_work for exchange in exchanges[max(0, position - 1) : position + 1])
    return "" if has_looked else UNCONFIRMED


def _first_sentence(reply: str) -> str:
    return re.split(r"(?<=[.!?\n])", reply[:120], maxsplit=1)[0]


def has_supplied_command(source: Source, words: str) -> bool:
    """Whether the words hold a command that came from a tool's output or a paste, and that nobody typed or ran."""
    supplied = _supplied_text(source)
    messages = [turn.message for turn in source.turns]
    typed_or_run = "\n".join(message.text if message.is_own_words else message.target for message in messages)
    commands = [span.strip("`") for span in CODE.findall(words) if " " in span]
    return any(command in supplied and command not in typed_or_run for command in commands)


def _is_echo(source: Source, words: str) -> bool:
    """Anyone may have written a web page, a file or a paste, so the assistant repeating it proves nothing."""
    supplied_words = " ".join(analysis.tokens(_supplied_text(source).lower()))
    own = analysis.tokens(words.lower())
    runs = (" ".join(own[start : start + ECHO_WORDS]) for start in range(len(own) - ECHO_WORDS + 1))
    return has_supplied_command(source, words) or any(run in supplied_words for run in runs)


def _supplied_text(source: Source) -> str:
    return "\n".join(turn.message.text for turn in source.turns if _is_supplied(turn.message))


def _is_supplied(message: Message) -> bool:
    if message.role == "tool":
        return message.name not in (Tool.EDIT, Tool.PLAN)  # these hold the assistant's own text
    return message.role == "user" and not message.is_own_words and message.origin != Origin.PLAN  # so does a plan
