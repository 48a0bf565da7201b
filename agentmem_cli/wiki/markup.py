"""Finding links and prose in markdown, and never inside code."""

import re
from collections.abc import Callable, Iterator

from agentmem_cli.workspace.text import one_line

# Fences may be indented or quoted. A span of code has no blank line in it.
FENCE = (
    r"^[ \t>]*+(?:[-*+] |\d++\. )?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
)
INDENTED = r"(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++"
SPAN = r"(?<!`)(?P<ticks>`{1,2}+)(?!`)(?:[^`\n]|\n(?!\n)){1,1000}+(?P=ticks)"
WIKILINK = (
    r"(?<!\\)\[\[(?P<page>[^\[\]|#\n\\]{0,200}+)(?P<part>#[^\[\]|\n\\]{0,200}+)?"
    r"(?:\\?\|(?P<shown>[^\[\]\n]{1,300}+))?\]\](?!\()"  # `[[1]](#note)` is a footnote
)
LINK = (
    r"(?P<image>!)?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,500}+)\]"
    r"\((?P<target><[^>\n]{0,500}+>|(?:[^\s()]|\([^\s()]{0,200}+\)){0,2000}+)(?: ++\"[^\"\n]{0,300}+\")?\)"
)
_LINKS = re.compile("|".join((FENCE, SPAN, WIKILINK, LINK)), re.M)
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*+:|//")


def links_in(text: str) -> Iterator[re.Match[str]]:
    """Each `[[page]]`, whose match has `page`, and each `[label](target)`, whose match has `target`."""
    return (found for found in _LINKS.finditer(text) if is_link(found))


def with_links(text: str, replace: Callable[[re.Match[str]], str]) -> str:
    return _LINKS.sub(lambda found: replace(found) if is_link(found) else found[0], text)


def is_link(found: re.Match[str]) -> bool:
    return found["page"] is not None or found["target"] is not None


def is_external(target: str) -> bool:
    return _SCHEME.match(target) is not None


def link(name: str, label: str, in_table: bool = False) -> str:
    label = one_line(re.sub(r"[\[\]|`]", "", label), 250)
    bar = "\\|" if in_table else "|"
    return f"[[{name}]]" if label in ("", name) else f"[[{name}{bar}{label}]]"


def plain(text: str) -> str:
    """A heading or a sentence without its markup."""
    text = with_links(
        text, lambda found: "" if found["image"] else found["label"] or found["shown"] or found["page"] or ""
    )
    return one_line(re.sub(r"`|\*\*|\\(?=[^\w\s])|\{#[\w-]++\}", "", text))


def gist(text: str) -> str:
    """The first sentence of the first paragraph of prose, if one comes before the second heading."""
    opening = re.sub(FENCE, "", text[:4000], flags=re.M).partition("\n#")[0]
    for paragraph in opening.split("\n\n"):
        prose = plain("\n".join(line for line in paragraph.split("\n") if not line.startswith("#")))
        if prose[:1].isalpha() and len(prose) > 15 and not paragraph.startswith((" ", "[")):
            return one_line(re.split(r"(?<=[a-z)]{2}[.!?]) |(?<=。)", prose)[0].rstrip(":"), 160)
    return ""
