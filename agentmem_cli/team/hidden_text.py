"""Text that a model reads and a reviewer does not see: invisible characters and comments."""

import re

from agentmem_cli.workspace import markdown

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\U000e0000-\U000e0fff]"
    # Emoji and several scripts need joiners and selectors, but never in a run, nor after plain ASCII.
    "|(?<![^\x00-\x7f])[\u200c-\u200f\ufe00-\ufe0f](?!\u20e3)|[\u200c-\u200f\ufe00-\ufe0f]{3}"
)
# Stricter than `markdown.comments`, since a proposal may be hostile: any unclosed `<!--`, and `[//]: # (text)` too.
_COMMENT = re.compile(r"<!--.*?(?:-->\n?|\Z)|^ {0,3}\[[^\]\n]{1,80}+\]: *+(?:#|<>) ++[(\"'][^\n]*+\n?", re.S | re.M)


def first_invisible(text: str) -> int | None:
    found = _INVISIBLE.search(text)
    return found.start() if found else None


def comments(text: str) -> list[tuple[int, int]]:
    if "<!--" not in text and "]:" not in text:
        return []
    return [found.span() for found in _COMMENT.finditer(blank_code(text))]


def without_comments(text: str) -> str:
    for start, end in reversed(comments(text)):
        ends_a_line = text[:end].endswith("\n") and start and text[start - 1] != "\n"
        text = text[:start] + ("\n" if ends_a_line else "") + text[end:]
    return text


def blank_code(text: str) -> str:
    """Like `markdown.blank_code`, but with the full parser, which also knows indented code and HTML blocks."""
    lines = text.split("\n")
    for token in markdown.parse_blocks(text, skip=("table",)):
        for number in range(*token.map or (0, 0)):
            if token.type in ("fence", "code_block"):
                lines[number] = " " * len(lines[number])
            elif token.type == "inline":
                lines[number] = markdown.CODE_SPAN.sub(lambda span: " " * len(span[0]), lines[number])
    return "\n".join(lines)
