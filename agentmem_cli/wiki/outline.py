"""Cutting a document into pages along its headings."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from agentmem_cli.wiki import markup
from agentmem_cli.wiki.formats import Document
from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.text import one_line, slug

SHORT_DOCUMENT = 3000  # characters: up to here a document is one page
LONG_SECTION = 12_000  # past this a section is cut again
SHORT_SECTION = 250  # sections that are mostly shorter than this stay together
LONGEST_PAGE = 60_000

_REFERENCE_LINK = r"\[(?P<label>[^\[\]]{1,300}+)\](?:\[(?P<key>[^\[\]]{0,100}+)\])?(?![(:\]])"
_CODE_OR_REFERENCE = re.compile("|".join((markdown.FENCE.pattern, markdown.CODE_SPAN.pattern, _REFERENCE_LINK)), re.M)


@dataclass(slots=True)
class Section:
    """What becomes one page."""

    key: str  # the same from one version of the document to the next; "" for its first page
    title: str
    text: str
    headings: list[str]  # those that the page holds, its title first
    parent: str | None = None  # a key
    children: list[str] = field(default_factory=list)


class _Heading(NamedTuple):
    line: int
    end: int
    level: int
    title: str


def outline(name: str, document: Document) -> list[Section]:
    """In reading order, the document's own page first."""
    lines = _with_references_inline(document.markdown).split("\n")
    tokens = markdown.parse_blocks("\n".join(lines))
    headings = [
        _Heading(token.map[0], token.map[1], int(token.tag[1]), one_line(tokens[index + 1].content))
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level and tokens[index + 1].content
    ]
    stem = posixpath.splitext(posixpath.basename(name))[0]
    title = document.title or one_line(re.sub("[-_]", " ", stem)).capitalize() or "Document"
    if headings and _is_title(headings, lines):
        first = headings.pop(0)
        title = markup.plain_text(first.title) or title
        lines[first.line : first.end] = [""] * (first.end - first.line)
    sections = list(_sections(Section("", one_line(title, 120), "", []), lines, headings, 0, len(lines), Counter()))
    for section in sections:
        section.children = [other.key for other in sections if other.parent == section.key]
    return sections


def _is_title(headings: list[_Heading], lines: list[str]) -> bool:
    first = headings[0]
    is_early = len(markup.plain_text("\n".join(lines[: first.line])[:5000])) < 300
    return is_early and all(other.level > first.level for other in headings[1:])


def _sections(
    page: Section, lines: list[str], headings: list[_Heading], start: int, end: int, keys: Counter[str]
) -> Iterator[Section]:
    """Fill in the page for `lines[start:end]`, and give it and the pages under it. `keys` counts the keys in use."""
    spans = _child_spans(page, lines, headings, start, end)
    own_end = spans[0][0].line if spans else end
    kept = [heading for heading in headings if heading.line < own_end]
    page.headings = [page.title, *(markup.plain_text(heading.title) for heading in kept)]
    page.text, *overflow = _split_long_text(_page_text(lines, kept, start, own_end))
    yield page
    for number, part in enumerate(overflow, 2):
        yield Section(f"{page.key}/part-{number}", f"{page.title}, part {number}", part, [], page.key)
    for cut, stop in spans:
        title = one_line(markup.plain_text(cut.title), 120) or "Section"
        key = f"{page.key}/{slug(title)}"
        keys[key] += 1
        child = Section(key if keys[key] == 1 else f"{key}~{keys[key]}", title, "", [], page.key)
        inner = [heading for heading in headings if cut.line < heading.line < stop]
        yield from _sections(child, lines, inner, cut.end, stop, keys)


def _child_spans(
    page: Section, lines: list[str], headings: list[_Heading], start: int, end: int
) -> list[tuple[_Heading, int]]:
    """The heading and the end of each part that gets a page of its own. None does if the page is better whole."""
    top = min((heading.level for heading in headings), default=0)
    cuts = [heading for heading in headings if heading.level == top]
    spans = list(zip(cuts, [*(cut.line for cut in cuts[1:]), end], strict=False))
    while spans and not "".join(lines[spans[0][0].end : spans[0][1]]).strip():  # a subtitle, or a byline
        del spans[0]
    longest = LONG_SECTION if page.key else SHORT_DOCUMENT
    is_long = sum(map(len, lines[start:end])) > longest or (top == 1 and len(cuts) > 1)
    sizes = [sum(map(len, lines[cut.line : stop])) for cut, stop in spans]
    if spans and is_long and (top == 1 or median(sizes) >= SHORT_SECTION or max(sizes) > LONG_SECTION):
        return spans
    return []


def _page_text(lines: list[str], headings: list[_Heading], start: int, end: int) -> str:
    """With its headings starting at level two, under the page's title."""
    shift = 2 - min((heading.level for heading in headings), default=2)
    kept: list[str] = []
    for heading in headings:
        kept += [*lines[start : heading.line], f"{'#' * min(heading.level + shift, 6)} {heading.title}"]
        start = heading.end
    return "\n".join(kept + lines[start:end]).strip("\n")


def _split_long_text(text: str) -> list[str]:
    """Text with no headings to cut at is cut between its blocks."""
    if len(text) <= LONGEST_PAGE:
        return [text]
    starts = {token.map[0] for token in markdown.parse_blocks(text) if token.map and not token.level}
    parts: list[list[str]] = [[]]
    size = 0
    for number, line in enumerate(text.split("\n")):
        if size > (LONG_SECTION if number in starts else LONGEST_PAGE):
            parts.append([])
            size = 0
        parts[-1].append(line)
        size += len(line) + 1
    return ["\n".join(part).strip("\n") for part in parts]


def _with_references_inline(text: str) -> str:
    """`[label][key]` would lose its address, which is at the foot of the document and so on another page."""
    if "]: " not in text:
        return text
    found: dict[str, Any] = {}
    markdown.parse_blocks(text, found)
    known = {key: entry for key, entry in found.get("references", {}).items() if not key.startswith("^")}
    definitions = {line for entry in known.values() for line in range(*entry["map"])}

    def inline(match: re.Match[str]) -> str:
        entry = known.get(one_line(match["key"] or match["label"] or "").upper())
        return f"[{match['label']}]({entry['href']})" if entry else match[0]

    rest = "\n".join(line for number, line in enumerate(text.split("\n")) if number not in definitions)
    return _CODE_OR_REFERENCE.sub(inline, rest)
