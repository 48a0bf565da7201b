"""Cutting a message into sentences, without ever cutting code."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentmem_cli.distill import cues
from agentmem_cli.workspace import ledger

CODE = re.compile(r"`[^`\n]{1,400}`")

_FENCE = re.compile(r"^ *+(`{3,}+|~{3,}+)[^\n`]*+\n(.*?)(?:^ *+\1|\Z)", re.M | re.S)
_ITEM = re.compile(r"\s*+(?:[-*+•]|\(?\d{1,2}[.)、])\s++")
_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\beg)(?<!\bapprox)(?<![.!?])[.!?]++[\"')*]*+\s++|[。！？；]|;\s++"
)
_NUMBERED = re.compile(r"[,;]?(?: and)?(?:^| )(?:\(?[1-9]\)|[1-9]\.) (?=\D)")
_COUNTING = re.compile(r"(?i)\b(?:two|three|four|five|few|some|\d) (?:\w+ )?\w+s\b")
_COLON = re.compile(r": |：| [-–—] ")
_AND = re.compile(r",(?: and| then)? (?=(\w++) \S++ \S)| and (?=(\w++) \S++ \S)")
_VERB = re.compile(
    r"(?i)always|keep|run|re-?run|answer|return|respond|reply|use|store|retain|send|set|check|treat|ack\w*|avoid|we|"
    r"make|write|log|pin|add|call|put|test|after"
)
_OUTPUT = re.compile(r"\s*+(?:>|\||\$ |Traceback|File \"|at \S++ ?\(|\[?\d{4}-\d\d-\d\d[ T]\d|[A-Z]{4,}[ :\]].*::)")
_DOCUMENT = re.compile(r"^(?:#{1,6} |Traceback|[ \t]++\w++: )", re.M)
_QUOTING = re.compile(
    r"(?i)\b(?:e-?mail|ticket|issue|article|readme|page|log|output|error|trace|blog|post|snippet|text|this|following)"
    r"(?: (?:says|said|reads|below|for me|i (?:got|found)))?:\s*+$|^(?:translate|summari[sz]e|proofread|rewrite)\b.*:$"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    evidence: str  # as it stands in the message
    lead_in: str = ""  # the heading, or the words before a colon, that it comes under
    listed: bool = False  # it starts an item of a list
    pasted: bool = False  # part of a document that someone else wrote

    @property
    def announced(self) -> bool:
        """Whether it comes under words such as "lessons" or "remember"."""
        return bool(cues.LEAD_IN.search(self.lead_in))


def masked(text: str) -> str:
    """With the same length, and nothing inside backticks that looks like prose."""
    return CODE.sub(lambda code: "`" + "x" * (len(code[0]) - 2) + "`", text) if "`" in text else text


def sentences(text: str, lead_in: str = "") -> list[Sentence]:
    found: list[Sentence] = []
    pasted = len(text) > 4000 or (len(text) > 400 and bool(_DOCUMENT.search(text)))
    outer, under_heading = lead_in, False
    for line, is_code in _lines(text):
        if is_code:
            if found and found[-1].evidence.endswith((":", "：")) and line.count("\n") < 3:
                spans = ", then ".join(f"`{part.strip().removeprefix('$ ')}`" for part in line.split("\n") if part)
                last = found.pop()
                found.append(replace(last, text=f"{last.text} {spans}", evidence=f"{last.evidence}\n{line}"))
            continue
        if heading := re.match(r"#{1,6} ++(.*)|\*\*([^*]{1,60})\*\*:?$", line):
            lead_in, under_heading = heading[1] or heading[2], True
            continue
        item = _ITEM.match(line)
        if not item and found and found[-1].listed and not under_heading:
            lead_in = outer
        strung = 0  # semicolons and commas between the items of one sentence, whose full stop ends the list
        for number, piece in enumerate(_pieces(line[item.end() if item else 0 :].strip())):
            head, parts = _announced(piece, lead_in)
            lead_in = head or lead_in
            for part in parts:
                listed = (bool(item) and not number) or len(parts) > 1
                found.append(Sentence(part, part, lead_in, listed, pasted))
            strung += len(parts[1:]) + (not piece.endswith((".", "!", "?", "。")))
            is_single = re.search(r"(?i)\b(?:lesson|takeaway|decision)(?: learned)?$", head)
            if (strung > 1 or is_single) and piece.endswith(".") and not item and not under_heading:
                lead_in, strung = outer, 0
            if piece.endswith((":", "：")) and not item:
                lead_in = piece if cues.LEAD_IN.search(piece) or not under_heading else lead_in
                pasted = pasted or bool(_QUOTING.search(piece) and not cues.LEAD_IN.search(piece))
    return found


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Lines of prose, with hard-wrapped ones joined, and whole blocks of code."""
    position = 0
    for fence in (*_FENCE.finditer(text), None):
        prose = text[position : fence.start() if fence else None]
        prose = re.sub(r"(?<=[^\n]{59}[\w,]) *+\n *+(?=[a-z`])", " ", prose)
        for line in prose.split("\n"):
            if line.strip() and ledger.MASK not in line and not _OUTPUT.match(line):
                yield line[:4000].rstrip(), False
        if fence:
            position = fence.end()
            if ledger.MASK not in fence[2]:
                yield textwrap.dedent(fence[2]).strip(), True


