"""HTML, and Word by way of HTML."""

import io
import re
import warnings
import zipfile

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from markdownify import MarkdownConverter

from agentmem_cli.errors import needs_extra
from agentmem_cli.wiki.formats import LARGEST_PACKED, Document, UnreadableError
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.text import one_line

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NOT_CONTENT = ("script", "style", "nav", "footer", "noscript", "template", "iframe", "svg", "button", "head", "title")
_LANGUAGE = re.compile(r"(?:language|lang|highlight)-([\w+#-]++)")


class _Converter(MarkdownConverter):
    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        around = [el, *el.find_all("code", limit=1), *list(el.parents)[:2]]
        named = _LANGUAGE.search(" ".join(str(name) for tag in around for name in tag.get_attribute_list("class")))
        return "\n\n" + code_block(el.get_text().strip("\n"), named[1] if named else "") + "\n\n"

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Docutils marks code with a class."""
        is_code = "literal" in el.get_attribute_list("class") and "_noformat" not in parent_tags
        return _code_span(el.get_text()) if is_code else text

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"(image: {one_line(str(el['alt']))})" if el.get("alt") else ""

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n**{one_line(text)}**\n\n" if text.strip() else ""

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text.strip()}\n\n"

    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Escape only what would turn into markup, because a search for `a_b` would not find `a\\_b`."""
        return re.sub(r"<(?=[A-Za-z/!])|\*(?=\S)|\[(?=\[)", lambda found: "\\" + found[0], text)


def _code_span(text: str) -> str:
    return f"`` {one_line(text)} ``" if "`" in text else f"`{one_line(text)}`"


def decoded(data: bytes) -> str:
    """In the encoding that the page declares, unless it is valid UTF-8, as it is once an editor has saved it."""
    # Pages that declare ISO-8859-1 often have Windows' quotation marks too, which `smart_quotes_to` keeps.
    return UnicodeDammit(data, user_encodings=["utf-8"], is_html=True, smart_quotes_to="html").unicode_markup or ""


def from_html(text: str) -> Document:
    with warnings.catch_warnings(action="ignore"):  # that it looks like XML, or like a file's name
        page = BeautifulSoup(text, "html.parser")
    title = page.title.get_text() if page.title else ""
    articles = page.find_all("article")
    main = page.find("main") or page.find(role="main") or (articles[0] if len(articles) == 1 else page)
    for tag in main.find_all(True):
        if not tag.decomposed and _is_not_content(tag):
            tag.decompose()
    converter = _Converter(heading_style="atx", bullets="-", table_infer_header=True, wrap=True, wrap_width=None)
    return Document(converter.convert_soup(main).strip(), title, _anchors(main))


def from_word(data: bytes) -> Document:
    with needs_extra("documents"):
        import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")) > LARGEST_PACKED:
            raise UnreadableError("too large once unpacked")
    without_pictures = mammoth.images.img_element(lambda image: {})
    styles = "p[style-name='Title'] => h1:fresh"
    return from_html(mammoth.convert_to_html(io.BytesIO(data), style_map=styles, convert_image=without_pictures).value)


def _is_not_content(tag: Tag) -> bool:
    if tag.name == "a":  # the pilcrow beside a heading
        return tag.get_text().strip() in ("¶", "#", "§", "\u200b")
    return tag.name in _NOT_CONTENT or tag.has_attr("hidden") or tag.get("role") == "navigation"


def _anchors(main: Tag) -> dict[str, str]:
    anchors, heading = {}, ""
    for tag in main.find_all(True):
        if tag.name in _HEADINGS:
            heading = one_line(tag.get_text())
        name = tag.get("id") or (tag.name == "a" and tag.get("name"))
        if name:
            # A section's id, and an empty mark, come just before the heading that they stand for.
            text = next((string for string in tag.next_elements if isinstance(string, str) and string.strip()), None)
            opened = text.find_parent(_HEADINGS) if text else None
            anchors[str(name)] = one_line(opened.get_text()) if opened else heading
    return anchors
