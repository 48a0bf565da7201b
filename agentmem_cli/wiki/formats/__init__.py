"""A document of any known format, as markdown."""

import posixpath
import re
from dataclasses import dataclass, field

from agentmem_cli.errors import MissingExtraError
from agentmem_cli.workspace import frontmatter, limits
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import decode_text, one_line, unix_lines, well_formed
from agentmem_cli.workspace.yamltext import lower_keys

MARKDOWN = (".md", ".markdown", ".mdx")
HTML = (".html", ".htm", ".xhtml")
PLAIN = (".txt", ".text", ".rst", "")
PACKED = (".pdf", ".docx")
LARGEST_PACKED = 64 * limits.MIB
LONGEST_LINE = 100_000

_LOOKS_LIKE_RST = re.compile(r"^\.\. (?:[\w:-]++(?<=::)|_[\w-]++:)|:(?:doc|ref):`|\A\s*+={4,}+\n.++\n={4,}+$", re.M)
_PLAIN_HEADING = re.compile(r"(?<![^\n]\n)^((?:\d[\d.]{0,8}+ ++)?[A-Z][A-Z0-9 ,&/'-]{3,60}+)$(?=\n\n)", re.M)


class UnreadableError(Exception):
    """A document that is skipped. The message is the reason."""


@dataclass(frozen=True, slots=True)
class Document:
    markdown: str
    title: str = ""  # one that the text does not show
    anchors: dict[str, str] = field(default_factory=dict)  # the heading above each id that a link may point at


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def is_document(name: str) -> bool:
    return suffix_of(name) in (*MARKDOWN, *HTML, *PLAIN, *PACKED)


def check_size(name: str, size: int) -> None:
    limit = LARGEST_PACKED if suffix_of(name) in PACKED else limits.FILE_BYTES
    if size > limit:
        raise UnreadableError(f"larger than {limit // limits.MIB} MiB")


def convert(name: str, data: bytes) -> Document:
    """With its secrets redacted. Nothing that the document refers to is read or fetched."""
    try:
        document = _converted(suffix_of(name), data)
    except MissingExtraError:
        raise UnreadableError("needs the `documents` extra") from None
    except UnreadableError:
        raise
    except Exception as error:  # the converters fail in every way on a damaged file
        raise UnreadableError("damaged, or locked with a password") from error
    markdown = _storable(document.markdown)
    if not re.search(r"\w", markdown):
        raise UnreadableError("no text (a scan needs OCR first)" if suffix_of(name) == ".pdf" else "no text")
    if max(map(len, markdown.split("\n"))) > LONGEST_LINE:
        raise UnreadableError("minified")
    return Document(markdown, one_line(_storable(document.title), 120), document.anchors)


def _storable(text: str) -> str:
    text = unix_lines(well_formed(text)).replace("\0", "")
    text = text.replace("\xa0", " ")  # markdown sees no heading in `#` followed by a no-break space
    return redact(without_recalled(text)).strip("\n")


def _converted(suffix: str, data: bytes) -> Document:
    # Each converter is imported when it is needed: some need the `documents` extra, and all are slow to load.
    if suffix == ".pdf":
        from agentmem_cli.wiki.formats.pdf import from_pdf

        return from_pdf(data)
    if suffix == ".docx":
        from agentmem_cli.wiki.formats.html import from_word

        return from_word(data)
    text = decode_text(data)
    if "\0" in text:
        raise UnreadableError("binary")
    if suffix in HTML:
        from agentmem_cli.wiki.formats.html import decoded, from_html

        return from_html(decoded(data))
    if suffix == ".rst" or (suffix in PLAIN and _LOOKS_LIKE_RST.search(text)):
        from agentmem_cli.wiki.formats.rst import from_rst

        return from_rst(text)
    if suffix in PLAIN:
        return Document(_PLAIN_HEADING.sub(lambda found: f"## {found[1]}", text))
    reading = frontmatter.read(text, "")
    return Document(reading.body, str(lower_keys(reading.fields).get("title") or ""))
