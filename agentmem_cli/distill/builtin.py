"""The extractor that needs nothing: which turns to read, and how much the conversation vouches for each."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from agentmem_cli.distill import cues, findings, subjects
from agentmem_cli.distill.candidates import Candidate, Extracted
from agentmem_cli.distill.picking import Picker, is_asking
from agentmem_cli.distill.sentences import sentences
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis

if TYPE_CHECKING:
    from agentmem_cli.index.embeddings import Embedder

# Added to the log odds of each sentence in a turn.
ANSWERING, CORRECTING, PRAISED = 0.7, 0.7, 1.0
OPENING, LOGGED, NODDED_AT = -0.3, -0.7, -1.0
CONTEXT_TURNS, TOPIC_TURNS = 8, 12

_PLANS = re.compile(r"tomorrow|next (?:action|step)|to-?do|mood|blocker|tag reference|wins|^how$|^outcome$")
_GOING_ON = re.compile(r"(?i)(?:oh,? )?(?:and|also|plus|finally)\b")


class Builtin:
    def __init__(self, embedder: "Embedder | None" = None) -> None:
        self._embedder = embedder

    def extract(self, source: Source) -> list[Extracted]:
        talk = [turn for turn in source.turns if turn.message.role != "tool"]
        found: list[Candidate] = []
        for index, turn in enumerate(talk):
            if turn.new and turn.message.role == "user":
                earlier = talk[max(0, index - CONTEXT_TURNS) : index]
                if said := [*self._confirmed(source, turn, earlier), *self._stated(source, turn, earlier)]:
                    nearby = talk[max(0, index - TOPIC_TURNS) : index + 1]
                    topic = subjects.topic_of(near.message.text for near in nearby)
                    found += [replace(candidate, topic=topic) for candidate in said]
        return [Extracted(source, found + findings.proved(source), [turn for turn in source.turns if turn.new])]

    def finish(self) -> list[Extracted]:
        return []

    def _stated(self, source: Source, turn: Turn, earlier: list[Turn]) -> list[Candidate]:
        text = turn.message.text
        if source.asset.kind == "daily":
            if _PLANS.search(turn.label) or "flush" in source.tags:  # a flush copies words from its session
                return []
            return Picker(source, turn, earlier[:1], LOGGED, self._embedder).pick(sentences(text, turn.label))
        shift = 0.0 if earlier else OPENING
        if earlier and earlier[-1].message.role == "assistant":
            shift += ANSWERING * is_asking(earlier[-1]) + CORRECTING * bool(cues.CORRECTION.match(text))
        return Picker(source, turn, earlier, shift, self._embedder).pick(sentences(text, _lead_in(text, earlier)))

    def _confirmed(self, source: Source, reply: Turn, earlier: list[Turn]) -> list[Candidate]:
        """What the assistant had just said, if this turn agrees with it. Lessons that it listed are drafts if not."""
        if not earlier or earlier[-1].message.role != "assistant":
            return []
        *earlier, claim = earlier
        agreed, praised = findings.agrees(reply.message.text), findings.praises(reply.message.text)
        if not agreed and cues.OBJECTION.search(reply.message.text[:80]):
            return []
        # "Yes" after a question answers that question, and says nothing of the report before it.
        vouched = agreed and (praised or not claim.message.text.rstrip().endswith("?"))
        said = [
            replace(sentence, text=statement)
            for sentence in sentences(claim.message.text, _lead_in("", earlier[-1:], asked=True))
            if (vouched or sentence.announced or (agreed and findings.proposes(sentence)))
            and not findings.is_narration(statement := findings.as_statement(sentence.text))
        ]
        theirs = [turn.message.text for turn in (*earlier, reply) if turn.message.role == "user"] if said else []
        told = {term for text in theirs for term in analysis.terms(text)}
        kept = []
        for candidate in Picker(source, claim, earlier, PRAISED if praised else NODDED_AT, self._embedder).pick(said):
            terms = set(analysis.terms(candidate.text))
            if not candidate.faint and len(terms & told) < 0.7 * len(terms):  # else it only echoes the person
                doubt = findings.echo_doubt(source, candidate.evidence) if agreed else findings.UNCONFIRMED
                kept.append(replace(candidate, turns=(*candidate.turns, reply), doubt=doubt or candidate.doubt))
        return kept


def _lead_in(text: str, earlier: list[Turn], asked: bool = False) -> str:
    """A lead-in from an earlier turn, for a list that is told a turn at a time."""
    for distance, turn in enumerate(reversed(earlier)):
        said = turn.message.text.rstrip()
        if len(said) < 600 and (cue := cues.LEAD_IN.search(said)):
            is_plural = cue[0].endswith("s")
            invites = len(said) - cue.end() < 50 and not re.search(r"[:：] ?\w", said[cue.end() :])
            invites = invites and (said.endswith(("?", ":")) if turn.message.role == "assistant" else is_plural)
            goes_on = cues.ORDINAL.match(text) or (_GOING_ON.match(text) and not cues.ERRAND.search(text[4:].strip()))
            if (goes_on and cues.LESSON.search(said)) or (invites and distance < 2) or (asked and is_plural):
                return cue[0]
    return "lesson" if (ordinal := cues.ORDINAL.match(text)) and cues.LEAD_IN.search(ordinal[0]) else ""
