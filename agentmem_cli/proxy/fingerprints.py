"""Finding the conversation of a client that names none, by its messages, the reply that it follows, or its
signed thinking.

Two chats may open with the same words, so the link for an opening lists those that did, each with the ids of its
first messages. Only hashes are stored.
"""

import time

from agentmem_cli.proxy.conversations import Store
from agentmem_cli.proxy.model_requests import ids_of
from agentmem_cli.proxy.protocols.parts import Part
from agentmem_cli.workspace.text import digest

COMPARED = 12  # messages after the opening
ALIKE = 200  # branches remembered for one opening
LONGEST_OPENING = 40  # replies that a first request may bring along, as examples or as an earlier history
LINK_WAIT = 0.5  # seconds


def marks(parts: list[Part]) -> list[str]:
    return list(filter(None, ids_of(parts)))


def opening_of(scope: str, said: list[str]) -> str:
    return digest(scope, *said, length=24)


def continued(store: Store, scope: str, parts: list[Part]) -> str:
    """The key of the conversation whose first request these messages go on from, or ""."""
    pairs = [(part, mark) for part, mark in zip(parts, ids_of(parts), strict=True) if mark]
    said = [mark for _, mark in pairs]
    starts = [at for at, (part, _) in enumerate(pairs) if part.is_models and at and not pairs[at - 1][0].is_models]
    for length in starts[:LONGEST_OPENING] + starts[LONGEST_OPENING:][-LONGEST_OPENING:]:
        opening, rest = opening_of(scope, said[:length]), said[length : length + COMPARED]
        if branches := _branches(store, opening):
            # Among equals, the latest that has not gone on yet: its client may have reworded the reply.
            key, known = max(reversed(branches), key=lambda branch: (_shared(branch[1], rest), len(branch[1]) <= 1))
            if _shared(known, rest) < len(rest):
                with store.lock():
                    note(store, opening, key, rest)
            return key
    return ""


def _branches(store: Store, opening: str) -> list[tuple[str, list[str]]]:
    return [(key, rest) for key, rest in store.link(opening).get("branches", [])]


def _shared(ours: list[str], theirs: list[str]) -> int:
    pairs = list(zip(ours, theirs, strict=False))
    return next((at for at, (our, their) in enumerate(pairs) if our != their), len(pairs))


def retried(store: Store, opening: str, even_if_answered: bool) -> str:
    """The latest conversation with this opening, if it has gone no further, so that a request may be its retry."""
    branches = _branches(store, opening)
    latest = branches[-1][0] if branches else ""
    return "" if any(key == latest and len(rest) > even_if_answered for key, rest in branches) else latest


def note(store: Store, opening: str, key: str, rest: list[str]) -> None:
    """To be called under the store's lock."""
    branches = _branches(store, opening)
    if not any(other == key and known[: len(rest)] == rest for other, known in branches):
        kept = [(other, known) for other, known in branches if other != key or rest[: len(known)] != known]
        store.save_link(opening, {"branches": [*kept, (key, rest)][-ALIKE:]})


def chained(store: Store, scope: str, reply_id: str) -> str:
    """The key of the conversation that got this reply. A quick client is back before the reply has been noted."""
    deadline = time.monotonic() + LINK_WAIT
    while not (link := store.link(digest(scope, reply_id, length=24))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return str(link.get("key", ""))


def note_chain(store: Store, scope: str, reply_id: str, key: str) -> None:
    store.save_link(digest(scope, reply_id, length=24), {"key": key})


def forked_from(store: Store, scope: str, parts: list[Part]) -> str:
    """The key of the conversation in which this one's thinking was signed, or ""."""
    return str(store.link(_first_signature(scope, parts)).get("key", ""))


def note_signature(store: Store, scope: str, parts: list[Part], key: str) -> None:
    if (signature := _first_signature(scope, parts)) and not store.link(signature):
        store.save_link(signature, {"key": key})


def _first_signature(scope: str, parts: list[Part]) -> str:
    return next((digest(scope, part.text, length=24) for part in parts if part.kind == "thinking" and part.text), "")
