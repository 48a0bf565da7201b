"""The one reader of markdown's syntax: code, comments, headings and links.

`parse_blocks` is markdown-it-py, for whoever needs a document's whole structure. The rest runs in searches and hooks,
which cannot afford that import, so it uses patterns that take linear time. The tests compare the two.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Each `.pattern` can be joined with the others by `|`, under re.M: no two share a group's name.
FENCE = re.compile(
    r"^(?P<quote>(?:[ \t]*+>)*+)[ \t]*+(?:[-*+] ++|\d++[.)] ++)?"  # it may be quoted, indented or a list item
    r"(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<language>[^\n]*+)\n?"
    r"(?P<content>(?s:.*?))"
    r"(?:^(?P=quote)[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|^(?!(?P=quote))|\Z)",  # closed, or its quote ends, or the text
    re.M,
)
_NEXT_BLOCK = r"[ \t\r>]*+(?:\n|```|~~~|<!--|(?:#{1,6}|[-*+]|\d++[.)]) )"
CODE_SPAN = re.compile(
    rf"(?<![`\\])(?P<ticks>`{{1,8}}+)(?!`)(?P<code>(?:[^\n]|\n(?!{_NEXT_BLOCK})){{1,2000}}?)(?<!`)(?P=ticks)(?!`)"
)
HEADING = re.compile(r"^(?P<hashes>#{1,6})[ \t\xa0]++(?P<title>[^\r\n]*+)", re.M)
# `[[page#part|shown]]`. In a table the bar is escaped. `[[1]](#note)` is a footnote.
WIKILINK = re.compile(
    r"(?<!\\)\[\[(?P<page>[^\[\]|#\n\\]{0,200}+)(?P<part>#[^\[\]|\n\\]{0,200}+)?"
    r"(?:\\?\|(?P<shown>[^\[\]\n]{1,300}+))?\]\](?!\()"
)
# `[label](target "title")`, or an image.
LINK = re.compile(
    r"(?P<image>!)?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,500}+)\]"
    r"\((?P<target><[^>\n]{0,500}+>|(?:[^\s()]|\([^\s()]{0,200}+\)){0,2000}+)(?: ++\"[^\"\n]{0,300}+\")?\)"
)
_COMMENT_START = r"(?P<indent>^[ \t>]*+)?(?P<comment><!--)"
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*+:|//")


class Span(NamedTuple):
    start: int
    end: int


class Heading(NamedTuple):
    start: int
    end: int  # of its line, before the line end
    level: int
    title: str


def code_block(text: str, language: str = "") -> str:
    """A fenced block that `text` cannot close."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def fences(text: str) -> Iterator[re.Match[str]]:
    """Each fenced block, with the groups `language` and `content`."""
    if "```" in text or "~~~" in text:
        yield from FENCE.finditer(text)


def without_fences(text: str) -> str:
    return _replaced(text, (Span(*fence.span()) for fence in fences(text)), lambda _: "")


def blank_code(text: str) -> str:
    """With spaces in place of fences and code spans, so that every position and line number stays."""
    code = (span for kind, span in _code_and_comments(text) if kind == "code")
    return _replaced(text, code, _blanked)


def comments(text: str) -> list[Span]:
    """The HTML comments outside code. One that is never closed counts only if it starts a line, as in CommonMark."""
    if "<!--" not in text:
        return []
    return [span for kind, span in _code_and_comments(text) if kind == "comment"]


def without_comments(text: str, keep_lines: bool = False) -> str:
    """With `keep_lines`, the line ends inside a comment stay, and so do the line numbers after it."""
    return _replaced(text, comments(text), lambda comment: "\n" * comment.count("\n") if keep_lines else "")


def headings(text: str) -> Iterator[Heading]:
    """The `#` headings outside fences and comments."""
    visible = text
    if "```" in text or "~~~" in text or "<!--" in text:
        visible = _replaced(text, (span for _, span in _code_and_comments(text)), _blanked)
    for found in HEADING.finditer(visible):
        title = text[found.end("hashes") : found.end()].strip()
        yield Heading(found.start(), found.end(), len(found["hashes"]), title)


def demote_headings(text: str, levels: int) -> str:
    """With each heading that many levels deeper, as far as markdown's sixth."""
    marks = (Span(heading.start, heading.start + heading.level) for heading in headings(text))
    return _replaced(text, marks, lambda hashes: "#" * min(len(hashes) + levels, 6))


def links(text: str) -> Iterator[re.Match[str]]:
    """The links outside code. A `[[page]]` has the groups of WIKILINK, and a `[label](target)` those of LINK."""
    if "[[" in text or "](" in text:
        yield from filter(_is_link, _code_or_link().finditer(text))


def replace_links(text: str, replace: Callable[[re.Match[str]], str]) -> str:
    return _code_or_link().sub(lambda found: replace(found) if _is_link(found) else found[0], text)


def is_external(target: str) -> bool:
    return _SCHEME.match(target) is not None


def parse_blocks(text: str, env: dict[str, Any] | None = None, skip: tuple[str, ...] = ()) -> "list[Token]":
    """markdown-it's block tokens, tables included. `skip` names its rules to leave out; `env` gets the references."""
    return _block_parser(skip).parse(text, env)


@cache
def _block_parser(skip: tuple[str, ...]) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", *skip])


@cache
def _code_or_link() -> re.Pattern[str]:
    return re.compile("|".join(part.pattern for part in (FENCE, CODE_SPAN, WIKILINK, LINK)), re.M)


@cache
def _code_or_comment() -> re.Pattern[str]:
    return re.compile("|".join((FENCE.pattern, CODE_SPAN.pattern, _COMMENT_START)), re.M)


def _is_link(found: re.Match[str]) -> bool:
    return found["page"] is not None or found["target"] is not None


def _code_and_comments(text: str) -> Iterator[tuple[str, Span]]:
    """Whichever opens first wins: `<!--` in code is no comment, and a backtick in a comment is no code."""
    last_close = text.rfind("-->")  # looked up once, or each unclosed comment would search to the end
    position = 0
    while found := _code_or_comment().search(text, position):
        position = found.end()
        if not found["comment"]:
            yield "code", Span(*found.span())
            continue
        start = found.start("comment")
        if start + 2 <= last_close:
            position = text.index("-->", start + 2) + 3
        elif found["indent"] is not None:
            position = len(text)
        else:
            continue
        yield "comment", Span(start, position)


def _replaced(text: str, spans: Iterable[Span], replace: Callable[[str], str]) -> str:
    pieces = []
    position = 0
    for start, end in spans:
        pieces += [text[position:start], replace(text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])


def _blanked(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
