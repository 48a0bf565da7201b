"""The application, and the process that serves it."""

import socket
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.types import ASGIApp

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.api import routes as api
from agentmem_cli.hub.guards import Guards
from agentmem_cli.hub.pages import routes as pages
from agentmem_cli.hub.server import Server
from agentmem_cli.network import listening_socket, reached_at


def application(server: Server) -> ASGIApp:
    return Guards(Starlette(routes=[*api.routes(server), *pages.routes(server)]), server)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = listening_socket(host, port)
    except (OSError, UnicodeError) as error:
        raise AgentmemError(f"cannot listen on {host}, port {port}: {error}; try another --port or --host") from error
    # Headers and body leave in two writes. Without this, the second waits 40 ms for the first's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://{reached_at(*listener.getsockname()[:2])}"


def run(server: Server, listener: socket.socket) -> None:
    # No access log: it would hold the sign-in key, and what people search for.
    config = uvicorn.Config(
        application(server), ws="none", access_log=False, log_level="warning", timeout_graceful_shutdown=30
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
