"""JSON Lines, read one record at a time from any offset, so that a transcript is never held whole.

Every hook loads this module for its last few functions, so those that read files import the decoders themselves.
"""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, cast

from agentmem_cli.workspace import limits

if TYPE_CHECKING:
    from pathlib import Path

    from agentmem_cli.workspace.text import Encoding

Record = dict[str, Any]

_FIRST_RECORDS = 50
_ZSTD = b"\x28\xb5\x2f\xfd"


class Records:
    """Iterating moves `offset` past each whole line, and counts in `skipped` those that are not JSON objects."""

    def __init__(self, path: Path | str, offset: int = 0, by_hand: bool = False) -> None:
        """A client writes Unicode, as JSON's standard asks. A file made `by_hand` may be in an older encoding."""
        from agentmem_cli.workspace.text import Encoding, decode_text

        self.path, self.offset, self.skipped = path, offset, 0
        self._decode = decode_text if by_hand else Encoding().read

    def __iter__(self) -> Iterator[Record]:
        with open_bytes(self.path) as raw:
            encoding = json_encoding(raw.read(4))
            raw.seek(self.offset or len(encoding.bom))
            self.offset = raw.tell()
            is_utf8 = encoding.codec == "utf-8"
            # Latin-1 maps each byte to itself, so lines are cut at any line end before they are decoded.
            stream = io.TextIOWrapper(raw, "latin-1" if is_utf8 else encoding.codec, "replace", newline="")
            while line := stream.readline(limits.TRANSCRIPT_LINE_BYTES):
                record = _parsed(self._decode(line.encode("latin-1")) if is_utf8 and not line.isascii() else line)
                size = len(line) if is_utf8 else len(line.encode(encoding.codec))
                if record is not None or line.endswith(("\n", "\r")) or len(line) >= limits.TRANSCRIPT_LINE_BYTES:
                    self.offset += size  # else the client is still writing this line
                if record is not None:
                    yield record
                elif line.strip():
                    self.skipped += 1


@contextmanager
def open_bytes(path: Path | str) -> Iterator[IO[bytes]]:
    """A transcript's bytes, unpacked on the way if it is compressed with zstd."""
    with open(path, "rb") as raw:
        if raw.peek(len(_ZSTD)).startswith(_ZSTD):
            with unpacking(raw) as unpacked:
                yield unpacked
        else:
            yield raw


@contextmanager
def unpacking(compressed: IO[bytes]) -> Iterator[IO[bytes]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(compressed) as unpacked:
            yield cast("IO[bytes]", unpacked)
    except (zstd.ZstdError, EOFError):
        raise OSError(None, "its compressed data is damaged or cut off") from None


def json_encoding(data: bytes) -> Encoding:
    """JSON's first four bytes tell which form of Unicode it is in."""
    from agentmem_cli.workspace.text import Encoding

    codec = json.detect_encoding(data)
    has_bom = codec in ("utf-8-sig", "utf-16", "utf-32")
    return Encoding.of(data[:4]) if has_bom else Encoding(codec)


def document(path: Path) -> list[Record]:
    """The records of a file that is one JSON value over many lines; none if it is not that."""
    from agentmem_cli.workspace.text import decode_text

    if path.stat().st_size > limits.SESSION_BYTES:
        return []
    try:
        value = json.loads(decode_text(path.read_bytes()), strict=False)
    except (ValueError, RecursionError):
        return []
    return mappings(value if isinstance(value, list) else [value])


def first_value(path: Path, *keys: str) -> str:
    """What these keys lead to in the first record that has them; "" if none near the start does."""
    with suppress(OSError):
        for record in islice(Records(path), _FIRST_RECORDS):
            for key in keys[:-1]:
                record = mapping(record.get(key))
            if record.get(keys[-1]):
                return string(record[keys[-1]])
    return ""


def unreadable_in(folder: Path) -> list[Path]:
    """The transcripts without a single record. They cannot tell their project, and importing them says why not."""
    found = []
    for file in sorted(folder.glob("*.jsonl")):
        with suppress(OSError):
            if not file.stat().st_size or next(iter(Records(file)), None) is not None:
                continue
        found.append(file)
    return found


def transcripts_in(folder: Path, is_ours: Callable[[str], bool]) -> list[Path]:
    """A project's transcripts in a folder that is laid out as Claude Code's are, and then their subagents'."""
    # A folder's name stands for both `a-b` and `a/b`, so each transcript is asked where it was made.
    found = [file for file in sorted(folder.glob("*.jsonl")) if is_ours(first_value(file, "cwd"))]
    return found + [subagent for file in found for subagent in sorted((folder / file.stem).glob("subagents/*.jsonl"))]


def _parsed(line: str) -> Record | None:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def text_of(content: object) -> str:
    """A message's content, given as a string or as a list of blocks."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def string(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def count(value: object) -> int:
    digits = string(value).strip()
    return int(digits) if digits.isdecimal() and len(digits) < 20 else 0


def is_failure(exit_code: object) -> bool:
    return string(exit_code).strip() not in ("", "0", "0.0")


def mappings(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}
