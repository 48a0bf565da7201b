"""What each conversation was given, kept so that it gets the same bytes for as long as it lasts.

The files are read for every request and never held in memory, so that what is purged from them is gone at once.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agentmem_cli.workspace import user
from agentmem_cli.workspace.files import locked, read_state, write_atomic

KEPT_DAYS = 90  # after a conversation's last request


@dataclass
class ProxiedConversation:
    key: str
    session: str
    workspace: str = ""  # "" if none could be used when it began
    user: str = ""
    agent: str = ""
    project: str = ""
    task: str = ""
    host: str = ""  # by which its client knows the proxy
    secret: str = ""
    loadout: str = ""
    untouched: bool = False  # nothing is ever added to its requests
    recalls: dict[str, str] = field(default_factory=dict)  # by the prompt's id
    examples: int = 0  # parts that its first request brought along, and that nobody said in it

    @property
    def token(self) -> str:
        """Opens the search routes, as this conversation."""
        return self.key + self.secret


def folder() -> Path:
    return user.state_folder() / "proxy"


class ConversationStore:
    """`conversations` has a file for each, and `links` the fingerprints that lead to those that have no name."""

    def __init__(self) -> None:
        self._folder = folder()

    def load(self, key: str) -> ProxiedConversation | None:
        try:
            return ProxiedConversation(**self._read("conversations", key))
        except TypeError:
            return None

    def save(self, conversation: ProxiedConversation) -> None:
        write_atomic(self._path("conversations", conversation.key), _as_json(asdict(conversation)))

    def link(self, key: str) -> dict[str, Any]:
        return self._read("links", key)

    def save_link(self, key: str, link: dict[str, Any]) -> None:
        write_atomic(self._path("links", key), _as_json(link), durable=False)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with locked(self._folder / "lock", 10):
            yield

    def drop_expired(self) -> None:
        oldest = time.time() - KEPT_DAYS * 86400
        for path in [*self._folder.glob("conversations/*.json"), *self._folder.glob("links/*.json")]:
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / kind / f"{key}.json"

    def _read(self, kind: str, key: str) -> dict[str, Any]:
        path = self._path(kind, key)
        if state := read_state(path):
            with suppress(OSError):
                os.utime(path)
        return state


def _as_json(value: object) -> bytes:
    # The escape that `backslashreplace` writes for a lone surrogate is JSON's own.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
