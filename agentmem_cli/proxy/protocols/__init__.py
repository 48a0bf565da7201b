"""The three model APIs. Each is a module that satisfies `Api`."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from agentmem_cli.clients.records import Record
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.protocols import chat, messages, responses
from agentmem_cli.proxy.protocols.parts import ModelReply, Part


class Api(Protocol):
    ENDINGS: tuple[str, ...]  # of its paths
    WINDOW: int  # tokens, for a user who has not said

    def history(self, fields: Record) -> Iterator[Part]:
        """Raises ValueError if this is not a request of the API."""

    def equip(self, body: JsonBody, loadout: str) -> None:
        """Add to the end of the system prompt."""

    def attach(self, body: JsonBody, prompt: Part, recalled: str) -> None:
        """Add to the end of a prompt."""

    def reply(self, records: Iterable[Record]) -> ModelReply: ...


APIS: tuple[Api, ...] = (messages, chat, responses)


def api_at(path: str) -> Api | None:
    path = path.partition("?")[0].rstrip("/")
    return next((api for api in APIS if path.endswith(api.ENDINGS)), None)
