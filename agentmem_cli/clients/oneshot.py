"""A client as a plain model: one prompt in, one answer out, with no tools, hooks, servers or saved conversation.

Each client's package has a `oneshot` module that fits `OneShot`. The client signs in by itself, as it always does.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple, Protocol

from agentmem_cli.clients.records import Record, mapping

# Opens each call's instructions, so that agentmem's proxy can tell the call from a conversation.
PREAMBLE = "This is a single question from agentmem, not a conversation."

Done = CompletedProcess[str]

_FULL_WIDTH_OFFSET = 0xFEE0


@dataclass(frozen=True)
class Call:
    system: str
    prompt: str
    model: str  # "" for the client's cheap one
    output_tokens: int
    folder: Path  # empty, and where the program runs
    start: Callable[[Sequence[str], str, Mapping[str, str]], Done]

    def run(self, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None) -> Done:
        """Run the client's program."""
        return self.start(arguments, stdin, variables or {})

    def write(self, name: str, text: str) -> str:
        """Save a file in the call's folder, and give its path."""
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return str(file)


class Answer(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    is_cut_off: bool = False


class NoAnswer(Exception):
    """Holds what the client said instead."""


class OneShot(Protocol):
    PROGRAM: str
    RECIPIENT: str  # who gets the text, in words for the user
    CHEAP_MODEL: str  # the default, in words for the user
    LOG_IN: str  # how to sign in

    def ask(self, call: Call) -> Answer:
        """Raises NoAnswer."""


def json_object(text: str) -> Record:
    """The object that a program printed after any notices; empty if it printed none."""
    start = re.search(r"^\{", text, re.M)
    if start:
        with suppress(ValueError):
            return mapping(json.JSONDecoder().raw_decode(text, start.start())[0])
    return {}


def events_of(done: Done, kind: str) -> list[Record]:
    """The events of one type, from a program that prints one on each line."""
    events = map(json_object, done.stdout.split("\n"))
    return [event for event in events if event.get("type") == kind]


def complaint(done: Done) -> str:
    """What a program that gave no answer said: its first error, else its last line."""
    lines = (done.stderr.strip() or done.stdout.strip()).splitlines() or [f"it exited with {done.returncode}"]
    return next((line for line in lines if re.match(r"error\b|unknown ", line, re.I)), lines[-1])


def disguised(prompt: str, sign: str) -> str:
    """With the full-width twin of a sign that the client would act on, such as the `@` of `@path`."""
    return prompt.replace(sign, chr(ord(sign) + _FULL_WIDTH_OFFSET))


def undisguised(answer: str, sign: str) -> str:
    twin = ord(sign) + _FULL_WIDTH_OFFSET
    return re.sub(rf"(?i){chr(twin)}|\\u{twin:x}", sign, answer)  # JSON may have it as an escape
