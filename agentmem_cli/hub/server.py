"""The state that all requests share. A restart loses no memory, which is all in files."""

import asyncio
import logging
import secrets
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from agentmem_cli.errors import AgentmemError, BrokenFileError, ConflictError, DeniedError, NotFoundError, UsageError
from agentmem_cli.hub.distillers import Distillers
from agentmem_cli.hub.tenants import Tenants
from agentmem_cli.hub.tokens import Tokens
from agentmem_cli.network import address_of

T = TypeVar("T")
WORKERS = 8

_STATUSES = {UsageError: 400, DeniedError: 403, NotFoundError: 404, ConflictError: 409, BrokenFileError: 409}


@dataclass
class Server:
    tenants: Tenants
    tokens: Tokens
    host: str = "127.0.0.1"
    allowed_hosts: frozenset[str] = frozenset()
    sign_in_key: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    started: float = field(default_factory=time.monotonic)
    distillers: Distillers = field(default_factory=Distillers)

    def __post_init__(self) -> None:
        self._workers = ThreadPoolExecutor(WORKERS, "worker")
        self._has_had_tokens = bool(self.tokens.all())
        if self.is_exposed and not self._has_had_tokens:
            raise UsageError("beyond loopback every request needs a token: run `agentmem serve token add USER` first")

    @property
    def is_exposed(self) -> bool:
        """Reachable from other machines, directly or through a proxy."""
        return not all(map(is_loopback, (self.host, *self.allowed_hosts)))

    def needs_tokens(self) -> bool:
        """This stays true until a restart, so that revoking the last token does not let everyone in."""
        self._has_had_tokens = self._has_had_tokens or bool(self.tokens.all())
        return self._has_had_tokens

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._workers.submit(work))


class HttpError(AgentmemError):
    """A request that is answered with this status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def log_exception(path: str) -> None:
    """The command's log handler prints only the message, so put the traceback there."""
    logging.getLogger("agentmem").error("%s failed\n%s", path, traceback.format_exc())


def status_of(error: AgentmemError, default: int) -> int:
    if isinstance(error, HttpError):
        return error.status
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), default)


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host == "localhost"
