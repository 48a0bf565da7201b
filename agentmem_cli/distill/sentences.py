"""Cutting a message into sentences, without ever cutting code."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentmem_cli.distill import cues
from agentmem_cli.workspace import ledger, markdown

CODE = re.compile(r"`[^`\n]{1,400}`")
LONGEST_LINE = 4000
LONGEST_LEAD_IN = 70

_BOLD_LINE = re.compile(r"\*\*(?P<title>[^*]{1,60})\*\*:?$")
_ITEM = re.compile(r"\s*+(?:[-*+•]|\(?\d{1,2}[.)、])\s++")
_NOT_PROSE = re.compile(r"\s*+(?:>|\||\$ )")  # a quotation, a table or a shell prompt
_HARD_WRAP = re.compile(r"(?<=[^\n]{59}[\w,]) *+\n *+(?=[a-z`])")
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\beg)(?<![.!?])[.!?]++[\"')*]*+\s++|[。！？；]|;\s++")
_INLINE_NUMBER = re.compile(r"[,;]?(?: and)?(?:^| )(?:\(?[1-9]\)|[1-9]\.) (?=\D)")
_COLON = re.compile(r": |：| [-–—] ")
_COUNT = re.compile(r"(?i)(?:two|three|four|five|a few|some|\d) (?:\w+ )?\w+s\b[^`\d]{0,40}$")
_JOINT = re.compile(r",(?: and| then)? (?=\S++ \S++ \S)| and (?=\S++ \S++ \S)")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    evidence: str  # as it stands in the message
    lead_in: str = ""  # the heading, or the words before a colon, that it comes under
    is_item: bool = False  # it starts an item of a list

    @property
    def is_announced(self) -> bool:
        """Whether it comes under words such as "lessons" or "remember"."""
        return _announces(self.lead_in)


def mask_code(text: str) -> str:
    """The text at the same length, with nothing inside backticks that looks like prose."""
    return CODE.sub(lambda code: "`" + "x" * (len(code[0]) - 2) + "`", text)


def split(text: str, pattern: re.Pattern[str]) -> list[str]:
    """Like `pattern.split`, but never inside code, and without empty parts."""
    parts, start = [], 0
    for separator in pattern.finditer(mask_code(text)):
        parts.append(text[start : separator.start()].strip())
        start = separator.end()
    parts.append(text[start:].strip())
    return [part for part in parts if part]


def stretch(message: str, first: str, last: str) -> str:
    """The message from one passage to the end of a later one, as it was written. Failing that, the later one."""
    start = message.find(first)
    end = message.find(last, start)
    return message[start : end + len(last)] if start >= 0 and end >= 0 else last


def sentences(text: str, lead_in: str = "") -> list[Sentence]:
    found: list[Sentence] = []
    heading = list_opener = lead_in
    for line, is_code in _lines(text):
        if is_code:
            if found and found[-1].evidence.endswith((":", "：")):
                found[-1] = _with_commands(found[-1], line, text)
        elif title := markdown.HEADING.match(line) or _BOLD_LINE.match(line):
            heading = list_opener = title["title"]
        elif item := _ITEM.match(line):
            in_item = _sentences_of_line(line[item.end() :], list_opener)
            found += [replace(sentence, is_item=number == 0) for number, sentence in enumerate(in_item)]
        else:
            found += _sentences_of_line(line, heading)
            opens_list = bool(found) and found[-1].text.endswith((":", "："))
            list_opener = found[-1].text if opens_list and not _announces(heading) else heading
    return found


def _announces(lead_in: str) -> bool:
    return len(lead_in) < LONGEST_LEAD_IN and bool(cues.LEAD_IN.search(lead_in))


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line of prose and each whole block of code, with whether it is code."""
    position = 0
    for fence in markdown.fences(text):
        yield from _prose_lines(text[position : fence.start()])
        position = fence.end()
        if ledger.MASK not in fence["content"]:
            yield textwrap.dedent(fence["content"]).strip(), True
    yield from _prose_lines(text[position:])


def _prose_lines(prose: str) -> Iterator[tuple[str, bool]]:
    for line in _HARD_WRAP.sub(" ", prose).split("\n"):
        if line.strip() and not _NOT_PROSE.match(line):
            yield line[:LONGEST_LINE].rstrip(" \\"), False


def _with_commands(sentence: Sentence, code: str, message: str) -> Sentence:
    """A sentence that ends in a colon, with the few commands that follow it."""
    commands = [line.strip().removeprefix("$ ") for line in code.split("\n") if line.strip()]
    if not 0 < len(commands) <= 3:
        return sentence
    spans = ", then ".join(f"`{command}`" for command in commands)
    return replace(
        sentence, text=f"{sentence.text} {spans}", evidence=stretch(message, sentence.evidence, commands[-1])
    )


def _sentences_of_line(line: str, outer_lead_in: str) -> list[Sentence]:
    found: list[Sentence] = []
    lead_in, ends_at_full_stop = outer_lead_in, False
    for piece in _pieces(line):
        hidden = mask_code(piece)
        colon = _COLON.search(hidden)
        if colon and _announces(hidden[: colon.start()]):
            lead_in, piece = piece[: colon.start()], piece[colon.end() :]
            ends_at_full_stop = not lead_in.endswith("s")  # "Lesson:" announces one sentence
        elif _announces(hidden) and (piece.endswith(":") or _COUNT.match(hidden)):
            lead_in, ends_at_full_stop = piece, False  # "Three lessons for next time."
            found.append(Sentence(piece.rstrip(".:") + ":", piece, outer_lead_in))
            continue
        parts = _orders_in(piece) if _announces(lead_in) else [piece]
        found += [Sentence(part, part, lead_in) for part in parts if ledger.MASK not in part]
        if len(parts) > 1 or not piece.endswith("."):  # the whole list is strung into this one sentence
            ends_at_full_stop = True
        if ends_at_full_stop and piece.endswith("."):
            lead_in = outer_lead_in
    return found


def _pieces(line: str) -> Iterator[str]:
    is_numbered_list = len(_INLINE_NUMBER.findall(mask_code(line))) > 1
    for item in split(line, _INLINE_NUMBER) if is_numbered_list else [line]:
        start = 0
        for end in _END.finditer(mask_code(item)):
            yield item[start : end.end()].strip().rstrip(";；")
            start = end.end()
        if item[start:].strip():
            yield item[start:].strip()


def _orders_in(sentence: str) -> list[str]:
    """The separate orders in "pin the image, tag each release, and sign every build"."""
    hidden = mask_code(sentence)
    orders, start = [], 0
    for joint in _JOINT.finditer(hidden):
        before, after = hidden[start : joint.start()], hidden[joint.end() :]
        is_condition = cues.OCCASION.match(before) and "," not in before
        needs_before = re.match(r"(?i)never |\w+ (?:it|them)\b", after)
        if cues.VERB.match(after) and len(before.split()) > 3 and not is_condition and not needs_before:
            orders.append(sentence[start : joint.start()])
            start = joint.end()
    return [*orders, sentence[start:]]
