"""Printing. Data goes to stdout and all else to stderr, and memory is always text: never an escape or markup."""

import dataclasses
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
    pairs = ((span, "") if isinstance(span, str) else span for span in spans)
    pieces = (
        f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m" if coloured and style else printable(text)
        for text, style in pairs
    )
    stream.write("".join(pieces) + "\n")


def as_json(value: object, indent: int | None = None) -> None:
    """Anything with a `to_json` method is written as that, and any other dataclass as its fields."""
    indent = 2 if indent is None and sys.stdout.isatty() else indent or None
    sys.stdout.write(json.dumps(value, default=_plain, indent=indent) + "\n")


def _plain(value: object) -> object:
    if hasattr(value, "to_json"):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value)


def table(rows: Sequence[Sequence[str]], styles: Sequence[str] = ("cyan",)) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)] if rows else []
    for row in rows:
        cells = [cell.ljust(width + 2) for cell, width in zip(row, widths, strict=False)] + [row[-1]]
        out(*zip(cells, [*styles, *[""] * len(cells)], strict=False))


def diff(text: str) -> None:
    for line in text.split("\n"):
        out((line, {"+": "green", "-": "red", "@": "dim"}.get(line[:1], "")))


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> bool:
    """Nothing prompts without a terminal: there, only `--yes` confirms."""
    if yes:
        return True
    if not is_interactive():
        raise UsageError(f"{question} Add --yes to confirm.")
    import typer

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
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            note(f"warning: {message}", "yellow")


def prepare_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def finish_streams() -> None:
    if sys.stdout.closed:  # the MCP SDK closes it when its client leaves
        return
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough; Python would try again at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
