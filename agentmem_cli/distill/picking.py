"""Picking the sentences of one turn that will last, and making each stand alone."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from agentmem_cli.distill import classifier, cues, subjects
from agentmem_cli.distill.candidates import LONGEST_ATOM, Candidate
from agentmem_cli.distill.sentences import Sentence, cut, finished, masked, tidied
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis

if TYPE_CHECKING:
    from agentmem_cli.index.embeddings import Embedder

# In log odds: the bars for an atom, for a draft and for a clause that is only chatter; then what shifts a sentence.
KEEP, DRAFT, CHATTER = 0.2, -0.6, -1.5
ANNOUNCED, FLAGGED, CONTINUING, RESOLVED = 4.0, 1.5, 1.0, 0.5
ERRAND, EVENT = -1.5, -2.5

_ASKING = re.compile(r"(?i)[?？]|can'?t tell|not sure|don'?t (?:know|see)|unclear")
_GOING_ON = re.compile(r"(?i)(?:and|also|plus)\b")
_ABOUT_REMEMBERING = re.compile(r"(?i)\b(?:lessons?|takeaways?|learnings?|(?:remember|note) (?:that|this|it))\W*+$")
_SETTING = re.compile(r"(?i)(?:make|set|put|use) ")
_ONLY_A_SECRET = re.compile(r"(?:\bis|[:=]) `?\[redacted[^\]]*+\]\W*+$")
_COMMA = re.compile(r", ")
_CONDITION = re.compile(r"(?i)(?:if|when\w*|unless|after|before|once|until|while|to|for|on|in|at|with\w*|except)\b")


@dataclass(frozen=True, slots=True)
class _Scored:
    sentence: Sentence
    score: float
    leans: bool = False


@dataclass(frozen=True)
class Picker:
    source: Source
    turn: Turn
    earlier: list[Turn]
    shift: float
    embedder: "Embedder | None"

    def pick(self, said: list[Sentence]) -> list[Candidate]:
        said = [replace(s, text=text) for s in said if (s.announced or not s.pasted) and (text := tidied(s.text))]
        if any(_limits_the_rest(sentence.text) for sentence in said):
            said = [sentence for sentence in said if sentence.announced or cues.STANDING.search(sentence.evidence)]
        whole: list[_Scored] = []
        for scored in map(self._scored, said):
            if whole and _GOING_ON.match(scored.sentence.evidence) and whole[-1].score > KEEP:
                scored = replace(scored, score=scored.score + CONTINUING)
            joined = self._joined(whole[-1], scored) if whole and scored.leans else None
            if joined:
                whole[-1] = joined
            else:
                whole.append(scored)
        found = (self._candidate(scored, [s.sentence for s in whole[:n]]) for n, scored in enumerate(whole))
        return [candidate for candidate in found if candidate]

    def _odds(self, text: str) -> float:
        return classifier.odds(text, self.embedder)

    def _scored(self, sentence: Sentence) -> _Scored:
        if not sentence.announced and not cues.is_question(masked(sentence.text)):
            sentence = replace(sentence, text=self._trimmed(sentence.text))
        leans = cues.LEANING.match(sentence.text) and not subjects.names_in(" ".join(sentence.text.split()[:2]))
        return _Scored(sentence, self._odds(sentence.text), bool(leans) and not sentence.listed)

    def _trimmed(self, text: str) -> str:
        """Without a clause of chatter at its start or its end."""
        clauses = cut(text, _COMMA)
        if not 1 < len(clauses) < 6:
            return text
        first, last = clauses[0], clauses[-1]
        if _is_aside(last) and self._odds(last) < CHATTER and not cues.PASSING.search(last):
            clauses.pop()
        rest = tidied(", ".join(clauses[1:]))
        stands_alone = len(rest.split()) > 3 and subjects.names_in(rest) and not cues.LEANING.match(rest)
        is_bound = _CONDITION.match(first) or subjects.names_in(first) or cues.ERRAND.match(first)
        return rest if stands_alone and not is_bound and self._odds(first) < CHATTER else ", ".join(clauses)

    def _joined(self, before: _Scored, scored: _Scored) -> _Scored | None:
        """A sentence with the one that it points back to, if that is worth keeping too or only names a thing."""
        start, end = before.sentence, scored.sentence
        text = f"{finished(start.text)} {finished(end.text)}"
        is_kept = before.score + self.shift > KEEP
        if not _could_last(start) or not _could_last(end) or len(text) > LONGEST_ATOM:
            return None
        if scored.score < DRAFT if is_kept else not (before.score > DRAFT or _only_names(start.text)):
            return None
        sentence = replace(start, text=text, evidence=f"{start.evidence}\n{end.evidence}")
        return _Scored(
            sentence, max(scored.score, self._odds(text), before.score if is_kept else scored.score), before.leans
        )

    def _candidate(self, scored: _Scored, before: list[Sentence]) -> Candidate | None:
        sentence, score = scored.sentence, scored.score + self.shift + _shift_of(scored.sentence)
        may_correct = bool(_SETTING.match(sentence.text) or cues.CHANGE.search(sentence.evidence)) and (
            bool(re.search(r"\d", sentence.text)) and not cues.INSTANCE.search(sentence.text) and not scored.leans
        )
        if not _could_last(sentence) or (score < DRAFT - RESOLVED and not may_correct):
            return None
        subject, naming = subjects.subject_of_lead_in(sentence.lead_in), None
        is_bare = not sentence.announced and self._is_bare_answer(sentence.text)
        if scored.leans or is_bare:
            subject, naming = self._subject(before, sentence.text)
            if subject and self.earlier and is_asking(self.earlier[-1]):
                score += RESOLVED
        text = subjects.named(subject, finished(sentence.text))
        if (score < DRAFT and not (may_correct and not cues.HEDGE.search(text))) or len(text) > LONGEST_ATOM:
            return None
        doubt = _doubt(sentence, score, is_unnamed=scored.leans and not subject and not subjects.names_in(text))
        kind = cues.type_of(text, f"{sentence.lead_in} {sentence.evidence}")
        turns = (self.turn, naming) if naming else (self.turn,)
        evidence = _verbatim(sentence.evidence, self.turn.message.text)
        return Candidate(self.source, turns, text, evidence, kind, doubt, faint=doubt == _FAINT, errand=score < DRAFT)

    def _is_bare_answer(self, text: str) -> bool:
        """Such as "45 seconds, always", in reply to a question."""
        if not self.earlier or not is_asking(self.earlier[-1]):
            return False
        words = [word for word in analysis.tokens(text) if analysis.terms_of(word)]
        return text[0].isdigit() or (len(words) < 3 and text.isascii())

    def _subject(self, before: list[Sentence], text: str) -> tuple[str, Turn | None]:
        """From this message if it names one, else from the turns just before, with the turn that gave it."""
        places = [(" ".join(sentence.text for sentence in before), None)]
        found = [
            (subject, turn)
            for words, turn in [*places, *((turn.message.text, turn) for turn in reversed(self.earlier[-2:]))]
            if (subject := subjects.subject_in(words, text)) and subject not in text
        ]
        if not found:
            return "", None
        subject, turn = found[0]
        name = next((other for other, _ in found if subjects.names_in(other)), subject)
        return (subject if subjects.names_in(subject) or name == subject else f"{name}, {subject}"), turn


_FAINT = "it may not last"


def is_asking(turn: Turn) -> bool:
    return turn.message.role == "assistant" and bool(_ASKING.search(turn.message.text[-200:]))


def _could_last(sentence: Sentence) -> bool:
    text = masked(sentence.text)
    if cues.is_question(text) or text.endswith((":", "：")) or not analysis.terms(sentence.text):
        return False
    if _ONLY_A_SECRET.search(sentence.text):
        return False
    return sentence.announced or not cues.is_passing(masked(sentence.evidence))


def _limits_the_rest(text: str) -> bool:
    """On its own, "Just this once." takes the whole message out of memory."""
    return len(text.split()) < 7 and bool(re.search(r"(?i)\b(?:just|only)\b", text) and cues.PASSING.search(text))


def _is_aside(clause: str) -> bool:
    return len(clause.split()) > 2 and bool(cues.SPEAKER.search(clause) or cues.INSTANCE.search(clause))


def _only_names(text: str) -> bool:
    if cues.INSTANCE.search(text) or cues.TROUBLE.search(text) or cues.ERRAND.match(text) or len(text.split()) > 8:
        return False
    if not text.isascii():
        return 5 < len(text) < 60
    return bool(re.match(r"(?i)(?:the|our|about|re|on|for)\b", text) or subjects.names_in(text))


def _shift_of(sentence: Sentence) -> float:
    text = masked(sentence.text)
    if sentence.announced:
        return ANNOUNCED if len(analysis.terms(sentence.text)) > 2 else 0
    if _ABOUT_REMEMBERING.search(text):
        return EVENT
    if cues.STANDING.search(sentence.evidence):
        return FLAGGED
    is_errand = (cues.ERRAND.match(text) or cues.INSTANCE.search(text)) and not cues.RULE.search(text)
    return EVENT * cues.is_event(text) + ERRAND * bool(is_errand)


def _doubt(sentence: Sentence, score: float, is_unnamed: bool) -> str:
    if cues.HEDGE.match(sentence.text) if sentence.announced else cues.HEDGE.search(masked(sentence.evidence)):
        return "it was said with doubt"
    if sentence.pasted and not cues.LESSON.search(sentence.lead_in):
        return "it comes from pasted text"
    if is_unnamed and not sentence.announced:
        return "its subject is not named"
    return _FAINT if score < KEEP else ""


def _verbatim(evidence: str, message: str) -> str:
    """The stretch of the message that holds these pieces, however it was wrapped."""
    first, last = (
        r"\s++".join(map(re.escape, part))
        for part in (evidence.split("\n")[0].split()[:6], evidence.split("\n")[-1].split()[-6:])
    )
    if evidence in message or not (start := re.search(first, message)):
        return evidence
    end = re.compile(last).search(message, start.start())
    return message[start.start() : end.end()] if end else start[0]
