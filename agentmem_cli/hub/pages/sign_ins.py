"""Who is signed in, and what the Hub holds for each of them between two pages. A restart signs everyone out."""

import asyncio
import secrets
import threading
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from agentmem_cli.curate.batches import Batch
from agentmem_cli.hub.pages.notices import Answer, Notice, RefusedForm
from agentmem_cli.hub.server import Server
from agentmem_cli.hub.tenants import Tenant, safe_name
from agentmem_cli.network import same_secret

T = TypeVar("T")
MOST_SIGN_INS = 100  # for one token; the oldest then ends


@dataclass
class SignIn:
    token: str  # The id of the token that they signed in with, or "" for the link that `serve` printed.
    tenant: Tenant
    cookie: str = field(default_factory=secrets.token_urlsafe)
    csrf: str = field(default_factory=secrets.token_urlsafe)

    notices: list[Notice] = field(default_factory=list)  # for the next page
    refused: RefusedForm | None = None  # for the next page
    submissions: dict[str, asyncio.Future[Answer]] = field(default_factory=dict)  # the latest, by their digest
    undoable: dict[str, Batch] = field(default_factory=dict)  # the latest, by the key in their Undo button
    inbox_count: tuple[float, int] | None = None  # when it was counted, and the count


class SignIns:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._by_cookie: dict[str, SignIn] = {}
        self._lock = threading.Lock()

    def for_secret(self, secret: str) -> SignIn | None:
        """For the start-up link's key, or a user's token."""
        tenants = self.server.tenants
        if same_secret(secret, self.server.sign_in_key):
            return SignIn("", tenants.home)
        if token := self.server.tokens.find(secret):
            user = safe_name(token.user)
            own = [tenant for tenant in tenants.all() if tenant.user == user]
            return SignIn(token.id, own[0] if own else Tenant(tenants.home.team, user))
        return None

    def of_request(self, request: Request) -> SignIn | None:
        sign_in = self._by_cookie.get(request.cookies.get(_cookie_name(request), ""))
        if sign_in is None:
            return None
        if sign_in.token:
            is_valid = any(known.id == sign_in.token for known in self.server.tokens.all())
        else:
            is_valid = sign_in.tenant == self.server.tenants.home or sign_in.tenant in self.allowed_tenants(sign_in)
        return sign_in if is_valid else None

    def allowed_tenants(self, sign_in: SignIn) -> list[Tenant]:
        """The user's own workspaces. Without tokens anybody may act as any user, so then it is all of them."""
        tenants = self.server.tenants
        user = sign_in.tenant.user if sign_in.token else tenants.home.user
        return [tenant for tenant in tenants.all() if tenant.user == user or not self.server.needs_tokens()]

    def start(self, sign_in: SignIn, request: Request, response: Response) -> Response:
        """It takes the place of the browser's earlier sign-in, whose cookie and open forms stop working."""
        name = _cookie_name(request)
        with self._lock:
            self._by_cookie.pop(request.cookies.get(name, ""), None)
            self._by_cookie[sign_in.cookie] = sign_in
            with_same_token = [other for other in self._by_cookie.values() if other.token == sign_in.token]
            for old in with_same_token[:-MOST_SIGN_INS]:
                del self._by_cookie[old.cookie]
        response.set_cookie(name, sign_in.cookie, httponly=True, secure=request.url.scheme == "https")
        return response

    def end(self, sign_in: SignIn, request: Request, response: Response) -> Response:
        with self._lock:
            self._by_cookie.pop(sign_in.cookie, None)
        response.delete_cookie(_cookie_name(request))
        return response


def keep_latest(entries: dict[str, T], most: int) -> None:
    for key in list(entries)[:-most]:
        entries.pop(key, None)


def _cookie_name(request: Request) -> str:
    return f"agentmem-{request.url.port or 80}"  # a browser shares cookies among a host's ports
