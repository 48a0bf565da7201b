"""Checking what a model wrote against the messages that it cites."""

import re

from agentmem_cli.distill import commands, cues, findings, subjects
from agentmem_cli.distill.candidates import LONGEST_ATOM, Candidate
from agentmem_cli.distill.sentences import CODE, Sentence, masked, sentences
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index import analysis
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.assets import ATOM_TYPES
from agentmem_cli.workspace.text import one_line, well_formed

LEAST_SUPPORT = 0.5  # the share of an atom's words that the conversation around it must hold

_LITERAL = re.compile(r"[\d/_=@]|^-|\w\.\w\w")


def grounded(source: Source, cited: list[Turn], text: object, kind: object) -> Candidate | None:
    """None unless its commands, paths and numbers all stand in the cited messages."""
    if not isinstance(text, str) or not 0 < len(text := one_line(well_formed(text))) <= LONGEST_ATOM:
        return None
    text, terms = storable(text), set(analysis.terms(text))
    said = [(turn, s) for turn in cited if turn.message.role != "tool" for s in sentences(turn.message.text)]
    words = "\n".join(turn.message.target or turn.message.text for turn in cited)
    if not said or not terms or ledger.MASK in text or cues.is_question(text) or not _has_literals(words, text):
        return None
    turn, sentence = _origin(source, said, terms)
    index = source.turns.index(turn)
    nearby = [near.message.text for near in source.turns[max(0, index - 6) : index + 1] if near.message.role != "tool"]
    if len(terms & set(analysis.terms("\n".join([words, *nearby])))) < LEAST_SUPPORT * len(terms):
        return None
    evidence = sentence.evidence if sentence.evidence in turn.message.text else sentence.evidence.partition("\n")[0]
    kind = kind if isinstance(kind, str) and kind in ATOM_TYPES else cues.type_of(text)
    turns = (turn, *(other for other in cited if other is not turn))
    return Candidate(source, turns, text, evidence, kind, _doubt(source, index, sentence), subjects.topic_of(nearby))


def _origin(source: Source, said: list[tuple[Turn, Sentence]], terms: set[str]) -> tuple[Turn, Sentence]:
    """The cited sentence that is most like the atom, unless the words are really the assistant's."""

    def likeness(pair: tuple[Turn, Sentence]) -> float:
        return len(terms & set(analysis.terms(pair[1].text))) / len(terms) + 0.01 * (pair[0].message.role == "user")

    best = max(said, key=likeness)
    index = source.turns.index(best[0])
    near = (turn for turn in source.turns[max(0, index - 6) : index + 7] if turn.message.role == "assistant")
    theirs = max(((turn, s) for turn in near for s in sentences(turn.message.text)), key=likeness, default=best)
    return theirs if likeness(best) < LEAST_SUPPORT and likeness(theirs) > 0.8 else best


def _has_literals(source: str, text: str) -> bool:
    spaced = " ".join(source.split())
    if any(span.strip("`") not in spaced for span in CODE.findall(text)):
        return False
    tokens = set(analysis.tokens(_plain_numbers(source)))
    known = tokens | {part for token in tokens for part in re.findall(r"\d++(?:\.\d++)*+|[^/:=@]++", token)}
    known |= {number for token in tokens for number in re.findall(r"^\d++", token)}
    literals = [token for token in analysis.tokens(_plain_numbers(text)) if _LITERAL.search(token)]
    # "30-day" is a fair way to write "30 days".
    return all(token in known or re.sub(r"^(\d++)-[a-z]++$", r"\1", token) in known for token in literals)


def _plain_numbers(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())


def _doubt(source: Source, index: int, sentence: Sentence) -> str:
    if source.turns[index].message.role == "user":
        if sentence.pasted and not sentence.announced:
            return "it comes from pasted text"
        prose = masked(sentence.text)
        if cues.is_question(prose) or cues.HEDGE.search(prose):
            return "it was said with doubt"
        return "it may not last" if cues.is_passing(prose) and not sentence.announced else ""
    reply = next((turn for turn in source.turns[index + 1 :] if turn.message.role == "user"), None)
    start = max((n for n in range(index) if source.turns[n].message.role == "user"), default=0)
    is_proved = findings.explains(sentence) and commands.proof_in(source.turns[start:index])
    if is_proved or (reply and findings.agrees(reply.message.text)):
        return findings.echo_doubt(source, sentence.evidence)
    return findings.UNCONFIRMED
