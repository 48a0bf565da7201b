"""Taking given words out of bytes and file names, however they are spelled or encoded there."""

import json
import os
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.history_rewrite import Scrub
from agentmem_cli.workspace.text import LEGACY_CODECS, slug

SHORTEST_TEXT = 6  # Fewer characters would also match in innocent places.
_OTHER_CODECS = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", *LEGACY_CODECS)


def spellings(word: str) -> set[str]:
    """The word as it would stand in markdown, YAML, JSON or an address."""
    forms = {unicodedata.normalize(form, word) for form in ("NFC", "NFD", "NFKC")}
    forms |= {word, word.lower(), word.upper(), word.title(), word.casefold()}
    escaped = {word.replace("'", "''"), quote(word, safe=""), json.dumps(word, ensure_ascii=False)[1:-1]}
    return forms | escaped | {json.dumps(form)[1:-1] for form in forms}


def encoded(words: Collection[str]) -> dict[bytes, bytes]:
    """Each word in the encodings other than UTF-8, with the mask in the same one. ASCII letters are in lower case."""
    masks = {}
    for spelling in {spelling for word in words for spelling in spellings(word)}:
        for codec in _OTHER_CODECS:
            with suppress(UnicodeEncodeError):
                masks[spelling.encode(codec).lower()] = ledger.MASK.encode(codec)
    return masks


def of_contents(words: Collection[str]) -> Scrub:
    """Masks the words in any letter case, even across a line end. A binary file is left as it is."""
    longest_first = sorted({spelling for word in words for spelling in spellings(word)}, key=len, reverse=True)
    alternatives = [r"\s++".join(map(re.escape, spelling.split())) for spelling in longest_first]
    in_utf8 = re.compile("|".join(alternatives) or "(?!)", re.I)
    in_other_encodings = _replacing(encoded(words))

    def scrub(data: bytes) -> bytes:
        if b"\0" in data:
            is_wide_text = not json.detect_encoding(data).startswith("utf-8")
            return in_other_encodings(data) if is_wide_text else data
        try:
            return in_utf8.sub(ledger.MASK, data.decode()).encode()
        except UnicodeDecodeError:
            text = in_utf8.sub(ledger.MASK, data.decode(errors="surrogateescape"))
            return in_other_encodings(text.encode(errors="surrogateescape"))

    return scrub


def of_names(words: Collection[str]) -> Scrub:
    """Each word gets a stand-in of its own, so that no two files end up with one name."""
    masks = {}
    for word in words:
        stand_in = f"purged-{os.urandom(3).hex()}".encode()
        for name in {slug(word, 200), *spellings(word)}:
            if len(name) >= SHORTEST_TEXT and "/" not in name:
                masks[name.encode(errors="surrogateescape").lower()] = stand_in
    return _replacing(masks)


def _replacing(masks: dict[bytes, bytes]) -> Scrub:
    """The keys are in lower case."""

    def scrub(data: bytes) -> bytes:
        lowered = data.lower()
        present = sorted((form for form in masks if form in lowered), key=len, reverse=True)
        if not present:
            return data
        return re.sub(b"|".join(map(re.escape, present)), lambda found: masks[found[0].lower()], data, flags=re.I)

    return scrub
