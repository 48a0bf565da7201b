"""The mitmproxy addon. Its hooks run on the one event loop that carries every stream, so they only hand work over."""

import asyncio
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mitmproxy import connection, ctx
from mitmproxy.flow import Error
from mitmproxy.http import HTTPFlow, Response
from mitmproxy.proxy.mode_specs import ReverseMode

from agentmem_cli.network import authority
from agentmem_cli.proxy import refusals, routing, search_routes
from agentmem_cli.proxy.conversations import ConversationStore
from agentmem_cli.proxy.exchanges import Exchange, Exchanges, Reporter
from agentmem_cli.proxy.failures import fail_open
from agentmem_cli.proxy.injection import Peer
from agentmem_cli.proxy.protocols import Api, api_at
from agentmem_cli.proxy.routing import RequestOptions
from agentmem_cli.proxy.settings import Settings, is_loopback
from agentmem_cli.proxy.workspaces import Workspaces

WORKERS = 32  # most only wait for a loadout, and must not keep out the requests that have theirs
IDLE_SECONDS = 3600  # a model may think for longer than mitmproxy's ten minutes before it sends a byte

_AUTHORITY = re.compile(r"[\w.:\[\]-]{1,260}", re.ASCII)


class Agentmem:
    def __init__(self, settings: Settings, chosen: Mapping[str, str], report: Reporter) -> None:
        self._settings, self._workspaces, self._store = settings, Workspaces(chosen), ConversationStore()
        self._exchanges = Exchanges(settings, self._workspaces, self._store, report)
        self._workers = ThreadPoolExecutor(WORKERS, "agentmem")
        # Requests whose bodies are still to come. None stands for one to our own search routes.
        self._waiting: dict[str, tuple[Api, RequestOptions, Peer] | None] = {}
        self._open: dict[str, tuple[Exchange, HTTPFlow]] = {}
        self._admitted: set[str] = set()  # connections whose CONNECT had the token

    def running(self) -> None:
        options: Any = ctx.options
        options.update(connection_strategy="lazy", keep_host_header=True)
        if "tcp_timeout" in options and not options.has_changed("tcp_timeout"):
            options.update(tcp_timeout=IDLE_SECONDS)
        # This option would also wave through whatever comes to a reverse listener.
        if not any(mode.startswith("reverse:") for mode in options.mode):
            options.update(allow_hosts=self._settings.host_patterns)
        with fail_open("until that is mended, new conversations go without memory"):
            self._workspaces.choose(RequestOptions())
        self._workers.submit(self._store.drop_expired)

    def http_connect(self, flow: HTTPFlow) -> None:
        flow.response = refusals.tunnel_refusal(flow.request, self._settings.token)
        if flow.response is None:
            self._admitted.add(flow.client_conn.id)

    def client_disconnected(self, client: connection.Client) -> None:
        self._admitted.discard(client.id)

    def requestheaders(self, flow: HTTPFlow) -> None:
        request, is_reverse = flow.request, isinstance(flow.client_conn.proxy_mode, ReverseMode)
        is_to_us = is_reverse or (request.scheme == "http" and request.port == flow.client_conn.sockname[1])
        if is_to_us and request.path.startswith(search_routes.PREFIX):
            self._waiting[flow.id] = None
            return
        options = routing.take_options(request, from_path=is_reverse)
        peer = _peer(flow, is_reverse)
        flow.response = self._refusal(flow, options, is_reverse)
        if flow.response:
            return
        if is_reverse:
            routing.send_to(request, routing.upstream_for(request, self._settings))
        elif not any(re.match(host, f"{request.host}:{request.port}", re.I) for host in self._settings.host_patterns):
            return
        api = api_at(request.path)
        if api is None or options.memory.lower() == "off":
            return
        if request.method == "POST":
            self._waiting[flow.id] = api, options, peer
        elif request.headers.get("upgrade", "").lower() == "websocket":
            # Frames pass by the HTTP hooks. On this status Codex goes back to HTTP at once.
            flow.response = refusals.plain(426, "use HTTP for this route, not a websocket")

    async def request(self, flow: HTTPFlow) -> None:
        if flow.id not in self._waiting:
            return
        in_worker = asyncio.get_running_loop().run_in_executor
        waiting = self._waiting.pop(flow.id)
        if waiting is None:
            flow.response = refusals.plain(503, "memory could not be read")  # never upstream, whatever happens
            with fail_open("a search was not answered"):
                flow.response = await in_worker(
                    self._workers, search_routes.answer, flow.request, self._store, self._workspaces
                )
            return
        with fail_open("a request passed through untouched"):
            self._open[flow.id] = await in_worker(self._workers, self._exchanges.open, flow.request, *waiting), flow

    def responseheaders(self, flow: HTTPFlow) -> None:
        if flow.response and flow.response.raw_content is None:
            flow.response.stream = self._open[flow.id][0].tee if flow.id in self._open else True

    def response(self, flow: HTTPFlow) -> None:
        self._waiting.pop(flow.id, None)
        if flow.id in self._open:
            self._workers.submit(self._settle, self._open.pop(flow.id)[0], flow.response, flow.error)

    def error(self, flow: HTTPFlow) -> None:
        """Comes in place of `response` when either side hangs up."""
        self.response(flow)

    def websocket_message(self, flow: HTTPFlow) -> None:
        if flow.websocket:
            del flow.websocket.messages[:-1]  # or they pile up for as long as the socket lives

    def done(self) -> None:
        for _, flow in list(self._open.values()):
            self.response(flow)
        self._workers.shutdown()
        self._exchanges.close()

    def _settle(self, exchange: Exchange, response: Response | None, error: Error | None) -> None:
        with fail_open("a turn was not recorded"):
            self._exchanges.settle(exchange, response, error.msg if error else "")

    def _refusal(self, flow: HTTPFlow, options: RequestOptions, is_reverse: bool) -> Response | None:
        token = self._settings.token
        if is_reverse:
            return refusals.refusal(flow.request, options.token, token)
        return None if flow.client_conn.id in self._admitted else refusals.tunnel_refusal(flow.request, token)


def _peer(flow: HTTPFlow, is_reverse: bool) -> Peer:
    host = flow.request.host_header or ""
    if not is_reverse or not _AUTHORITY.fullmatch(host):
        host = authority(*flow.client_conn.sockname[:2])
    return Peer(host, is_loopback(flow.client_conn.peername[0]))
