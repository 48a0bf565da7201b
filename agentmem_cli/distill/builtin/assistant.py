"""What the assistant found, as statements. Its word counts only if a person agreed or the work bore it out."""

import re
from collections.abc import Iterator

from agentmem_cli.distill import cues, names, vouching
from agentmem_cli.distill.builtin import wording
from agentmem_cli.distill.builtin.statements import Statement
from agentmem_cli.distill.candidates import LONGEST_ATOM
from agentmem_cli.distill.exchanges import Exchange
from agentmem_cli.distill.sentences import mask_code, sentences

SHORTEST_FINDING = 40  # characters
SHORT_REPLY = 400

# A trap is told as something that a tool or a platform cannot do, does unasked, or takes.
_LIMIT = cues.anywhere(
    r"(?:does|do|is|are|was)(?:n'?t| not) (?:\w+ly |being )?(?:support|work|use|propagate|resolve|honou?r|respect|"
    r"allow|provide|inherit|reload)\w*|can(?:not|'t)|ignores|requires|by default|must|"
    r"only (?:pass|work|accept|support|allow)\w*"
)
_NARRATION = re.compile(r"(?i)(?:now |then |so )?(?:i|i'\w+|let|let's|here|here's|done|\w+[^e]ed)\b(?! by\b)")
_NO_SUBJECT = re.compile(
    r"(?i)(?:both|\d|the \d|requires|consider|your?\b|currently|\w+s (?:that|the|an?)\b)"
)  # a line of a change list
_STATUS = re.compile(r"(?i)pre-?existing|\bnow\b|\bcurrent|unrelated|\b\d+ (?:\w+ )?(?:tests?|errors?|failures?)\b")
_LABEL = re.compile(r"^(?:[A-Z][\w-]*+(?: [\w,-]++){0,3}(?:: | [-–—] ))++")
_PREAMBLE = re.compile(
    r"(?i)^.{0,30}?\b(?:root cause|issue|problem|bug|reason|catch|docs show)(?: here)?(?: was| is)?(?: that|:) "
)
_PROPOSAL = re.compile(r"(?i)i(?:'d| would)? (?:suggest|recommend|propose)(?: that)? ")
_SUPPOSITION = re.compile(r"(?i)\b(?:could|would|should|if|will)\b")


def in_exchange(exchange: Exchange, following: Exchange | None) -> Iterator[Statement]:
    report = exchange.report
    answer = following.said[0] if following and following.said else None
    if report is None or not (report.new or (answer and answer.new)):
        return
    is_agreed = answer is not None and vouching.agrees(answer.message.text)
    is_short = len(report.message.text) < SHORT_REPLY
    # In a long report there is no telling which part was praised.
    is_praised = is_short and answer is not None and vouching.praises(answer.message.text)
    turns = (report, answer) if answer and is_agreed else (report,)
    signs = frozenset(["praised"] if is_praised else [])
    for sentence in sentences(report.message.text, _asked_for_lessons(exchange)):
        text = _PROPOSAL.sub("", wording.tidy(sentence.text), count=1)
        is_announced = sentence.is_announced and is_agreed and "lesson" in sentence.lead_in.lower()
        if not is_announced:
            text = _without_preamble(text)
        if not wording.is_statement(text) or not (is_announced or _is_finding(text, is_praised)):
            continue
        yield Statement(wording.finish(text), sentence.evidence, turns, signs, sentence.lead_in, is_announced)


def _asked_for_lessons(exchange: Exchange) -> str:
    asked = " ".join(turn.message.text for turn in exchange.said)
    return "lessons" if len(asked) < 100 and "lessons" in asked.lower() else ""


def _without_preamble(text: str) -> str:
    for pattern in (_PREAMBLE, _LABEL):
        if found := pattern.match(mask_code(text)):
            text = text[found.end() :]
    return text


def _is_finding(text: str, is_praised: bool) -> bool:
    prose = mask_code(text)
    if not SHORTEST_FINDING < len(text) < LONGEST_ATOM or not (is_praised or _LIMIT.search(prose)):
        return False
    if (
        _NARRATION.match(prose)
        or _STATUS.search(prose)
        or _SUPPOSITION.search(prose)
        or cues.HEDGE.search(prose)
        or cues.is_passing(prose)
    ):
        return False
    if wording.is_order(text) or wording.leans(text) or wording.points_elsewhere(text) or _NO_SUBJECT.match(prose):
        return False
    return bool(names.names_in(text)) or "`" in text
