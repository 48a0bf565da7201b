"""Bytes to text and back, for files as people save them; and small measures of text."""

import codecs
import hashlib
import re
import unicodedata
from dataclasses import dataclass

from agentmem_cli.workspace.markdown import code_block as code_block

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LEGACY_CODECS = ("cp1252", "gb18030")
BYTES_PER_TOKEN = 3.5


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file was saved, so that an edit can save it the same way."""

    codec: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        for bom, codec in _BOMS:
            if data.startswith(bom):
                return cls(codec, bom)
        head = data[:400]
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if abs(even - odd) > len(head) // 4:
            return cls("utf-16-be" if even > odd else "utf-16-le")
        return cls()

    @classmethod
    def for_editing(cls, data: bytes) -> "Encoding":
        """As `of`, but a file that is in a legacy encoding throughout stays in it."""
        found = cls.of(data)
        if found == cls() and _SURROGATE.search(found.decode(data)):
            for legacy in map(cls, LEGACY_CODECS):
                if unix_lines(legacy.decode(data)) == decode_text(data) and legacy.encode(legacy.decode(data)) == data:
                    return legacy
        return found

    def decode(self, data: bytes) -> str:
        """Lossless: `encode` gives the same bytes back, those that are not valid included."""
        return data[len(self.bom) :].decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        try:
            return self.bom + text.encode(self.codec, self._errors)
        except UnicodeEncodeError:
            if self.codec not in LEGACY_CODECS:
                raise
            return text.encode()  # nothing is lost: the old encoding has no such character, so the file moves on

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"


def decode_text(data: bytes) -> str:
    """A file's text for reading, with `\\n` line ends. It is not for writing back."""
    encoding = Encoding.of(data)
    data = data[len(encoding.bom) :]
    try:
        text = data.decode(encoding.codec, "strict" if encoding.codec == "utf-8" else "replace")
    except UnicodeDecodeError:
        text = "".join(map(_legacy_line, data.splitlines(keepends=True)))
    return unix_lines(text)


def _legacy_line(line: bytes) -> str:
    # Western text has lone high bytes among ASCII; GBK has them in runs.
    lone = len(re.findall(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])", line))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", line)))
    for codec in ("utf-8", "gb18030") if in_runs > lone else ("utf-8",):
        try:
            return line.decode(codec)
        except UnicodeDecodeError:
            continue
    return line.decode("cp1252", "replace")


def unix_lines(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def line_end_of(text: str) -> str:
    return found[0] if (found := _LINE_END.search(text)) else "\n"


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON and argv can carry but UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """With terminal escapes and direction overrides spelled out, so that they show and do nothing."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), well_formed(text))


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(text.split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def shortened(text: str, limit: int) -> str:
    """The start and the end, which is where a command says what went wrong."""
    if len(text) <= limit or not limit:
        return text[:limit]
    head, tail = text[: limit * 2 // 5], text[-limit * 3 // 5 :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def line_at(text: str, position: int) -> int:
    """The number of the line that holds this position."""
    return text.count("\n", 0, position) + 1


def slug(text: str, length: int = 48) -> str:
    """A file name in any script: letters, digits and hyphens."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text[: length * 8]).lower())
    name = "-".join(words)
    return name if len(name) <= length else name[: length + 1].rpartition("-")[0] or name[:length]


def digest(*parts: str, length: int = 16) -> str:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=length // 2).hexdigest()


def count_tokens(text: str) -> int:
    """An estimate that needs no model's vocabulary, and errs on the high side for prose."""
    return -int(-len(text.encode("utf-8", "replace")) // BYTES_PER_TOKEN)


def clip_tokens(text: str, tokens: int) -> str:
    """The longest start of `text` that fits."""
    return text.encode("utf-8", "replace")[: max(0, int(tokens * BYTES_PER_TOKEN))].decode("utf-8", "ignore")
