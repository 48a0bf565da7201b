"""Cutting markdown into pieces along its structure. A piece is whole lines, unless one line is too long."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentmem_cli.workspace import markdown

TARGET = 600  # characters: neighbouring blocks are joined up to here
LONGEST = 1200  # a longer block is cut
LONGEST_FENCE = 8000
LONGEST_TITLE = 200  # every piece under a heading repeats it
# Parsing takes about 1 kB for each block. A text with more lines than this is cut only at headings and by size,
MOST_LINES = 50_000
SHORTEST_IN_HUGE = 300  # and there a heading starts no new piece before the last one has this many characters.

# The start of a line decides its block, so the rest is cut off before parsing, which is much faster.
_PROSE_TAIL = re.compile(r"^((?:[-*] \**+)?[^\W\d_]).++", re.M)
# `lheading` is left out because an underline of dashes is far more often a rule than a heading.
_SKIPPED_RULES = ("reference", "lheading", "html_block", "table")
_BREAK = re.compile(r".*(?:[.!?]\s|[。！？])|.*\s", re.S)


class Piece(NamedTuple):
    first: int  # lines, from 0
    last: int
    text: str
    headings: tuple[str, ...]  # those above it, outermost first


class _Block(NamedTuple):
    first: int
    end: int
    type: str
    level: int = 0  # of a heading
    title: str = ""


def split(text: str) -> Iterator[Piece]:
    lines = text.split("\n")
    is_huge = len(lines) > MOST_LINES
    above: list[_Block] = []
    run: list[_Block] = []
    size = 0
    for block in _sections(text, len(lines)) if is_huge else _blocks(text, len(lines)):
        length = sum(map(len, lines[block.first : block.end])) + block.end - block.first
        if run and not (is_huge and size < SHORTEST_IN_HUGE) and _starts_piece(block, run[-1], size + length):
            is_only_context = len(run) == 1 and block.level > run[0].level > 0  # a heading with only subheadings
            if not is_only_context:
                yield from _pieces(lines, run, above)
            run, size = [], 0
        if block.level:
            while above and above[-1].level >= block.level:
                above.pop()
            above.append(block)
        if block.type != "hr":
            run.append(block)
            size += length
    if run:
        yield from _pieces(lines, run, above)


def _starts_piece(block: _Block, previous: _Block, size: int) -> bool:
    if block.level or block.type == "hr":
        return True
    # A heading stays with what it names, and a fence with the sentence that introduces it.
    belongs = previous.level > 0 or (block.type == "fence" and previous.type != "fence")
    return size > TARGET and not belongs


def _sections(text: str, line_count: int) -> Iterator[_Block]:
    """Each heading, and all that is under it as one block."""
    line = position = done = 0
    for heading in markdown.headings(text):
        line += text.count("\n", position, heading.start)
        position = heading.start
        if done < line:
            yield _Block(done, line, "text")
        yield _Block(line, line + 1, "heading_open", heading.level, heading.title)
        done = line + 1
    yield _Block(done, line_count, "text")


def _blocks(text: str, line_count: int) -> Iterator[_Block]:
    """Top-level blocks and list items, which between them cover every line."""
    tokens = markdown.parse_blocks(_PROSE_TAIL.sub(r"\1", text), skip=_SKIPPED_RULES)
    starts = []
    for index, token in enumerate(tokens):
        depth = 1 if token.type == "list_item_open" else 0
        if not token.map or token.level != depth or token.type.endswith("list_open"):
            continue
        if token.type == "heading_open":
            starts.append(_Block(token.map[0], 0, token.type, int(token.tag[1]), tokens[index + 1].content))
        else:
            starts.append(_Block(token.map[0], 0, token.type))
    for block, end in zip(starts, [*(following.first for following in starts[1:]), line_count], strict=False):
        yield block._replace(end=end)


def _pieces(lines: list[str], run: list[_Block], above: list[_Block]) -> Iterator[Piece]:
    headings = tuple(heading.title[:LONGEST_TITLE] for heading in above)
    limit = LONGEST_FENCE if any(block.type == "fence" for block in run) else LONGEST
    first, size = run[0].first, 0
    for number in range(first, run[-1].end):
        if size and size + len(lines[number]) > limit:
            yield from _trimmed(lines, first, number, headings)
            first, size = number, 0
        size += len(lines[number]) + 1
        if size > limit + 1:
            yield from (Piece(number, number, part, headings) for part in _parts(lines[number]))
            first, size = number + 1, 0
    yield from _trimmed(lines, first, run[-1].end, headings)


def _trimmed(lines: list[str], first: int, end: int, headings: tuple[str, ...]) -> Iterator[Piece]:
    if filled := [number for number in range(first, end) if lines[number].strip()]:
        yield Piece(filled[0], filled[-1], "\n".join(lines[filled[0] : filled[-1] + 1]), headings)


def _parts(line: str) -> Iterator[str]:
    start = 0
    while start < len(line):
        end = start + LONGEST
        if end < len(line) and (cut := _BREAK.match(line, start + TARGET // 2, end)):
            end = cut.end()
        if part := line[start:end].strip():
            yield part
        start = end
