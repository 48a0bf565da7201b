"""Secrets and `<private>` text, taken out before anything that we capture is written."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote, unquote

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.secret_detection import Secret, merged
from agentmem_cli.workspace.secret_detection import find_secrets as find_secrets
from agentmem_cli.workspace.text import well_formed

SHORTEST_REPEAT = 6  # A shorter value also stands in too many innocent places.
LONGEST_REPEAT = 2000

_REDACTED = re.compile(r"\[redacted ([\w-]++)\]")
_PRIVATE_TAG = re.compile(r"<(/?)private\s{0,10}>", re.I)
_collected: ContextVar[dict[str, str] | None] = ContextVar("collected secrets", default=None)


def redact(text: str, *, strict: bool = False) -> str:
    """The text without private parts, and with `[redacted KIND]` for each secret, wherever the text repeats it."""
    text = without_private(well_formed(text))
    secrets = find_secrets(text, strict=strict)
    if not secrets:
        return text
    values = {spelling: kind for kind, start, end in secrets for spelling in _spellings(text[start:end])}
    collected = _collected.get()
    if collected is not None:
        collected.update(values | collected)
    return replaced(text, secrets + find_repeats(text, values))


def warn_of_removals(typed: str, saved: str) -> None:
    """Tell a person what was taken out of the text that they typed."""
    removed = [f"a secret ({kind})" for kind in Counter(_REDACTED.findall(saved)) - Counter(_REDACTED.findall(typed))]
    if len(_PRIVATE_TAG.findall(saved)) < len(_PRIVATE_TAG.findall(typed)):
        removed.append("what was marked private")
    if removed:
        logging.getLogger("agentmem").warning("removed before saving: %s", ", ".join(removed))


def refuse_secrets(text: str, name: str) -> None:
    """The strict check of a text that is about to leave the machine. `name` says what it is, in the error."""
    secrets = find_secrets(text, strict=True)
    if secrets:
        kind = secrets[0].kind
        raise AgentmemError(f"nothing was sent: {name} holds what looks like a secret ({kind}): {remedy(secrets[0])}")


def remedy(secret: Secret) -> str:
    if secret.kind == "random-string":
        return "remove it or, if it is none, write `not a secret` after it"
    return "remove it, and rotate it if it was ever pushed"


@contextmanager
def collecting() -> Iterator[dict[str, str]]:
    """Gives the values that `redact` removes meanwhile, with their kinds.

    A transcript's reader redacts in several places, and also what it then drops, such as a file that the agent read.
    """
    values: dict[str, str] = {}
    token = _collected.set(values)
    try:
        yield values
    finally:
        _collected.reset(token)


def find_repeats(text: str, values: Mapping[str, str]) -> list[Secret]:
    """Every place of these values, in one pass however many they are."""
    lengths: dict[str, set[int]] = {}
    for value in values:
        lengths.setdefault(value[:SHORTEST_REPEAT], set()).add(len(value))
    found = []
    for start in range(len(text) if values else 0):
        for length in lengths.get(text[start : start + SHORTEST_REPEAT], ()):
            if kind := values.get(text[start : start + length]):
                found.append(Secret(kind, start, start + length))
    return found


def replaced(text: str, secrets: list[Secret]) -> str:
    pieces, position = [], 0
    for secret in merged(secrets):
        pieces += [text[position : secret.start], f"[redacted {secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]


def _spellings(value: str) -> list[str]:
    """The value as it would also stand in an address or in JSON."""
    spellings = (value, unquote(value), quote(value, safe=""), json.dumps(value)[1:-1])
    return [spelling for spelling in spellings if SHORTEST_REPEAT <= len(spelling) <= LONGEST_REPEAT]


def without_private(text: str) -> str:
    """Tags may nest, and one that is never closed hides the rest, unless it is merely named, in backticks."""
    kept, depth, position = [], 0, 0
    tags = list(_PRIVATE_TAG.finditer(text))
    last_closed = max((tag.start() for tag in tags if tag[1]), default=-1)
    for tag in tags:
        if tag.start() > last_closed and text[max(0, tag.start() - 1) : tag.end() + 1] == f"`{tag[0]}`":
            continue
        if not depth:
            kept.append(text[position : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])
