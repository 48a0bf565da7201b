"""The templates' filters, which turn memory into HTML. A file cannot add a tag, a script link or an image."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlencode

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from agentmem_cli.curate import quotes
from agentmem_cli.distill import blocks
from agentmem_cli.index import analysis
from agentmem_cli.index.triggers import guard_of, stated_when, when_of
from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import printable

LONGEST_RENDERED = 300_000  # characters; beyond it a file is shown as it is written
CONTEXT = 280  # characters on each side of a quote
LONGEST_QUOTED = 1200

_WEB = re.compile(r"https?://|mailto:", re.I)
_DECORATION = re.compile(r"^#{2,6} |^```\w*+\n?|\*\*([^*\n]++)\*\*", re.M)
_COMMENT = re.compile(r"<!--[^<>]{0,2000}?-->")


def triggers(asset: Asset) -> list[tuple[str, Sequence[str]]]:
    """Labels, each with its values: the actions that an asset bears on, and its guard."""
    when, guard = when_of(asset), guard_of(asset)
    origin = "" if stated_when(asset) else ", from its text"
    return [(f"Commands{origin}", when.commands), (f"Paths{origin}", when.paths), ("Guard", guard.split())]


def address(page: str, name: str = "", **query: object) -> str:
    """A page of the Hub, with the name and the query escaped."""
    given = urlencode({key: value for key, value in query.items() if value})
    return f"/{page}" + (f"/{quote(name)}" if name else "") + (f"?{given}" if given else "")


def rendered(text: str, path: str = "", links: Mapping[str, str] = {}, title: str = "", line: int = -1) -> Markup:
    """`links` gives each `[[name]]` its path. The block at `line`, counted from 0, is marked as the one looked for."""
    text = printable(text).replace(blocks.START, "*What follows is rebuilt from the atoms.*").replace(blocks.END, "")
    if len(text) > LONGEST_RENDERED:
        return Markup("<pre>{}</pre>").format(text)
    env = {"path": path, "links": links}
    tokens = _MARKDOWN.parse(text, env)
    if title and tokens and tokens[0].tag == "h1" and tokens[1].content == title:
        del tokens[:3]
    for token in tokens:
        if token.type.startswith("heading_"):  # the page has its own h1
            token.tag = f"h{max(2, int(token.tag[1]))}"
        token.attrs.pop("style", None)  # a table's alignment, which the content security policy would refuse
    for token in tokens:
        if token.level == 0 and token.map and 0 <= line < token.map[1]:
            token.attrSet("id", "found")
            break
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, env))


def excerpt(text: str, query: str = "") -> Markup:
    """Text for inside a link or a heading: code is set as code, other markup dropped, and the query's words marked."""
    text, wanted = printable(text), set(analysis.terms(query))
    pieces, position = [], 0
    for span in markdown.CODE_SPAN.finditer(text):
        pieces.append(_marked(_DECORATION.sub(r"\1", text[position : span.start()]), wanted))
        pieces.append(Markup("<code>{}</code>").format(_marked(span["code"], wanted)))
        position = span.end()
    return Markup().join([*pieces, _marked(_DECORATION.sub(r"\1", text[position:]), wanted)])


def around(text: str, query: str) -> str:
    """A long passage, from shortly before the first of the query's words."""
    wanted = set(analysis.terms(query))
    matching = (word for word in analysis.tokens(text) if not wanted.isdisjoint(analysis.terms_of(word)))
    start = text.find(next(matching, ""))
    if start > CONTEXT:
        text = "…" + _end_of(text[:start], CONTEXT // 3) + text[start:]
    return _start_of(text, CONTEXT + CONTEXT // 3)


def quoted(text: str, evidence: str) -> Markup:
    """The part of a long message that holds the evidence, with the sentences of the evidence marked."""
    text = printable(text)
    spans, position = [], 0
    for sentence in quotes.quoted_sentences(text, evidence):
        start = text.index(sentence, position)
        position = start + len(sentence)
        spans.append((start, position))
    if not spans:
        return escape(_start_of(text, LONGEST_QUOTED))
    pieces, position = [], 0
    for start, end in spans:
        gap = text[position:start]
        if len(gap) > 2 * CONTEXT:
            gap = (_start_of(gap, CONTEXT) if position else "…") + _end_of(gap, CONTEXT)
        pieces += [escape(gap), Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*pieces, _start_of(text[position:], CONTEXT)])


def _start_of(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def _end_of(text: str, length: int) -> str:
    return " " + text[-length:].split(" ", 1)[-1]


def breakable(path: object) -> Markup:
    return Markup("/<wbr>").join(printable(str(path)).split("/"))


def _marked(text: str, wanted: set[str]) -> Markup:
    if not wanted:
        return escape(text)
    rest, pieces = text, []
    for word in analysis.tokens(text):
        if wanted.isdisjoint(analysis.terms_of(word)):
            continue
        if found := re.search(rf"(?a)(?<!\w){re.escape(word)}(?!\w)", rest):
            pieces += [escape(rest[: found.start()]), Markup("<mark>{}</mark>").format(word)]
            rest = rest[found.end() :]
    return Markup().join([*pieces, rest])


def _extensions(state: StateInline, silent: bool) -> bool:
    """Parse `[[name]]`, and comments: an agent reads those, so a person should see them."""
    if silent or state.linkLevel:  # The parser is in a link's label, and links cannot nest.
        return False
    for pattern in (markdown.WIKILINK, _COMMENT):
        if found := pattern.match(state.src, state.pos, state.posMax):
            state.push("html_inline", "", 0).content = _extension_html(found, state.env["links"])
            state.pos = found.end()
            return True
    return False


def _extension_html(found: re.Match[str], links: Mapping[str, str]) -> str:
    if found.re is _COMMENT:
        return Markup('<span class="comment">{}</span>').format(found[0])
    page = found["page"]
    label = found["shown"] or page or found[0]
    if target := links.get(page) or links.get(page.strip()):
        kind = "citation" if label.startswith("atom-") else "page"
        return Markup('<a class="{}" href="{}">{}</a>').format(kind, address("show", target), label)
    return Markup('<span class="broken" title="No page has this name">{}</span>').format(label)


def _link(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    target = str(tokens[at].attrGet("href") or "")
    if _WEB.match(target):
        return Markup('<a href="{}" rel="noopener noreferrer nofollow">').format(target)
    file = unquote(target.partition("#")[0]) or posixpath.basename(env["path"])
    path = posixpath.normpath(posixpath.join("/", posixpath.dirname(env["path"]), file))
    return Markup('<a href="{}">').format(address("show", path.lstrip("/")))


def _image(_: Any, tokens: Sequence[Token], at: int, __: Any, ___: Any) -> str:
    return Markup('<span class="comment">[image: {}]</span>').format(tokens[at].content or tokens[at].attrGet("src"))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB.match(url)) or not markdown.is_external(url)


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("link", "extensions", _extensions)
_MARKDOWN.add_render_rule("link_open", _link)
_MARKDOWN.add_render_rule("image", _image)
