"""Printing. Data goes to stdout and all else to stderr, and memory is always text: never an escape or markup."""

import dataclasses
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import zip_longest
from typing import TextIO

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace.text import counted as counted
from agentmem_cli.workspace.text import printable

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36, "mark": "1;33"}

Span = str | tuple[str, str]  # text, or text and its style


def out(*spans: Span) -> None:
    _write(sys.stdout, spans)


def note(text: str, style: str = "dim") -> None:
    sys.stdout.flush()  # so that the two streams stay in order in one pipe
    _write(sys.stderr, [(text, style)])


def _write(stream: TextIO, spans: Sequence[Span]) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    pieces = []
    for span in spans:
        text, style = (span, "") if isinstance(span, str) else span
        text = printable(text)
        pieces.append(f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if coloured and style else text)
    stream.write("".join(pieces) + "\n")


def dotted(*parts: str) -> str:
    """The parts that are not empty, with a dot between them."""
    return " · ".join(filter(None, parts))


def as_json(value: object, one_line: bool = False) -> None:
    """Anything with a `to_json` method is written as that, and any other dataclass as its fields."""
    indent = 2 if sys.stdout.isatty() and not one_line else None
    sys.stdout.write(json.dumps(value, default=_plain, indent=indent) + "\n")


def _plain(value: object) -> object:
    if hasattr(value, "to_json"):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value)


def table(rows: Sequence[Sequence[str]], styles: Sequence[str] = ("cyan",)) -> None:
    """`styles` are those of the first columns. The last column is not padded."""
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    for *padded, last in rows:
        cells = [*map(str.ljust, padded, widths), last]
        out(*zip_longest(cells, styles[: len(cells)], fillvalue=""))


def skipped(paths_by_reason: dict[str, list[str]], noun: str = "file") -> None:
    for reason, paths in paths_by_reason.items():
        some = ", ".join([*paths[:3], "…"] if len(paths) > 3 else paths)
        note(f"  skipped {counted(len(paths), noun)}, {reason}: {some}", "yellow")


def diff(text: str) -> None:
    for line in text.split("\n"):
        out((line, {"+": "green", "-": "red", "@": "dim"}.get(line[:1], "")))


class _ForTerminal(io.StringIO):
    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    """On a terminal, what is printed within goes through the user's pager if it is more than a screenful."""
    if not sys.stdout.isatty():
        yield
        return
    import pydoc  # it finds the pager; both are slow to import, and a search prints through this module
    import shutil

    with redirect_stdout(_ForTerminal()) as printed:
        yield
    text = printed.getvalue()
    if text.count("\n") < shutil.get_terminal_size().lines:
        sys.stdout.write(text)
    else:
        os.environ.setdefault("LESS", "FRX")  # as git does: keep the colours, and leave the text on the screen
        pydoc.pager(text)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> bool:
    """Nothing prompts without a terminal: there, only `--yes` confirms."""
    if yes:
        return True
    if not is_interactive():
        raise UsageError(f"{question} Add --yes to confirm.")
    import typer  # a search prints through this module, and starts without Typer or Rich

    return typer.confirm(printable(question), err=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """A bar on a terminal, to be called with what is done and the total; elsewhere None."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class Warnings(logging.Handler):
    """Prints what the library warns of, each thing once."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._seen:
            self._seen.add(message)
            note(f"warning: {message}", "yellow")


def prepare_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def finish_streams(ignore: type[OSError] = BrokenPipeError) -> None:
    if sys.stdout.closed:  # the MCP SDK closes it when its client leaves
        return
    try:
        sys.stdout.flush()
    except ignore:  # `| head` has seen enough; Python would try again at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
