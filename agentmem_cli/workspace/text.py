"""Bytes to text and back, for files as people save them; and small measures of text."""

import codecs
import logging
import math
import re
import unicodedata
from dataclasses import dataclass

from agentmem_cli.workspace.digests import digest as digest

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
_LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LEGACY_CODECS = ("cp1252", "cp1251", "gb18030", "cp932", "cp949")  # the common ones, for a search of raw bytes
BYTES_PER_TOKEN = 3.5

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of replaced characters even for an empty file


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file was saved, so that an edit can save it the same way."""

    codec: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        from bs4 import UnicodeDammit  # 60 ms, which a search or a hook pays only when a person's file has changed

        found = UnicodeDammit(data, user_encodings=["utf-8"])
        bom = data[: len(data) - len(found.markup)]
        return cls(codecs.lookup(found.original_encoding or "utf-8").name, bom)

    def read(self, data: bytes) -> str:
        """The text for reading, with `\\n` line ends. It is not for writing back."""
        return unix_lines(data.removeprefix(self.bom).decode(self.codec, "replace"))

    def decode(self, data: bytes) -> str:
        """The text for editing: `encode` gives the same bytes back, those that are not valid included."""
        return data.removeprefix(self.bom).decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        try:
            return self.bom + text.encode(self.codec, self._errors)
        except UnicodeEncodeError:  # an older encoding lacks a new character, so the file becomes UTF-8
            return text.encode("utf-8", "surrogateescape")

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"


def decode_text(data: bytes) -> str:
    """A person's file as text, with `\\n` line ends. It is not for writing back."""
    return Encoding.of(data).read(data)


def unix_lines(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def line_end_of(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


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
    head = text[: limit * 2 // 5]
    tail = text[-limit * 3 // 5 :]
    # Whole lines, where there are several.
    head = head.rpartition("\n")[0] or head
    tail = tail.partition("\n")[2] or tail
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def ago(seconds: int) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if count := seconds // length:
            return f"{counted(count, unit)} ago"
    return "just now"


def line_at(text: str, position: int) -> int:
    """The number of the line that holds this position."""
    return text.count("\n", 0, position) + 1


def slug(text: str, length: int = 48) -> str:
    """A file name in any script: letters, digits and hyphens."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text[: length * 8]).lower())
    name = "-".join(words)
    if len(name) <= length:
        return name
    whole_words = name[: length + 1].rpartition("-")[0]
    return whole_words or name[:length]


def count_tokens(text: str) -> int:
    """An estimate that needs no model's vocabulary, and errs on the high side for prose."""
    return math.ceil(len(text.encode("utf-8", "replace")) / BYTES_PER_TOKEN)


def clip_tokens(text: str, tokens: int) -> str:
    """The longest start of `text` that fits."""
    return text.encode("utf-8", "replace")[: max(0, int(tokens * BYTES_PER_TOKEN))].decode("utf-8", "ignore")
