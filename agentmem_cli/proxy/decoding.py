"""Bytes from the wire into JSON records: compressed or not, streamed or not, whole or cut off."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from agentmem_cli.clients.records import Record
from agentmem_cli.workspace.limits import MIB

LARGEST_BODY = 64 * MIB
_PIECE = 512  # bytes fed at a time, so that a body that swells without end is noticed early


def decompressed(data: bytes, encoding: str) -> bytes:
    """As much as is there: the one-shot decoders give nothing for a stream that was cut off."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return data
    feed, plain = _decoder(encoding, data), bytearray()
    for start in range(0, len(data), _PIECE):
        try:
            plain += feed(data[start : start + _PIECE])
        except Exception as error:  # each codec has an error type of its own
            raise ValueError(f"the body is not valid {encoding}") from error
        if len(plain) > LARGEST_BODY:
            raise ValueError(f"the body is larger than {LARGEST_BODY // MIB} MiB")
    return bytes(plain)


def _decoder(encoding: str, data: bytes) -> Callable[[bytes], bytes]:
    if encoding in ("gzip", "x-gzip", "deflate"):
        is_bare = encoding == "deflate" and int.from_bytes(data[:2]) % 31 != 0
        return zlib.decompressobj(-zlib.MAX_WBITS if is_bare else 32 + zlib.MAX_WBITS).decompress
    if encoding == "br":
        feed: Callable[[bytes], bytes] = import_module("brotli").Decompressor().process
        return feed
    if encoding == "zstd":
        return _zstd_decoder()
    raise ValueError(f"the body's encoding, {encoding[:20]!r}, is unknown")


def _zstd_decoder() -> Callable[[bytes], bytes]:
    """Which library there is depends on the versions of Python and mitmproxy. A stream may hold many frames."""
    for name in ("compression.zstd", "backports.zstd", "zstandard"):
        with suppress(ImportError):
            library = import_module(name)
            break
    start = library.ZstdDecompressor().decompressobj if name == "zstandard" else library.ZstdDecompressor
    frame = start()

    def feed(data: bytes) -> bytes:
        nonlocal frame
        plain = b""
        while data:
            plain += frame.decompress(data)
            if not frame.eof:
                break
            data, frame = frame.unused_data, start()
        return plain

    return feed


def records(data: bytes) -> Iterator[Record]:
    """The one object of a JSON reply, or that of each whole server-sent event."""
    for text in [data] if data.lstrip().startswith(b"{") else _event_data(data):
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(text), dict):
                yield record


def _event_data(stream: bytes) -> Iterator[bytes]:
    lines: list[bytes] = []
    for line in [*stream.splitlines(), b""]:
        if line.startswith(b"data:"):
            lines.append(line[5:])
        elif not line and lines:
            yield b"\n".join(lines)
            lines = []
