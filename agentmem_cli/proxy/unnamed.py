"""Finding the conversation of a client that names none, by its messages, the reply that it follows, or its
signed thinking.

Two chats may open with the same words, so the link for an opening lists those that did, each with the ids of its
first messages. Only hashes are stored.
"""

import time

from agentmem_cli.proxy.frozen import Store
from agentmem_cli.proxy.protocols.parts import Part
from agentmem_cli.proxy.turns import ids_of
from agentmem_cli.workspace.text import digest

COMPARED = 12  # messages after the opening
ALIKE = 50  # conversations remembered for one opening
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
        if alike := store.link(opening):
            key = max(reversed(alike), key=lambda key: _shared(alike[key], rest))
            if _shared(alike[key], rest) < len(rest):
                with store.lock():
                    note(store, opening, key, rest)
            return key
    return ""


def _shared(ours: list[str], theirs: list[str]) -> int:
    pairs = list(zip(ours, theirs, strict=False))
    return next((at for at, (our, their) in enumerate(pairs) if our != their), len(pairs))


def retried(store: Store, opening: str, even_if_answered: bool) -> str:
    """The latest conversation with this opening, if it has gone no further, so that a request may be its retry."""
    key, rest = next(reversed(store.link(opening).items()), ("", []))
    return key if len(rest) <= even_if_answered else ""


def note(store: Store, opening: str, key: str, rest: list[str]) -> None:
    """To be called under the store's lock."""
    alike = store.link(opening) | {key: rest}
    store.save_link(opening, dict(list(alike.items())[-ALIKE:]))


def note_first_reply(store: Store, opening: str, key: str, reply: list[str]) -> None:
    with store.lock():
        if len(store.link(opening).get(key, [])) <= 1:
            note(store, opening, key, reply[:1])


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
