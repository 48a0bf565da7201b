"""Writing `[[links]]`: where a document linked to another, and where a page names another."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import unquote

from agentmem_cli.index import analysis
from agentmem_cli.index.stopwords import STOPWORDS
from agentmem_cli.wiki import markup
from agentmem_cli.workspace.text import slug

LONGEST_TITLE = 10  # words
# Headings that every document has: naming one says nothing about which is meant.
_GENERIC = re.compile(
    r"(?:about|background|contents|details|examples?|index|introduction|notes?|options|overview|readme|references?"
    r"|summary|usage|see also|next steps|getting started|more information|use cases"
    r"|(?:other|common|advanced|basic) \w+|\w+ notes)"
)
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]++(?:[-.'’/][^\W{_CJK}]++)*+")
_NOT_PROSE = re.compile(
    "|".join((markup.FENCE, markup.INDENTED, markup.SPAN, markup.WIKILINK, markup.LINK))
    + r"|^[#|][^\n]*+|<[^<>\n]{1,500}+>|://\S++",
    re.M,
)


class Page(NamedTuple):
    name: str
    title: str
    document: str = ""  # its source's name; "" for a topic
    is_first: bool = True  # of its document
    heading: str = ""  # the one that a link to it points at


class Linker:
    def __init__(self) -> None:
        self._documents: dict[str, Page] = {}  # by name, without the suffix
        self._anchors: dict[str, dict[str, Page]] = defaultdict(dict)  # by anchor, then by document
        self._titles: dict[tuple[str, ...], list[Page]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the titles that start with a word

    def add(self, page: Page, anchors: dict[str, str]) -> None:
        """`anchors` has each name that a link may point at in the page, with its heading."""
        titles = [page.title]
        if page.document and page.is_first:
            self._documents[posixpath.splitext(page.document)[0]] = page
            titles += [posixpath.basename(page.document)] if "." in page.document else []
        for anchor, heading in anchors.items():
            self._anchors[slug(anchor, 200)].setdefault(page.document, page._replace(heading=heading))
        for words in {_words(title) for title in titles}:
            if 0 < len(words) <= LONGEST_TITLE:
                self._titles[words].append(page)
                self._lengths[words[0]].add(len(words))

    def linked(self, page: Page, text: str) -> str:
        text = markup.with_links(text, lambda found: self._relinked(page, found))
        done = {page.name, *(found["page"] for found in markup.links_in(text) if found["page"])}
        pieces, at = [], 0
        for skipped in _NOT_PROSE.finditer(text):
            pieces += [self._with_names_linked(page, text[at : skipped.start()], done), skipped[0]]
            if skipped["ticks"] and (other := self._named_as_code(page, skipped[0], done)):
                pieces[-1] = markup.link(other.name, skipped[0])
            at = skipped.end()
        return "".join([*pieces, self._with_names_linked(page, text[at:], done)])

    def _relinked(self, page: Page, found: re.Match[str]) -> str:
        """A relative address means nothing in the wiki's folder: it becomes a page's name, or plain text."""
        in_table = found.string.startswith("|", found.string.rfind("\n", 0, found.start()) + 1)
        if found["page"] is not None:
            other = self._at(page, found["page"] + (found["part"] or ""))
            other = other or _only(self._titles.get(_words(found["page"]), []), page)
            label = found["shown"] or found["page"] or (found["part"] or "")[1:]
            return markup.link(other.name, label, in_table) if other else found[0]
        address, label = unquote(found["target"].strip("<>")), found["label"]
        if found["image"] and not address.startswith("http"):
            return f"(image: {label})" if label else ""
        if markup.is_external(address):
            return found[0]
        other = self._at(page, address)
        if other and label == address.removeprefix("#"):  # the writer gave it no words
            label = other.heading or other.title
        if other and other.name != page.name:
            return markup.link(other.name, label, in_table)
        is_a_file = not other and "." in posixpath.basename(address.partition("#")[0]) and address not in label
        return f"{label} (`{address}`)" if is_a_file else label

    def _at(self, page: Page, address: str) -> Page | None:
        path, _, anchor = address.partition("#")
        holders = self._anchors.get(slug(anchor, 200), {})
        if not path:  # in Sphinx a label may be in any document
            return holders.get(page.document) or _only(list(holders.values()), page)
        path = path.partition("?")[0]
        for stem in dict.fromkeys((path, posixpath.splitext(path)[0])):
            for ending in (stem, f"{stem}/index", f"{stem}/README"):
                folder = posixpath.dirname(page.document)
                # An address that starts with a slash is from the site's root, which is some folder above.
                for up in range(folder.count("/") + 2 if path.startswith("/") else 1):
                    name = posixpath.normpath("/".join([folder or ".", *[".."] * up, ending.lstrip("/")]))
                    if first := self._documents.get(name):
                        return holders.get(first.document, first)
        return None

    def _with_names_linked(self, page: Page, prose: str, done: set[str]) -> str:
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
                written, other = prose[start:end], _only(self._titles[title], page)
                if (
                    other
                    and other.name not in done
                    and _is_a_name(other, page, written, prose[max(0, start - 2) : start])
                ):
                    pieces += [prose[at:start], markup.link(other.name, written)]
                    done.add(other.name)
                    at = end
        return "".join([*pieces, prose[at:]])

    def _named_as_code(self, page: Page, span: str, done: set[str]) -> Page | None:
        """`SECRET_KEY` names the page of that title; `name` is too common a word to."""
        written = span.strip("`").removesuffix("()")
        other = _only(self._titles.get(_words(written), []), page) if _WORD.fullmatch(written) else None
        if other is None or other.name in done or not re.search(r"[_.]|[a-z][A-Z]", written):
            return None
        if written not in (other.title.removesuffix("()"), posixpath.basename(other.document)):
            return None
        done.add(other.name)
        return other


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))


def _only(pages: list[Page], reader: Page) -> Page | None:
    """Among pages of one title: the reader's own document's, else a topic or a whole document, if there is just one."""
    for chosen in (pages, [p for p in pages if p.document == reader.document], [p for p in pages if p.is_first]):
        if len(chosen) == 1:
            return chosen[0]
    return None


def _is_a_name(other: Page, reader: Page, written: str, before: str) -> bool:
    """Whether these words mean the page, rather than happening to be its title."""
    if _GENERIC.fullmatch(written.casefold()) or re.search(r"\n\W*\n|\n[ \t]*+[-*>]|[*`\[\]|]|[.,;:] ", written):
        return False
    words = [word for word in _words(written) if word not in STOPWORDS["english"]]
    if analysis.is_unspaced(written):
        return len(written) >= (2 if other.is_first else 4)
    if not other.document or len(words) > 2:
        return bool(words)
    if len(words) == 2:  # far from its document, a short phrase is more often just a phrase
        is_beside = posixpath.dirname(other.document) == posixpath.dirname(reader.document)
        return other.is_first or is_beside or written == other.title
    is_capitalised_on_purpose = written == other.title and bool(re.fullmatch(r"[\w,] ", before))
    is_near = other.is_first or other.document == reader.document
    return bool(words) and len(written) > 3 and (other.is_first or (is_near and is_capitalised_on_purpose))
