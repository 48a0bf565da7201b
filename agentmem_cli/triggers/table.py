"""A cache that tells a hook in a millisecond or two that a tool call concerns no memory, as most do not.

There is one table for each place where hooks run. It only filters: what it lets through is decided from the
workspace itself. Its first line is a header, and each other line starts with its key, so a lookup parses only the
lines that it needs.
"""

import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from agentmem_cli.triggers import commands
from agentmem_cli.triggers.action import ANY_FILE, Action

FORMAT = 2
LONGEST_SOURCE = 500_000  # characters of a file that are searched for symbols

# The sorts of entry.
COMMAND = "command"
PATH = "path"
FILE_NAME = "file-name"  # a memory mentions a file, a folder or a module of this name
SYMBOL = "symbol"  # or a symbol
GUARDED_FOLDER = "guarded-folder"  # its pattern is the fixed start of a guard's glob


class Entry(NamedTuple):
    sort: str
    key: str
    pattern: str = ""  # a command pattern, or a glob as a regular expression
    memory: str = ""  # stands for one memory in its present wording
    is_guard: bool = False


class Table:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.header = json.loads(data[: data.index(b"\n")])

    def command_entries(self, action: Action) -> Iterator[Entry]:
        for key in command_keys(action):
            for entry in self._entries(COMMAND, key):
                if any(commands.matches(entry.pattern, words) for words in action.commands):
                    yield entry

    def path_entries(self, names: list[str]) -> Iterator[Entry]:
        """For a file that is known by these names."""
        for key in path_keys(names):
            for entry in self._entries(PATH, key):
                if any(re.search(entry.pattern, name) for name in names):
                    yield entry

    def may_remove_guarded(self, action: Action) -> bool:
        """Whether a folder that the call removes may hold a guarded file. It goes by names, and lists no folder."""
        if not action.removed:
            return False
        return any(action.places_losing_files(entry.pattern) for entry in self._entries(GUARDED_FOLDER, ""))

    def may_be_mentioned(self, file: str, names: list[str]) -> bool:
        """Whether a memory may name this file, one of its folders, or a symbol that it defines."""
        parts = {part for name in names for part in name.split("/")}
        parts |= {part.partition(".")[0] for part in parts}
        if any(_line_start(FILE_NAME, part) in self._data for part in parts):
            return True
        symbols = self._line(_line_start(SYMBOL, "")).split()
        if not symbols:
            return False
        with suppress(OSError), open(file, "rb") as stream:
            return not set(re.findall(rb"[\w$]+", stream.read(LONGEST_SOURCE))).isdisjoint(symbols)
        return False

    def _entries(self, sort: str, key: str) -> list[Entry]:
        return [Entry(sort, key, *rest) for rest in json.loads(self._line(_line_start(sort, key)) or "[]")]

    def _line(self, start: bytes) -> bytes:
        at = self._data.find(start)
        return self._data[at + len(start) : self._data.index(b"\n", at + 1)] if at >= 0 else b""


def command_keys(action: Action) -> set[str]:
    return {key for words in action.commands for key in commands.keys_for(words)}


def path_keys(names: Iterable[str]) -> set[str]:
    parts = {part for name in names for part in name.split("/")}
    return {ANY_FILE, *parts, *("." + part.rpartition(".")[2] for part in parts)}


def load(place: str) -> Table | None:
    """None if there is no table for this place, or a file that it was made from has changed."""
    try:
        with open(_path(place), "rb") as stream:
            table = Table(stream.read())
        is_whole = table.header["place"] == place and table._data.endswith(b"\nend\n")
        watched = table.header["watched"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return table if is_whole and stamps(watched) == watched else None


def serialise(place: str, watched: dict[str, int], entries: Iterable[Entry], **header: str) -> tuple[str, bytes]:
    """A table's path and its content. `watched` is `stamps` as they were before the entries were read."""
    lines: dict[bytes, list[object]] = {}
    symbols = set()
    for entry in entries:
        if entry.sort == SYMBOL:
            symbols.add(entry.key)
        else:
            lines.setdefault(_line_start(entry.sort, entry.key), []).append(entry[2:])
    parts = [json.dumps({"place": place, "watched": watched, **header}).encode()]
    parts += [start + json.dumps(rest).encode() for start, rest in lines.items()]
    parts += [_line_start(SYMBOL, ""), " ".join(sorted(symbols)).encode(), b"\nend\n"]
    return _path(place), b"".join(parts)


def stamps(paths: Iterable[str]) -> dict[str, int]:
    found = {}
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            found[path] = 0
        else:
            found[path] = status.st_mtime_ns + status.st_ctime_ns + status.st_size + status.st_ino
    return found


def marker() -> str:
    """Every table watches this file, so one that was being made during `discard_all` does not count either."""
    return os.path.join(folder(), "discarded")


def discard_all() -> None:
    """Memories have changed. The tables are deleted, as they may hold words that are now forgotten."""
    with suppress(OSError):  # without the folder there are no tables
        with open(marker(), "w", encoding="ascii") as stream:
            stream.write(os.urandom(8).hex())
        for name in os.listdir(folder()):
            if name.endswith(".table"):
                with suppress(OSError):
                    os.unlink(os.path.join(folder(), name))


def folder() -> str:
    """Inside `user.cache_folder()`, found without platformdirs, whose import costs half of Python's start-up."""
    if home := os.environ.get("AGENTMEM_HOME"):
        return os.path.join(home, "cache", "triggers")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA", ""), "agentmem", "Cache", "triggers")
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "agentmem", "triggers")


def _path(place: str) -> str:
    return os.path.join(folder(), f"{FORMAT}-{zlib.crc32(place.encode()):08x}.table")


def _line_start(sort: str, key: str) -> bytes:
    return f"\n{sort} {json.dumps(key)} ".encode()
