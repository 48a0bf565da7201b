"""PDF. The format does not mark headings, so text in larger type is taken for one."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from string import ascii_letters
from typing import NamedTuple

from agentmem_cli.errors import needs_extra
from agentmem_cli.wiki.formats import Document, UnreadableError
from agentmem_cli.workspace.markdown import code_block

with needs_extra("documents"):
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LTChar, LTTextContainer, LTTextLine

MOST_PAGES = 2000
HEADING_SCALE = 1.15  # a heading's type is at least this many times the size of the body's
MARGIN = 0.08  # of a page's height, where running heads and page numbers are
_CODE_FONT = re.compile("mono|monl|courier|consol|cmtt", re.I)
_BULLET = re.compile(r"^[•◦▪‣●]\s*+")
_LIGATURES = str.maketrans({"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"})


class _Block(NamedTuple):
    lines: list[str]
    size: int
    is_code: bool
    in_margin: bool

    @property
    def pattern(self) -> str:
        """The same for "Page 3" and "Page 14"."""
        return re.sub(r"\d++", "0", " ".join(self.lines))


def from_pdf(data: bytes) -> Document:
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    blocks = list(_blocks(data))
    in_margins = Counter(block.pattern for block in blocks if block.in_margin)
    running_heads = {pattern for pattern, count in in_margins.items() if count > 2} | {"0"}  # "0" is a page number
    blocks = [block for block in blocks if not (block.in_margin and block.pattern in running_heads)]
    sizes: Counter[int] = Counter()
    for block in blocks:
        sizes[block.size] += sum(map(len, block.lines))
    body = max(sizes, key=sizes.__getitem__, default=0)
    levels = sorted((size for size in sizes if size >= body * HEADING_SCALE), reverse=True)
    return Document("\n\n".join(_markdown(block, levels) for block in blocks))


def _blocks(data: bytes) -> Iterator[_Block]:
    for number, page in enumerate(extract_pages(io.BytesIO(data))):
        if number == MOST_PAGES:
            raise UnreadableError(f"more than {MOST_PAGES:,} pages")
        for box in (item for item in page if isinstance(item, LTTextContainer)):
            in_margin = box.y1 < page.height * MARGIN or box.y0 > page.height * (1 - MARGIN)
            lines = [line for line in box if isinstance(line, LTTextLine) and line.get_text().strip()]
            for (size, is_code), run in groupby(lines, _size_and_is_code):
                yield _Block([line.get_text().rstrip().translate(_LIGATURES) for line in run], size, is_code, in_margin)


def _size_and_is_code(line: LTTextLine) -> tuple[int, bool]:
    letters = [letter for letter in line if isinstance(letter, LTChar)]
    size = Counter(round(letter.size) for letter in letters).most_common(1)[0][0]
    # Digits and CJK have one width in any typeface, so only Latin letters can show a fixed pitch.
    latin = {letter.get_text() for letter in letters}.intersection(ascii_letters)
    is_fixed = len(latin) >= 5 and len({round(letter.width, 2) for letter in letters}) == 1
    return size, is_fixed or all(_CODE_FONT.search(letter.fontname) for letter in letters)


def _markdown(block: _Block, levels: list[int]) -> str:
    if block.is_code:
        return code_block("\n".join(block.lines))
    text = "\n".join(_BULLET.sub("- ", line.strip()) for line in block.lines)
    text = re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", text)  # a word that was split at the end of a line
    text = re.sub(r"\n(?!- |\d++\. )", " ", text)  # a line end, unless a list item follows
    if block.size in levels and len(text) < 120 and re.search(r"[^\W\d]", text):
        return f"{'#' * min(levels.index(block.size) + 1, 6)} {' '.join(text.split())}"
    return re.sub(r"(?m)^#", r"\\#", text)
