"""Checking what a model wrote against the messages that it cites."""

import re

from agentmem_cli.clients.messages import Tool
from agentmem_cli.distill import cues, names, vouching
from agentmem_cli.distill.candidates import LONGEST_ATOM, Candidate
from agentmem_cli.distill.claims import claim_of
from agentmem_cli.distill.exchanges import exchanges_of
from agentmem_cli.distill.prompted.batches import Batch, Line
from agentmem_cli.distill.sentences import CODE, sentences
from agentmem_cli.distill.sources import Turn
from agentmem_cli.index import analysis
from agentmem_cli.triggers.inferred import commands_in
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.assets import ATOM_TYPES
from agentmem_cli.workspace.text import one_line, well_formed

EXTRACTOR = "model"
LEAST_SUPPORT = 0.4  # the share of an atom's words that the conversation around it must hold
LONGEST_EVIDENCE = 600

# A number, a flag, a path, an address or a file name.
_LITERAL = re.compile(r"^[\d-]|[/_=@]|\w\.\w")


def grounded(batch: Batch, cited: list[Line], text: object, quote: object, kind: object) -> Candidate | None:
    """None unless the cited messages bear the text out."""
    text = wording_of(text)
    origin = _origin(cited, text, quote) if text else None
    if origin is None:
        return None
    line, evidence = origin
    cited = [*cited, *_further_citations(batch, cited, line, text)]
    words = [words_of(other.turn) for other in cited]
    if (
        missing_literals(text, words)
        or _share_held(text, [*words, *line.source.talk_before(line.turn)]) < LEAST_SUPPORT
    ):
        return None
    line, evidence = _real_speaker(line, evidence, text)
    source = line.source
    kind = kind if isinstance(kind, str) and kind in ATOM_TYPES else cues.type_of(text)
    doubt = ""
    if line.turn.message.role != "user":
        doubt = vouching.doubt_about(source, exchanges_of(source), line.turn, f"{text} {evidence}")
        kind = "lesson" if kind in ("constraint", "preference") else kind  # only a person gives orders
    if _is_reversed(text, evidence):
        doubt = "it seems to say the opposite of the words that it cites"
    turns = dict.fromkeys([line.turn, *(other.turn for other in cited if other.source is source)])
    elsewhere = tuple(other.source.cite(other.turn) for other in cited if other.source is not source)
    topic = names.topic_of(source.talk_before(line.turn))
    return Candidate(source, tuple(turns), text, evidence, EXTRACTOR, kind, doubt, topic, cited_elsewhere=elsewhere)


def _is_reversed(text: str, evidence: str) -> bool:
    """The same words, but for a "not". Of a question such as "why do we mock?", that is the right reading."""
    written, said = claim_of(text), claim_of(evidence)
    return written.is_negated != said.is_negated and written.terms == said.terms and not cues.is_question(evidence)


def _further_citations(batch: Batch, cited: list[Line], origin: Line, text: str) -> list[Line]:
    """A model often takes a command or a path from a message that it does not cite. Here that message is found.

    A number could stand anywhere by chance, so it is looked for only in the messages next to the cited one.
    """
    missing = missing_literals(text, [words_of(line.turn) for line in cited])
    near = [origin._replace(turn=turn) for turn in _around(origin)]
    far = [*(origin._replace(turn=turn) for turn in origin.source.turns), *batch.lines]
    found = []
    for line in [*near, *far]:
        if not missing:
            break
        held = missing - missing_literals(text, [words_of(line.turn)])
        if line not in near:
            held = {literal for literal in held if not literal.strip("`")[0].isdigit()}
        if held:
            found.append(line)
            missing -= held
    return found


def wording_of(text: object) -> str:
    """A model's text as it may be stored, or "" if it cannot be an atom."""
    line = one_line(well_formed(text)) if isinstance(text, str) else ""
    if len(line) > LONGEST_ATOM or ledger.MASK in line or line.endswith("?") or not analysis.terms(line):
        return ""
    return storable(line)


def is_borne_out(text: str, words: list[str]) -> bool:
    return not missing_literals(text, words) and _share_held(text, words) >= LEAST_SUPPORT


