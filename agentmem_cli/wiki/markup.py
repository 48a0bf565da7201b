"""Small pieces of a page's text: a `[[link]]`, a heading without its markup, and a summary."""

import re

from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.text import one_line

_DECORATION = re.compile(r"`|\*\*|\\(?=[^\w\s])|\{#[\w-]++\}")  # code, bold, an escape, or a heading's `{#id}`
_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.!?]) |(?<=。)")


def wikilink(name: str, label: str, in_table: bool = False) -> str:
    label = one_line(re.sub(r"[\[\]|`]", "", label), 250)
    if label in ("", name):
        return f"[[{name}]]"
    bar = "\\|" if in_table else "|"
    return f"[[{name}{bar}{label}]]"


def plain_text(text: str) -> str:
    return one_line(_DECORATION.sub("", markdown.replace_links(text, _words_of_link)))


def _words_of_link(link: re.Match[str]) -> str:
    if link["image"]:
        return ""
    return link["label"] or link["shown"] or link["page"] or ""


def first_sentence(text: str) -> str:
    """Of the first paragraph of prose, or "" if there is none before the second heading."""
    opening = markdown.without_fences(text[:4000]).partition("\n#")[0]
    for paragraph in opening.split("\n\n"):
        prose = plain_text("\n".join(line for line in paragraph.split("\n") if not line.startswith("#")))
        if prose[:1].isalpha() and len(prose) > 15 and not paragraph.startswith((" ", "[")):
            return one_line(_SENTENCE_END.split(prose)[0].rstrip(":"), 160)
    return ""
