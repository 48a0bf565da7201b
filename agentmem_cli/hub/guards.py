"""Checks on every request (Host, Origin and size), and the security headers of every response."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentmem_cli.hub.api import envelope
from agentmem_cli.hub.server import HttpError, Server, is_loopback
from agentmem_cli.network import address_of, hostname_in
from agentmem_cli.workspace.limits import MIB

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guards:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app, self._server = app, server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reason = self._reason_to_refuse(scope["method"], Headers(scope=scope)) if scope["type"] == "http" else ""
        if not reason:
            await self._app(scope, receive, send_guarded)
        elif envelope.is_api(scope["path"]):
            await envelope.failure(403, reason)(scope, receive, send_guarded)
        else:
            await PlainTextResponse(reason, 403)(scope, receive, send_guarded)

    def _reason_to_refuse(self, method: str, headers: Headers) -> str:
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            return "this server does not answer to that host name: start it with --allow-host NAME"
        is_foreign = headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
        is_foreign |= headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign and method not in ("GET", "HEAD"):
            return "requests from another site's pages are refused"
        return ""

    def _answers_to(self, host: str) -> bool:
        """This stops DNS rebinding: a page whose own name points at this machine could otherwise read the answers."""
        name = hostname_in(f"//{host}")
        if not name:
            return False
        if is_loopback(name) or name in (self._server.host.lower(), *self._server.allowed_hosts):
            return True
        return self._server.is_exposed and address_of(name) is not None


async def read_body(request: Request, limit: int) -> bytes:
    """The size is checked as it arrives, since a chunked request has no Content-Length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HttpError(413, f"the request is larger than {limit // MIB} MiB")
    return bytes(body)
