"""Finding the conversation of a client that names none, by its messages, the reply that it follows, or its
signed thinking.

Two chats may open with the same words, so the link for an opening lists those that did, each with the ids of its
first messages. Only hashes are stored.
"""

import time
from typing import NamedTuple

from agentmem_cli.proxy.conversations import ConversationStore
from agentmem_cli.proxy.model_requests import ModelRequest, identified, part_ids
from agentmem_cli.proxy.protocols.parts import Part
from agentmem_cli.workspace.text import digest

COMPARED_MESSAGES = 12  # after the opening
MOST_BRANCHES = 200  # remembered for one opening
LONGEST_OPENING = 40  # replies that a first request may bring along, as examples or as an earlier history
LINK_WAIT = 0.5  # seconds


class Branch(NamedTuple):
    """One of the conversations that share an opening."""

    key: str
    ids: list[str]  # of its first messages after the opening


def of_first_request(scope: str, request: ModelRequest) -> str:
    return _fingerprint(scope, *part_ids(request.parts), *filter(None, [request.follows]))


def key_by_messages(store: ConversationStore, scope: str, parts: list[Part]) -> str:
    """The key of the conversation whose first request these messages go on from, or ""."""
    said = identified(parts)
    ids = [part_id for _, part_id in said]
    is_from_model = [part.is_from_model for part, _ in said]
    reply_starts = [at for at in range(1, len(said)) if is_from_model[at] and not is_from_model[at - 1]]
    for length in reply_starts[:LONGEST_OPENING] + reply_starts[LONGEST_OPENING:][-LONGEST_OPENING:]:
        opening = _fingerprint(scope, *ids[:length])
        branches = _branches(store, opening)
        if not branches:
            continue
        rest = ids[length : length + COMPARED_MESSAGES]
        # Among equals, the latest that has not gone on yet: its client may have reworded the reply.
        best = max(reversed(branches), key=lambda branch: (_common_length(branch.ids, rest), len(branch.ids) <= 1))
        if _common_length(best.ids, rest) < len(rest):
            with store.lock():
                note_branch(store, opening, best.key, rest)
        return best.key
    return ""


def key_to_retry(store: ConversationStore, opening: str, even_if_answered: bool) -> str:
    """The latest conversation with this opening, if it has gone no further, so that a request may be its retry."""
    branches = _branches(store, opening)
    latest = branches[-1].key if branches else ""
    most_messages = 1 if even_if_answered else 0
    has_gone_on = any(branch.key == latest and len(branch.ids) > most_messages for branch in branches)
    return "" if has_gone_on else latest


def note_branch(store: ConversationStore, opening: str, key: str, ids: list[str]) -> None:
    """To be called under the store's lock."""
    branches = _branches(store, opening)
    if any(branch.key == key and branch.ids[: len(ids)] == ids for branch in branches):
        return
    kept = [branch for branch in branches if branch.key != key or ids[: len(branch.ids)] != branch.ids]
    store.save_link(opening, {"branches": [*kept, Branch(key, ids)][-MOST_BRANCHES:]})


def key_by_reply_id(store: ConversationStore, scope: str, reply_id: str) -> str:
    """The key of the conversation that got this reply. A quick client is back before the reply has been noted."""
    deadline = time.monotonic() + LINK_WAIT
    while not (link := store.link(_fingerprint(scope, reply_id))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return str(link.get("key", ""))


def note_reply_id(store: ConversationStore, scope: str, reply_id: str, key: str) -> None:
    store.save_link(_fingerprint(scope, reply_id), {"key": key})


def key_by_signature(store: ConversationStore, scope: str, parts: list[Part]) -> str:
    """The key of the conversation in which this one's thinking was signed, or ""."""
    return str(store.link(_first_signature(scope, parts)).get("key", ""))


def note_signature(store: ConversationStore, scope: str, parts: list[Part], key: str) -> None:
    signature = _first_signature(scope, parts)
    if signature and not store.link(signature):
        store.save_link(signature, {"key": key})


def _first_signature(scope: str, parts: list[Part]) -> str:
    return next((_fingerprint(scope, part.text) for part in parts if part.kind == "thinking" and part.text), "")


def _fingerprint(scope: str, *texts: str) -> str:
    return digest(scope, *texts, length=24)


def _branches(store: ConversationStore, opening: str) -> list[Branch]:
    return [Branch(key, ids) for key, ids in store.link(opening).get("branches", [])]


def _common_length(ours: list[str], theirs: list[str]) -> int:
    pairs = list(zip(ours, theirs, strict=False))
    return next((at for at, (our, their) in enumerate(pairs) if our != their), len(pairs))
