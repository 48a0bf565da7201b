"""Reading source files, and telling which ones to skip. Nothing here, or anywhere, runs them."""

import stat
from pathlib import Path

from agentmem_cli.codegraph.languages import UnusableError
from agentmem_cli.workspace.limits import MIB
from agentmem_cli.workspace.text import decode_text, unix_lines

LARGEST = MIB
MINIFIED_LINE = 250  # characters, on average over a file


def read(root: Path, path: str) -> str:
    file = root / path
    try:
        status = file.lstat()
        if stat.S_ISLNK(status.st_mode) or not file.resolve().is_relative_to(root):
            raise UnusableError("symbolic link")
        if not stat.S_ISREG(status.st_mode):
            raise UnusableError("not a regular file")
        with file.open("rb") as stream:
            return decoded(stream.read(LARGEST + 1))
    except (OSError, RuntimeError):  # a loop of links, before Python 3.13
        raise UnusableError("unreadable") from None


def decoded(data: bytes) -> str:
    if len(data) > LARGEST:
        raise UnusableError(f"larger than {LARGEST // MIB} MiB")
    # Searches and hooks read source files, and most are ASCII, which spares them the slow import of the decoder.
    text = unix_lines(data.decode()) if data.isascii() else decode_text(data)
    if "\0" in text:
        raise UnusableError("binary")
    return text


def is_minified(path: str, text: str) -> bool:
    return ".min." in path or (len(text) > 2000 and len(text) > MINIFIED_LINE * (text.count("\n") + 1))


def text_of(root: Path, path: str) -> str:
    """The file's text, or "" if it is missing or unusable."""
    try:
        return read(root, path)
    except UnusableError:
        return ""