def _pieces(line: str) -> Iterator[str]:
    for item in cut(line, _NUMBERED) if len(_NUMBERED.findall(masked(line))) > 1 else [line]:
        start = 0
        for end in _END.finditer(masked(item)):
            yield item[start : end.end()].strip().rstrip(";；")
            start = end.end()
        if rest := item[start:].strip():
            yield rest


def _announced(sentence: str, lead_in: str) -> tuple[str, list[str]]:
    """A lead-in that the sentence starts with, and the orders that it strings together under one."""
    head, hidden = "", masked(sentence)
    colon = _COLON.search(hidden)
    if colon and colon.start() < 120 and cues.LEAD_IN.search(hidden[: colon.start()]):
        head, sentence, hidden = sentence[: colon.start()], sentence[colon.end() :], hidden[colon.end() :]
    elif cues.LEAD_IN.search(hidden) and _COUNTING.search(hidden) and not re.search(r"`|\d\d|.{100}", hidden):
        return sentence, []  # "Three lessons for next time."
    if not cues.LEAD_IN.search(head or lead_in):
        return head, [sentence]
    parts, start = [], 0
    for joint in _AND.finditer(hidden):
        before = hidden[start : joint.start()]
        is_condition = re.match(r"(?i)(?:and )?(?:if|when|after|before|once|to|for|on|in|from)\b[^,]*$", before)
        is_order = _VERB.fullmatch(joint[1] or joint[2]) and not cues.LEANING.match(hidden[joint.end() :])
        if is_order and len(before.split()) > 3 and not is_condition:
            parts.append(sentence[start : joint.start()])
            start = joint.end()
    return head, [*parts, sentence[start:]]


def cut(text: str, pattern: re.Pattern[str]) -> list[str]:
    edges = [0, *(edge for found in pattern.finditer(masked(text)) for edge in found.span()), len(text)]
    return [part for start, end in zip(edges[::2], edges[1::2], strict=True) if (part := text[start:end].strip())]


def tidied(text: str) -> str:
    """Without the words that only tie it to the conversation."""
    for bold in reversed(list(re.finditer(r"(?<![\w/*)])\*\*[^*\n]{1,200}\*\*", masked(text)))):
        text = text[: bold.start()] + text[bold.start() + 2 : bold.end() - 2] + text[bold.end() :]
    text = text.strip()
    if ordinal := cues.ORDINAL.match(text):
        text = re.sub(r"^(?:[,:.]| is(?: that| to)?)? *+", "", text[ordinal.end() :])
    opener = cues.OPENER.match(text)
    return text[opener.end() if opener else 0 :].strip(" ,")


def finished(text: str) -> str:
    """As a sentence. A first word that could be a name in code keeps its case."""
    first = text.partition(" ")[0].rstrip(",:")
    if first.replace("'", "").isalpha() and first.islower() and first in _STARTERS:
        text = text[0].upper() + text[1:]
    last = text.rpartition(" ")[2]
    return text + "." if last[-1:].isascii() and re.fullmatch(r"[\w'-]++|.*[`)%]", last) else text


_STARTERS = frozenset(
    """a about after all always an answer any anything before do don't dont each every everything for from i if in it
    its it's keep let's make my never no on only our please return run set that the their there they this to use we
    we're we've when whenever you""".split()  # noqa: SIM905
)
