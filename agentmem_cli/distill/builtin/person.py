"""What a person said, as statements. How the agent replied is often the best sign of which ones were meant to last."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli.clients.messages import Origin
from agentmem_cli.distill import cues, names
from agentmem_cli.distill.builtin import signs, wording
from agentmem_cli.distill.builtin.statements import Statement
from agentmem_cli.distill.candidates import LONGEST_ATOM
from agentmem_cli.distill.exchanges import Exchange
from agentmem_cli.distill.sentences import Sentence, mask_code, sentences, stretch
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis

SHORT_MESSAGE, LONG_MESSAGE = 160, 400  # characters

_ACKNOWLEDGEMENT = re.compile(
    r"(?i)\b(?:you'?re (?:absolutely )?right|got it|understood|noted|good (?:point|call|catch|to know)|fair (?:point|"
    r"enough)|agreed|my (?:mistake|bad)|sorry|apologi[sz]e|i'?ll (?:remember|keep that in mind)|going forward)\b"
)
# A long message without any of these reads like a tool's, and was probably pasted.
_PERSONAL = re.compile(r"(?i)\b(?:i|we|our|my|me|you|let'?s)\b")
_JUST_ONCE = re.compile(r"(?i)(?:just|only) (?:this once|this time|for (?:now|today))\W*")
# What follows such a line was written by someone else.
_QUOTES = re.compile(r"(?i)\b(?:e-?mail|ticket|issue|page|feedback|comments?|review|text|message|says|said)\b.{0,30}:$")
# Sections of a log that hold plans and bookkeeping.
_NO_FACTS = re.compile(r"tomorrow|next (?:action|step)|to-?do|mood|blocker|tag reference|wins|^how$|^outcome$")


def in_exchange(exchange: Exchange, previous: Exchange | None) -> Iterator[Statement]:
    for turn in exchange.said:
        if turn.new:
            said = sentences(turn.message.text, _lead_in_from(previous, turn))
            context = _signs_of(turn, exchange, previous)
            yield from _statements(turn, said, context, previous.question if previous else None)


def in_log(entry: Source) -> Iterator[Statement]:
    if "flush" in entry.tags:  # a flush copies words from its session, which is read itself
        return
    for turn in entry.turns:
        if turn.new and not _NO_FACTS.search(turn.label):
            yield from _statements(turn, sentences(turn.message.text, turn.label), set(), None)


def _signs_of(turn: Turn, exchange: Exchange, previous: Exchange | None) -> set[str]:
    text = turn.message.text
    first_reply = exchange.replies[0].message.text[:200] if exchange.replies else ""
    tests = {
        "opens": previous is None,
        "answers": previous is not None and previous.question is not None,
        "corrects": previous is not None and (cues.CORRECTION.match(text) or turn.message.origin == Origin.REJECTION),
        "acknowledged": _ACKNOWLEDGEMENT.search(first_reply),
        "instruction file": cues.INSTRUCTION_FILE.search(text),
        "short message": len(text) < SHORT_MESSAGE,
        "long message": len(text) > LONG_MESSAGE,
        "impersonal": len(text) > 150 and not _PERSONAL.search(text),
    }
    return {sign for sign, holds in tests.items() if holds}


def _lead_in_from(previous: Exchange | None, turn: Turn) -> str:
    """A list of lessons may be told a turn at a time, or in reply to "Any lessons?"."""
    if previous is None:
        return ""
    if previous.question and (cue := cues.LESSON.search(previous.question.message.text[-60:])):
        return cue[0]
    if cues.ORDINAL.match(turn.message.text) or cues.GOING_ON.match(turn.message.text):
        before = " ".join(said.message.text for said in previous.said)
        if cues.ORDINAL.match(before) and len(before) < LONG_MESSAGE:
            return "lesson"
    return ""


def _statements(turn: Turn, said: list[Sentence], context: set[str], question: Turn | None) -> Iterator[Statement]:
    if any(_JUST_ONCE.fullmatch(sentence.text) for sentence in said):
        return
    found: list[Statement] = []
    before: Sentence | None = None
    for sentence in said:
        if _QUOTES.search(sentence.text) and not cues.LEAD_IN.search(sentence.text):
            break
        text = wording.tidy(sentence.text)
        if not sentence.is_announced and (wording.points_elsewhere(text) or wording.leans(text)):
            text = wording.own_clause(text) or text
        sentence = replace(sentence, text=text)
        own_signs = context | _signs_in(sentence)
        statement = Statement(
            sentence.text, sentence.evidence, (turn,), frozenset(own_signs), sentence.lead_in, sentence.is_announced
        )
        whole = _standing_alone(statement, before, question) if sentence.text else None
        if whole:
            # A sentence that was joined to the next is in that one now.
            found = [other for other in found if not whole.text.startswith(other.text)]
            found.append(replace(whole, signs=whole.signs | signs.in_wording(whole.text)))
        before = sentence
    yield from found


def _signs_in(sentence: Sentence) -> set[str]:
    """Tidying takes away opening words such as "keep in mind", which still count."""
    tests = {
        "said to last": cues.STANDING.search(mask_code(sentence.evidence)),
        "goes on": cues.GOING_ON.match(sentence.evidence),
        "item": sentence.is_item,
    }
    return {sign for sign, holds in tests.items() if holds}


def _standing_alone(statement: Statement, before: Sentence | None, question: Turn | None) -> Statement | None:
    """The statement with its subject named, or None if that cannot be done."""
    prose = mask_code(statement.text)
    is_short_answer = before is None and len(statement.text.split()) < 10
    is_bare_answer = question is not None and is_short_answer and statement.text[0].isdigit()
    text, turns = wording.finish(statement.text), statement.turns
    if cues.is_question(prose):
        return None
    if not statement.is_announced:
        if cues.is_passing(mask_code(statement.evidence)) or wording.points_elsewhere(text):
            return None
        if is_bare_answer or wording.leans(text):
            if before and _can_introduce(before.text):
                text = f"{wording.finish(before.text)} {text}"
                statement = replace(
                    statement, evidence=stretch(turns[0].message.text, before.evidence, statement.evidence)
                )
            elif question and is_short_answer and (subject := _subject_of(question)):
                text, turns = f"{subject}: {statement.text}", (*turns, question)
            else:
                return None
        if wording.is_fragment(text):
            return None
    if not wording.is_statement(text) or len(text) > LONGEST_ATOM:
        return None
    doubt = "it was said with doubt" if cues.HEDGE.search(prose) else ""
    return replace(statement, text=text, turns=turns, doubt=doubt)


def _can_introduce(text: str) -> bool:
    return wording.is_statement(text) and not wording.leans(text) and not wording.points_elsewhere(text)


def _subject_of(question: Turn) -> str:
    """What the assistant was asking about."""
    asked = [sentence.text for sentence in sentences(question.message.text[-500:])][-2:]
    for text in reversed(asked):
        identifiers = [name for name in names.names_in(text) if name[0] == "`" or analysis.is_compound(name)]
        phrases = [phrase for phrase in names.noun_phrases(text) if " " in phrase]
        if identifiers or phrases:
            return [*identifiers, *phrases][0]
    return ""
