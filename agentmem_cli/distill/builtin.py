"""The extractor that needs nothing: it picks sentences, and names their subject where they only point at it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from agentmem_cli.distill import classifier, cues, findings, subjects
from agentmem_cli.distill.candidates import LONGEST_ATOM, Candidate, Extracted
from agentmem_cli.distill.sentences import Sentence, finished, masked, sentences, tidied
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.search import analysis

if TYPE_CHECKING:
    from agentmem_cli.search.embeddings import Embedder

# In log odds. The classifier reads one sentence; the conversation around it shifts the result.
KEEP, DRAFT = 0.3, -0.7
ANNOUNCED, FLAGGED, ANSWERING, CORRECTING = 4.0, 1.5, 0.7, 0.7
ASSISTANT, LOGGED, EVENT = -0.7, -0.7, -2.5
TOPIC_TURNS = 12

_PLANS = re.compile(r"tomorrow|next (?:action|step)|to-?do|mood|blocker|tag reference|wins|^how$|^outcome$")
_ASKING = re.compile(r"(?i)\?|can'?t tell|not sure|don'?t (?:know|see)|unclear")
_GOING_ON = re.compile(r"(?i)(?:oh,? )?(?:and|also|plus|then|next|finally)\b")


class Builtin:
    def __init__(self, embedder: "Embedder | None" = None) -> None:
        self._embedder = embedder

    def extract(self, source: Source) -> list[Extracted]:
        talk = [turn for turn in source.turns if turn.message.role != "tool"]
        found: list[Candidate] = []
        for index, turn in enumerate(talk):
            if turn.new and turn.message.role == "user":
                said = [*self._confirmed(source, talk, index), *self._stated(source, talk, index)]
                nearby = talk[max(0, index - TOPIC_TURNS) : index + 1] if said else []
                topic = subjects.topic_of(earlier.message.text for earlier in nearby)
                found += [replace(candidate, topic=topic) for candidate in said]
        found += findings.proved(source)
        return [Extracted(source, found, [turn for turn in source.turns if turn.new])]

    def finish(self) -> list[Extracted]:
        return []

    def _stated(self, source: Source, talk: list[Turn], index: int) -> list[Candidate]:
        turn, earlier = talk[index], talk[max(0, index - 8) : index]
        if source.asset.kind == "daily":
            if _PLANS.search(turn.label) or "flush" in source.tags:  # a flush copies words from its session
                return []
            return self._pick(source, turn, earlier[:1], sentences(turn.message.text, turn.label), LOGGED)
        text, shift = turn.message.text, 0.0
        if earlier and earlier[-1].message.role == "assistant":
            shift += ANSWERING * bool(_ASKING.search(earlier[-1].message.text[-200:]))
            shift += CORRECTING * bool(cues.CORRECTION.match(text))
        return self._pick(source, turn, earlier, sentences(text, _open_lead_in(text, earlier)), shift)

    def _confirmed(self, source: Source, talk: list[Turn], index: int) -> list[Candidate]:
        """What the assistant had just said, if this turn agrees with it."""
        if not index or talk[index - 1].message.role != "assistant":
            return []
        claim, reply, earlier = talk[index - 1], talk[index], talk[max(0, index - 8) : index - 1]
        agreed = findings.agrees(reply.message.text)
        said = sentences(claim.message.text, _open_lead_in("", earlier[-1:], asked=True))
        said = [
            replace(sentence, text=findings.as_statement(sentence.text))
            for sentence in said
            if (agreed or sentence.announced) and not findings.is_narration(sentence.text)
        ]
        if not agreed and cues.OBJECTION.search(reply.message.text[:80]):
            return []
        # "Yes" after a question answers that question, and says nothing of the report before it.
        answers = claim.message.text.rstrip().endswith("?") and not findings.praises(reply.message.text)
        said = [sentence for sentence in said if sentence.announced or not answers or findings.proposes(sentence)]
        shift = 1.0 if findings.praises(reply.message.text) else ASSISTANT
        told = {term for turn in earlier if turn.message.role == "user" for term in analysis.terms(turn.message.text)}
        kept = []
        for candidate in self._pick(source, claim, earlier, said, shift):
            terms = set(analysis.terms(candidate.text))
            if not candidate.faint and len(terms & told) < 0.7 * len(terms):  # else it only echoes the person
                doubt = findings.echo_doubt(source, candidate.evidence) if agreed else findings.UNCONFIRMED
                kept.append(replace(candidate, turns=(*candidate.turns, reply), doubt=doubt))
        return kept

    def _pick(
        self, source: Source, turn: Turn, earlier: list[Turn], said: list[Sentence], shift: float
    ) -> list[Candidate]:
        said = [replace(s, text=tidied(s.text)) for s in said if s.announced or not s.pasted]
        said = [sentence for sentence in said if sentence.text]
        scores = classifier.odds([sentence.text for sentence in said], self._embedder)
        limited = any(_limits_the_rest(sentence.text) for sentence in said)
        picked: dict[int, Candidate] = {}
        for number, (sentence, score) in enumerate(zip(said, scores, strict=True)):
            if not _could_be_kept(sentence):
                continue
            text, evidence, turns = sentence.text, sentence.evidence, (turn,)
            leans = bool(cues.LEANING.match(text)) and not sentence.listed
            before = said[number - 1] if number and not sentence.listed else None
            if before and leans and _can_lead(before, scores[number - 1]):
                start = picked.get(number - 1)
                joined = f"{start.text if start else finished(before.text)} {finished(text)}"
                if len(joined) <= LONGEST_ATOM and (score > DRAFT or not start):
                    text, evidence = joined, f"{start.evidence if start else before.evidence}\n{evidence}"
                    score = max(
                        score,
                        *classifier.odds([joined], self._embedder),
                        KEEP - shift if start and not start.faint else score,
                    )
                    picked.pop(number - 1, None)
                    leans = False
            score += shift + _shift_of(sentence)
            if score < DRAFT or (limited and not cues.STANDING.search(sentence.evidence) and not sentence.announced):
                continue
            subject, naming = subjects.subject_of_lead_in(sentence.lead_in), None
            if leans or (_is_bare_answer(text, earlier) and not sentence.announced):
                subject, naming = _subject([s.text for s in said[:number]], earlier, text)
            text = subjects.named(subject, finished(text))
            doubt = _doubt(sentence, score, unnamed=leans and not subject and not subjects.names_in(text))
            if len(text) <= LONGEST_ATOM:
                kind = cues.type_of(text, f"{sentence.lead_in} {sentence.evidence}")
                cited = (*turns, naming) if naming else turns
                faint = score < KEEP and not cues.HEDGE.search(text)
                picked[number] = Candidate(source, cited, text, _verbatim(evidence, turn), kind, doubt, faint=faint)
        return list(picked.values())


def _open_lead_in(text: str, earlier: list[Turn], asked: bool = False) -> str:
    """A lead-in from an earlier turn, for a list that is told a turn at a time."""
    for distance, turn in enumerate(reversed(earlier)):
        said = turn.message.text
        if len(said) < 600 and (cue := cues.LEAD_IN.search(said)):
            invites = said.rstrip().endswith(("?", ":")) or (len(said) - cue.end() < 50 and cue[0].endswith("s"))
            goes_on = turn.message.role == "user" and (cues.ORDINAL.match(text) or _GOING_ON.match(text))
            if goes_on or (invites and distance < 2) or (asked and cue[0].endswith("s")):
                return cue[0]
    return "lesson" if (ordinal := cues.ORDINAL.match(text)) and cues.LEAD_IN.search(ordinal[0]) else ""


def _could_be_kept(sentence: Sentence) -> bool:
    text = masked(sentence.text)
    if cues.is_question(text) or text.endswith((":", "：")) or len(analysis.terms(sentence.text)) < 2:
        return False
    return sentence.announced or not cues.is_passing(masked(sentence.evidence))


def _limits_the_rest(text: str) -> bool:
    """ "Just this once." on its own takes the whole message out of memory."""
    return len(text.split()) < 7 and bool(re.search(r"(?i)\b(?:just|only)\b", text) and cues.PASSING.search(text))


def _shift_of(sentence: Sentence) -> float:
    if sentence.announced:
        return ANNOUNCED if len(analysis.terms(sentence.text)) > 2 else 0
    if cues.STANDING.search(sentence.evidence):
        return FLAGGED
    return EVENT * cues.is_event(masked(sentence.text))


def _can_lead(sentence: Sentence, score: float) -> bool:
    """Whether it can stand at the start of an atom: it is worth keeping itself, or it only names a thing."""
    if cues.is_question(sentence.text) or cues.PASSING.search(sentence.text):
        return False
    names_a_thing = re.match(r"(?i)(?:the|our|about|re|on|for)\b", sentence.text) or subjects.names_in(sentence.text)
    return score > DRAFT or (len(sentence.text.split()) <= 7 and bool(names_a_thing))


def _is_bare_answer(text: str, earlier: list[Turn]) -> bool:
    """ "45 seconds, always" in reply to a question."""
    if not earlier or not _ASKING.search(earlier[-1].message.text[-200:]):
        return False
    words = [word for word in analysis.tokens(text) if analysis.terms_of(word)]
    return len(words) < 3 or text[0].isdigit()


def _subject(before: list[str], earlier: list[Turn], text: str) -> tuple[str, Turn | None]:
    """From this message if it names one, else from the turns just before, with the turn that gave it."""
    places: Iterator[tuple[str, Turn | None]] = iter(
        [(" ".join(before), None), *((turn.message.text, turn) for turn in reversed(earlier[-2:]))]
    )
    found = [
        (subject, turn) for words, turn in places if (subject := subjects.subject_in(words)) and subject not in text
    ]
    if not found:
        return "", None
    name = next((subject for subject, _ in found if subjects.names_in(subject)), "")
    subject, turn = found[0]
    return (subject if not name or subjects.names_in(subject) else f"{name}, {subject}"), turn


def _doubt(sentence: Sentence, score: float, unnamed: bool) -> str:
    if cues.HEDGE.search(masked(sentence.text)) and not sentence.announced:
        return "it was said with doubt"
    if sentence.pasted and not cues.LESSON.search(sentence.lead_in):
        return "it comes from pasted text"
    if unnamed and not sentence.announced:
        return "its subject is not named"
    return "it may not last" if score < KEEP else ""


def _verbatim(evidence: str, turn: Turn) -> str:
    """The stretch of the message that holds these pieces."""
    pieces, text = evidence.split("\n"), turn.message.text
    start = text.find(pieces[0])
    end = text.find(pieces[-1], max(start, 0))
    return text[start : end + len(pieces[-1])] if 0 <= start <= end else evidence
