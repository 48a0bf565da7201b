"""A file of chats, on disk or inside a zip, and the chats that are read from it."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from agentmem_cli.clients.messages import Conversation
from agentmem_cli.clients.records import Record, json_encoding, mapping
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.projects import checkout_of
from agentmem_cli.workspace.text import decode_text

_HEAD_BYTES = 16 * limits.KIB
_CHUNK_CHARACTERS = 64 * limits.KIB
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")


class UnreadableError(AgentmemError):
    pass


@dataclass(slots=True)
class Chat(Conversation):
    has_own_id: bool = True  # if not, its id is made of a file's name or a time, and another chat may have it too
    copy_of: str = ""  # the id that it has in its client's own transcript


@dataclass
class ChatFile:
    path: Path  # for a member of a zip: the zip's path, followed by the member's
    archive: zipfile.ZipFile | None = None
    member: str = ""
    skipped: int = 0  # lines that could not be read, and belong to no chat

    def open(self) -> IO[bytes]:
        return self.archive.open(self.member) if self.archive else self.path.open("rb")

    @cached_property
    def head(self) -> str:
        """The start of its text, which is enough to tell a format by."""
        with self.open() as stream:
            data = stream.read(_HEAD_BYTES)
        return json_encoding(data).read(data).lstrip()

    @cached_property
    def first_record(self) -> Record:
        """Empty if the file is not JSON."""
        with suppress(UnreadableError):
            return next(self.records(), {})
        return {}

    @property
    def checkout(self) -> str:
        """The repository that the file lies in, for a tool that saves its history there; else ""."""
        return str(checkout_of(self.path.absolute().parent) or "")

    def text(self) -> str:
        with self.open() as stream:
            data = stream.read(limits.SESSION_BYTES + 1)
        if len(data) > limits.SESSION_BYTES:
            raise UnreadableError(f"{self.path}: larger than {limits.SESSION_BYTES // limits.MIB} MiB")
        return decode_text(data)

    def records(self) -> Iterator[Record]:
        """The objects of a JSON array, or of JSON Lines, with only one in memory at a time.

        ijson would do this too, but it gives up at half an emoji, which a chat that was cut short can end in.
        """
        if not self.head.startswith(("[", "{")):
            return
        decoder, pending, line = json.JSONDecoder(strict=False), "", 1
        with self.open() as raw:
            encoding = json_encoding(raw.read(4))
            raw.seek(len(encoding.bom))
            stream = io.TextIOWrapper(raw, encoding.codec, "replace")
            while more := stream.read(max(_CHUNK_CHARACTERS, len(pending))):
                pending, end = pending + more, 0
                with suppress(ValueError, RecursionError):  # the rest of this record is not read yet
                    while True:
                        value, end = decoder.raw_decode(pending, _next_record(pending, end))
                        yield mapping(value)
                end = _next_record(pending, end)
                line, pending = line + pending.count("\n", 0, end), pending[end:]
                if len(pending) > limits.CHAT_CHARACTERS:
                    size = f"{limits.CHAT_CHARACTERS // limits.MIB} MiB"
                    raise UnreadableError(f"{self.path}: the record at line {line} is broken, or larger than {size}")
        if pending:
            raise UnreadableError(f"{self.path}: its JSON is broken or cut off in the record at line {line}")


def members(archive: zipfile.ZipFile, path: Path) -> Iterator[ChatFile]:
    """A zip's files. Nothing is unpacked, so their names cannot lead anywhere."""
    for name in sorted(archive.namelist()):
        if not name.endswith("/") and not name.startswith("__MACOSX/"):
            yield ChatFile(Path(f"{path}/{name}"), archive, name)


def _next_record(text: str, position: int) -> int:
    between = _BETWEEN_RECORDS.match(text, position)
    return between.end() if between else position
