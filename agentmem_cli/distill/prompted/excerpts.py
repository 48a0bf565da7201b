"""What a model reads of a source: the person's words, the telling parts of the replies, and failures with their fixes.

It never reads what a tool printed or a person pasted, which anyone may have written.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentmem_cli.capture.command_output import has_failed
from agentmem_cli.clients.messages import Origin
from agentmem_cli.distill import cues
from agentmem_cli.distill.builtin import classifier
from agentmem_cli.distill.exchanges import Exchange, exchanges_of
from agentmem_cli.distill.procedures import commands
from agentmem_cli.distill.sentences import Sentence, mask_code, sentences
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.workspace.text import one_line

# In characters.
LONGEST_WORDS = 6000  # of one message of the person's
LONGEST_FINDINGS = 1200  # of one reply
LONGEST_QUESTION = 160
LONGEST_COMMAND = 120

LEAST_PROMISE = -2.5  # in log odds: only what is plainly a report of work is left out

_EXPLAINS = re.compile(
    r"(?i)n't\b|\b(?:not|cannot|never|only|must|requires?|because|since|by default|silently|ignores?|instead of|"
    r"root cause|workaround|turns out)\b"
)
_ABOUT_A_CAUSE = re.compile(r"(?i)\b(?:cause|problem|issue|bug|why|happened|gotcha|caveat|note)\b")
_STATUS = re.compile(r"(?i)^(?:let me|i'll|now |all \w+ pass|no (?:changes|issues))|\b\d+ (?:tests? )?pass")
_HOW_SAID = {Origin.REJECTION: "user, rejecting", Origin.ANSWER: "user, answering", Origin.ARGUMENTS: "user, with"}


class Excerpt(NamedTuple):
    turn: Turn
    text: str  # with its speaker


def excerpts_of(source: Source) -> list[Excerpt]:
    if source.asset.kind == "daily":
        if "flush" in source.tags:  # a flush copies words from its session, which is read itself
            return []
        return [Excerpt(turn, f"log ({turn.label or 'note'}): {_words_of(turn)}") for turn in source.turns]
    found = {}
    for exchange in exchanges_of(source):
        for excerpt in (*map(_of_person, exchange.said), *_mended_failure(exchange), *_of_report(exchange)):
            found[excerpt.turn] = excerpt
    return [found[turn] for turn in source.turns if turn in found]


def is_cut(turn: Turn) -> bool:
    """Whether these are a person's words, of which a model is shown only the start."""
    return turn.message.is_own_words and len(one_line(turn.message.text)) > LONGEST_WORDS


def _words_of(turn: Turn) -> str:
    return one_line(turn.message.text, LONGEST_WORDS)


def _of_person(turn: Turn) -> Excerpt:
    message = turn.message
    if message.target and message.origin in _HOW_SAID:
        return Excerpt(
            turn, f'{_HOW_SAID[message.origin]} "{one_line(message.target, LONGEST_COMMAND)}": {_words_of(turn)}'
        )
    return Excerpt(turn, f"user: {_words_of(turn)}")


def _mended_failure(exchange: Exchange) -> Iterator[Excerpt]:
    """The first command that failed, if another form of it then worked."""
    runs = [turn for turn in exchange.runs if commands.is_repeatable(turn.message.target)]
    for number, failed in enumerate(runs):
        if not has_failed(failed.message):
            continue
        command = commands.core(failed.message.target)
        later = [turn for turn in runs[number + 1 :] if not has_failed(turn.message)]
        alike = [turn for turn in later if commands.purpose_of(turn.message.target) == commands.purpose_of(command)]
        if alike and all(commands.shape(turn.message.target) != commands.shape(command) for turn in later):
            yield Excerpt(failed, f"command failed: {one_line(command, LONGEST_COMMAND)}")
            yield Excerpt(
                alike[0], f"command worked: {one_line(commands.core(alike[0].message.target), LONGEST_COMMAND)}"
            )
            return


def _of_report(exchange: Exchange) -> Iterator[Excerpt]:
    """The sentences of the last reply that most look like findings, and the question that it ends with."""
    if exchange.report is None:
        return
    said = sentences(exchange.report.message.text)
    chosen: list[Sentence] = []
    room = LONGEST_FINDINGS
    for sentence in sorted(filter(_may_be_a_finding, said), key=_promise, reverse=True):
        if len(sentence.text) <= room and _promise(sentence) > LEAST_PROMISE:
            chosen.append(sentence)
            room -= len(sentence.text)
    parts = [sentence.text.replace("**", "") for sentence in said if sentence in chosen]
    if said and cues.is_question(said[-1].text):
        parts.append(one_line(said[-1].text, LONGEST_QUESTION))
    if parts:
        yield Excerpt(exchange.report, f"agent: {one_line(' … '.join(parts))}")


def _may_be_a_finding(sentence: Sentence) -> bool:
    return len(sentence.text) > 40 and not cues.is_question(sentence.text) and not _STATUS.search(sentence.text)


def _promise(sentence: Sentence) -> float:
    """The log odds that its wording gives, raised if it explains something."""
    odds = classifier.shipped().wording_odds("assistant", sentence.text)
    explains = bool(_EXPLAINS.search(mask_code(sentence.text)))
    return odds + explains + bool(_ABOUT_A_CAUSE.search(f"{sentence.lead_in[:80]} {sentence.text[:30]}"))