def missing_literals(text: str, words: list[str]) -> set[str]:
    """The commands, paths and numbers in the text that none of `words` holds."""
    said = _plain(" ".join(words))
    missing = {span for span in CODE.findall(text) if _plain(span) not in said}
    for command in commands_in(CODE.sub(" ; ", text)):
        verbs = set(analysis.terms(command.partition(" ")[2]))  # "git push" is fair for "push"
        if not verbs.issubset(analysis.terms(said)):
            missing.add(command)
    tokens = set(analysis.tokens(said))
    known = tokens | {part for token in tokens for part in re.findall(r"\d++(?:\.\d++)*+|[^/:=@]++", token)}
    known |= {number for token in tokens for number in re.findall(r"^\d++", token)}
    for token in analysis.tokens(_plain(CODE.sub(" ", text))):
        is_pair_of_words = re.fullmatch(r"[a-z]++/[a-z]++", token) and set(token.split("/")) <= known
        number = re.sub(r"^(\d++)-?[a-z]++$", r"\1", token)  # "30-day" is a fair way to write "30 days"
        if _LITERAL.search(token) and not {token, number} & known and not is_pair_of_words:
            missing.add(token)
    return missing


def words_of(turn: Turn) -> str:
    """Of a tool call, only the command: its output is nobody's words."""
    message = turn.message
    if message.role == "tool":
        return message.target if message.name == Tool.RUN else ""
    if message.role == "user" and not message.is_own_words:
        return ""
    return f"{message.target}\n{message.text}".strip()


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})|`", "", one_line(text.lower()))


def _share_held(text: str, words: list[str]) -> float:
    terms = set(analysis.terms(text))
    return len(terms.intersection(analysis.terms("\n".join(words)))) / len(terms)


def _around(line: Line) -> list[Turn]:
    """The messages just before and after it, nearest first."""
    talk = [turn for turn in line.source.turns if turn is line.turn or (turn.message.role != "tool" and words_of(turn))]
    position = talk.index(line.turn)
    return [talk[near] for near in (position - 1, position + 1, position - 2, position + 2) if 0 <= near < len(talk)]


def _origin(cited: list[Line], text: str, quote: object) -> tuple[Line, str] | None:
    """The message that holds the quote, and the quote as it stands there. With no quote, the likest sentence."""
    if not isinstance(quote, str) or not quote.strip():
        said = [(line, sentence.evidence) for line in cited for sentence in sentences(words_of(line.turn))]
        said = [(line, sentence) for line, sentence in said if sentence in words_of(line.turn)]
        return max(said, key=lambda pair: _share_held(text, [pair[1]]), default=None)
    # A model's copy drops emphasis and changes spacing, and may join two passages with an ellipsis.
    longest = max(re.split(r"…|\.\.\. ", quote[:LONGEST_EVIDENCE]), key=len)
    words = re.findall(r"\w+", longest)
    pattern = re.compile(r"[`\"'(]?" + r"\W++".join(map(re.escape, words)) + r"[`\"')]?", re.I)
    for line in cited if words else []:
        if found := pattern.search(words_of(line.turn)):
            return line, found[0]
    return None


def _real_speaker(line: Line, evidence: str, text: str) -> tuple[Line, str]:
    """Citing a person does not make the assistant's words theirs."""
    if line.turn.message.role != "user":
        return line, evidence
    own = [words_of(line.turn)]
    replies = [turn for turn in _around(line) if turn.message.role == "assistant"]
    if vouching.agrees(own[0]) or not replies:
        return line, evidence
    reply = max(replies, key=lambda turn: _share_held(text, [turn.message.text]))
    is_theirs = _share_held(text, own) < 0.15 and _share_held(text, [reply.message.text]) > 0.8
    if is_theirs or vouching.has_supplied_command(line.source, text):
        likest = max(
            (sentence.evidence for sentence in sentences(reply.message.text)),
            key=lambda said: _share_held(text, [said]),
            default="",
        )
        return line._replace(turn=reply), likest
    return line, evidence
