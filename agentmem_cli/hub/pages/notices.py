"""What a page says about the form that led to it."""

import logging
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from starlette.responses import Response

from agentmem_cli.workspace.assets import Asset

# The library's errors often end by naming a command. These are the commands whose work the Hub's own pages do.
_COMMAND_HINT = re.compile(
    r"[:;] [^:;`]*+`agentmem (?:list|review|share|unshare|retire|restore|equip|code search)\b.*", re.S
)
_STARTS_WITH_WORD = re.compile(r"[a-z]++[ ,]")


class Notice(NamedTuple):
    text: str
    tone: Literal["good", "warn", "bad"] = "good"
    assets: Sequence[Asset] = ()  # linked below the text
    lines: Sequence[str] = ()  # listed below the text
    undo: str = ""  # a key of the sign-in's `undoable`


class RefusedForm(NamedTuple):
    """A form is shown again with what was typed in it, and with the reason beside it."""

    name: str
    problem: str
    fields: Mapping[str, str]


class Answer(NamedTuple):
    """All that a form led to."""

    response: Response
    notices: list[Notice]
    refused: RefusedForm | None


def sentence(message: object) -> str:
    """A message of the library as a sentence for a page. An id or a path at its start keeps its case."""
    text = _COMMAND_HINT.sub("", str(message))
    if _STARTS_WITH_WORD.match(text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


@contextmanager
def logged_warnings() -> Iterator[list[Notice]]:
    """Gathers what the library warns of in this thread, which the command line would print."""
    handler, logger = _ThreadWarnings(), logging.getLogger("agentmem")
    logger.addHandler(handler)
    try:
        yield handler.notices
    finally:
        logger.removeHandler(handler)


class _ThreadWarnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notices: list[Notice] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        notice = Notice(sentence(record.getMessage()), "warn")
        if record.thread == self._thread and notice not in self.notices:
            self.notices.append(notice)
