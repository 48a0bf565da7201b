"""Writing `[[links]]`: where a document linked to another, and where a page names another."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agentmem_cli.index import analysis
from agentmem_cli.index.stopwords import STOPWORDS
from agentmem_cli.wiki import markup
from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.text import slug

LONGEST_TITLE = 10  # words
# Many documents have these headings, so the words do not say which page is meant.
_GENERIC = re.compile(
    r"(?:about|background|contents|details|examples?|index|introduction|notes?|options|overview|readme|references?"
    r"|summary|usage|see also|next steps|getting started|more information|use cases"
    r"|(?:other|common|advanced|basic) \w+|\w+ notes)"
)
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]++(?:[-.'’/][^\W{_CJK}]++)*+")
_INDENTED_CODE = r"(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++"
_HEADING_TABLE_TAG_OR_URL = r"^[#|][^\n]*+|<[^<>\n]{1,500}+>|://\S++"
_CODE_OR_LINK = [part.pattern for part in (markdown.FENCE, markdown.CODE_SPAN, markdown.WIKILINK, markdown.LINK)]
_NOT_PROSE = re.compile("|".join([*_CODE_OR_LINK, _INDENTED_CODE, _HEADING_TABLE_TAG_OR_URL]), re.M)
_BREAK_IN_PHRASE = re.compile(r"\n\W*\n|\n[ \t]*+[-*>]|[*`\[\]|]|[.,;:] ")


class LinkTarget(NamedTuple):
    name: str
    title: str
    document: str = ""  # its source's name; "" for a topic
    is_first: bool = True  # of its document
    heading: str = ""  # the one that a link to it points at


class Linker:
    def __init__(self) -> None:
        self._documents: dict[str, LinkTarget] = {}  # by name, without the suffix
        self._anchors: dict[str, dict[str, LinkTarget]] = defaultdict(dict)  # by anchor, then by document
        self._titles: dict[tuple[str, ...], list[LinkTarget]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the titles that start with a word

    def add(self, page: LinkTarget, anchors: dict[str, str]) -> None:
        """`anchors` has each name that a link may point at in the page, with its heading."""
        titles = [page.title]
        if page.document and page.is_first:
            self._documents[posixpath.splitext(page.document)[0]] = page
            if "." in page.document:
                titles.append(posixpath.basename(page.document))
        for anchor, heading in anchors.items():
            self._anchors[slug(anchor, 200)].setdefault(page.document, page._replace(heading=heading))
        for words in {_words(title) for title in titles}:
            if 0 < len(words) <= LONGEST_TITLE:
                self._titles[words].append(page)
                self._lengths[words[0]].add(len(words))

    def add_links(self, page: LinkTarget, text: str) -> str:
        text = markdown.replace_links(text, lambda found: self._rewrite_link(page, found))
        linked = {page.name, *(found["page"] for found in markdown.links(text) if found["page"])}
        pieces, at = [], 0
        for skipped in _NOT_PROSE.finditer(text):
            pieces.append(self._link_titles(page, text[at : skipped.start()], linked))
            pieces.append(self._link_code_span(page, skipped[0], linked) if skipped["ticks"] else skipped[0])
            at = skipped.end()
        return "".join([*pieces, self._link_titles(page, text[at:], linked)])

    def _rewrite_link(self, page: LinkTarget, found: re.Match[str]) -> str:
        """A relative address means nothing in the wiki's folder: it becomes a page's name, or plain text."""
        in_table = found.string.startswith("|", found.string.rfind("\n", 0, found.start()) + 1)
        if found["page"] is not None:
            other = self._page_at(page, found["page"] + (found["part"] or ""))
            other = other or _unambiguous(self._titles.get(_words(found["page"]), []), page)
            label = found["shown"] or found["page"] or (found["part"] or "")[1:]
            return markup.wikilink(other.name, label, in_table) if other else found[0]
        address, label = unquote(found["target"].strip("<>")), found["label"]
        if found["image"] and not address.startswith("http"):
            return f"(image: {label})" if label else ""
        if markdown.is_external(address):
            return found[0]
        other = self._page_at(page, address)
        if other and label == address.removeprefix("#"):  # the writer gave it no words
            label = other.heading or other.title
        if other and other.name != page.name:
            return markup.wikilink(other.name, label, in_table)
        is_file = not other and "." in posixpath.basename(address.partition("#")[0]) and address not in label
        return f"{label} (`{address}`)" if is_file else label

    def _page_at(self, page: LinkTarget, address: str) -> LinkTarget | None:
        path, _, anchor = address.partition("#")
        by_document = self._anchors.get(slug(anchor, 200), {})
        if not path:  # in Sphinx a label may be in any document
            return by_document.get(page.document) or _unambiguous(list(by_document.values()), page)
        for name in _document_names(path.partition("?")[0], posixpath.dirname(page.document)):
            if first := self._documents.get(name):
                return by_document.get(first.document, first)
        return None

    def _link_titles(self, page: LinkTarget, prose: str, linked: set[str]) -> str:
        """Each page is linked where it is first named."""
        words = list(_WORD.finditer(prose))
        folded = [word[0].casefold() for word in words]
        pieces, at = [], 0
        for first, word in enumerate(folded):
            for length in sorted(self._lengths.get(word, ()), reverse=True):
                title = tuple(folded[first : first + length])
                if len(title) < length or title not in self._titles or words[first].start() < at:
                    continue
                start, end = words[first].start(), words[first + length - 1].end()
                written, before = prose[start:end], prose[max(0, start - 2) : start]
                other = _unambiguous(self._titles[title], page)
                if other and other.name not in linked and _means_page(other, page, written, before):
                    pieces += [prose[at:start], markup.wikilink(other.name, written)]
                    linked.add(other.name)
                    at = end
        return "".join([*pieces, prose[at:]])

    def _link_code_span(self, page: LinkTarget, span: str, linked: set[str]) -> str:
        """`SECRET_KEY` links to the page of that title. A plain word, such as `name`, is too common to link."""
        written = span.strip("`").removesuffix("()")
        if not (_WORD.fullmatch(written) and re.search(r"[_.]|[a-z][A-Z]", written)):
            return span
        other = _unambiguous(self._titles.get(_words(written), []), page)
        if other is None or other.name in linked:
            return span
        if written not in (other.title.removesuffix("()"), posixpath.basename(other.document)):
            return span
        linked.add(other.name)
        return markup.wikilink(other.name, span)


def _document_names(path: str, folder: str) -> Iterator[str]:
    """The documents that a link in `folder` may mean, the likeliest first."""
    # A path that starts with a slash is from the site's root, which may be any folder above.
    levels = folder.count("/") + 2 if path.startswith("/") else 1
    for stem in dict.fromkeys((path, posixpath.splitext(path)[0])):
        for ending in (stem, f"{stem}/index", f"{stem}/README"):
            for up in range(levels):
                yield posixpath.normpath(f"{folder or '.'}/{'../' * up}{ending.lstrip('/')}")


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))


def _unambiguous(pages: list[LinkTarget], current: LinkTarget) -> LinkTarget | None:
    """The only page of a title; else the only one in the current document; else the only topic or first page."""
    in_same_document = [page for page in pages if page.document == current.document]
    for chosen in (pages, in_same_document, [page for page in pages if page.is_first]):
        if len(chosen) == 1:
            return chosen[0]
    return None


def _means_page(other: LinkTarget, current: LinkTarget, written: str, before: str) -> bool:
    """Whether these words mean the page, rather than happening to be its title."""
    if _GENERIC.fullmatch(written.casefold()) or _BREAK_IN_PHRASE.search(written):
        return False
    words = [word for word in _words(written) if word not in STOPWORDS["english"]]
    if analysis.is_unspaced(written):
        return len(written) >= (2 if other.is_first else 4)
    if not other.document or len(words) > 2:
        return bool(words)
    if len(words) == 2:  # far from its document, a short phrase is more often just a phrase
        is_beside = posixpath.dirname(other.document) == posixpath.dirname(current.document)
        return other.is_first or is_beside or written == other.title
    is_capitalised_on_purpose = written == other.title and bool(re.fullmatch(r"[\w,] ", before))
    is_own_section = other.document == current.document and is_capitalised_on_purpose
    return bool(words) and len(written) > 3 and (other.is_first or is_own_section)
