"""What markdown holds beside its visible words: links, comments and invisible characters."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agentmem_cli.workspace import markdown

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\U000e0000-\U000e0fff]"
    # Emoji and several scripts need joiners and selectors, but never in a run, nor after plain ASCII.
    "|(?<![^\x00-\x7f])[\u200c-\u200f\ufe00-\ufe0f](?!\u20e3)|[\u200c-\u200f\ufe00-\ufe0f]{3}"
)
_COMMENT = re.compile(r"<!--.*?(?:-->\n?|\Z)|^ {0,3}\[[^\]\n]{1,80}+\]: *+(?:#|<>) ++[(\"'][^\n]*+\n?", re.S | re.M)
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,8}+)(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")


class Link(NamedTuple):
    start: int
    end: int
    label: str
    page: str  # the name in `[[name]]`, or else
    path: str  # the file, from the top of the repository


def invisible(text: str) -> int | None:
    """Where the first character stands that a model reads and a reviewer cannot see."""
    return found.start() if (found := _INVISIBLE.search(text)) else None


def comments(text: str) -> list[tuple[int, int]]:
    """The spans that a rendered page leaves out."""
    return [found.span() for found in _COMMENT.finditer(_prose(text))] if "<!--" in text or "]:" in text else []


def links(text: str, path: str) -> Iterator[Link]:
    """The links of the file at `path` that lead to other files."""
    for found in markdown.links(_prose(text) if "](" in text or "[[" in text else ""):
        target = (found["target"] or "").strip("<>")
        if page := (found["page"] or "").strip():
            yield Link(*found.span(), found["shown"] or page, page, "")
        elif target and not target.startswith("#") and (not markdown.is_external(target) or target.startswith("file:")):
            file = posixpath.join(posixpath.dirname(path), unquote(re.split("[#?]", target)[0]))
            yield Link(*found.span(), text[slice(*found.span("label"))], "", posixpath.normpath(file).lstrip("/"))


def without_comments(text: str) -> str:
    for start, end in reversed(comments(text)):
        ends_a_line = text[:end].endswith("\n") and start and text[start - 1] != "\n"
        text = text[:start] + ("\n" if ends_a_line else "") + text[end:]
    return text


def unlinked(text: str, path: str, resolves: Callable[[Link], bool]) -> str:
    """With only its label in place of each link that leads nowhere."""
    for link in reversed(list(links(text, path))):
        if not resolves(link):
            text = text[: link.start] + link.label + text[link.end :]
    return text


def _prose(text: str) -> str:
    """The text with its code blanked out, so that positions stay."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    for token in MarkdownIt().disable("inline").parse(text):
        for number in range(*token.map or (0, 0)):
            if token.type in ("fence", "code_block"):
                lines[number] = " " * len(lines[number])
            elif token.type == "inline":
                lines[number] = _CODE_SPAN.sub(lambda span: " " * len(span[0]), lines[number])
    return "\n".join(lines)
