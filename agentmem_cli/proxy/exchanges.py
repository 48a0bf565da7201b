"""A request to a model and its reply, from parsing to recording. None of it runs on the event loop."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mitmproxy.http import Request, Response

from agentmem_cli.live.context_window import WindowUsage
from agentmem_cli.proxy import decoding
from agentmem_cli.proxy.conversations import ConversationStore
from agentmem_cli.proxy.failures import fail_open
from agentmem_cli.proxy.injection import Injection, Injector, Peer
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.model_requests import parse_request
from agentmem_cli.proxy.protocols import Api
from agentmem_cli.proxy.protocols.parts import ModelReply
from agentmem_cli.proxy.recorder import TurnRecorder
from agentmem_cli.proxy.routing import RequestOptions
from agentmem_cli.proxy.settings import Settings
from agentmem_cli.proxy.token_totals import TokenTotals
from agentmem_cli.proxy.workspaces import Workspaces
from agentmem_cli.workspace.text import one_line, printable

LONG_WINDOW = 1_000_000

Reporter = Callable[[str, TokenTotals], None]  # takes the line for a request, and what it cost


@dataclass(eq=False)
class Exchange:
    injection: Injection
    window: int
    received: bytearray = field(default_factory=bytearray)
    is_latest: bool = True  # of its conversation

    def tee(self, chunk: bytes) -> bytes:
        """Keep a copy of a reply as it streams by."""
        # Nothing that can fail belongs here: mitmproxy would drop the chunk, and tell the client nothing.
        if len(self.received) < decoding.LARGEST_BODY:
            self.received += chunk
        return chunk


class Exchanges:
    def __init__(self, settings: Settings, workspaces: Workspaces, store: ConversationStore, report: Reporter) -> None:
        self._window, self._workspaces, self._report = settings.window, workspaces, report
        self._injector = Injector(workspaces, store, settings.recall)
        self._recorder = TurnRecorder(workspaces)
        self._latest: dict[str, Exchange] = {}  # of each conversation that waits for a reply

    def open(self, http: Request, api: Api, options: RequestOptions, peer: Peer) -> Exchange:
        """Add memory to the request. If this raises, the request is as it came."""
        body = JsonBody(decoding.decompressed(http.raw_content or b"", http.headers.get("content-encoding", "")))
        request = parse_request(api, body, options, http.path, http.headers)
        injection = self._injector.inject(request, peer)
        if injection.content is not None:
            http.headers.pop("content-encoding", None)  # compressing it again can take seconds
            http.content = injection.content
        usual_window = LONG_WINDOW if "context-1m" in http.headers.get("anthropic-beta", "") else api.WINDOW
        exchange = Exchange(injection, self._window or usual_window)
        conversation = injection.conversation
        if conversation and request.purpose != "side":
            if overtaken := self._latest.get(conversation.key):
                overtaken.is_latest = False
            self._latest[conversation.key] = exchange
            self._recorder.resumed(conversation)
        return exchange

    def settle(self, exchange: Exchange, response: Response | None, error: str) -> None:
        request, conversation = exchange.injection.request, exchange.injection.conversation
        was_refused = response is not None and response.status_code >= 300
        reply, injected = ModelReply(), 0
        outcome = str(response.status_code) if response else f"no reply ({error or 'the proxy stopped'})"
        if response and not was_refused:
            reply, injected = self._read_reply(exchange, response), exchange.injection.tokens
            if not reply.complete:
                outcome += " cut off"
        counts = (reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens)
        spent = TokenTotals(1, injected, *counts)

        if conversation and request.purpose != "side":
            if conversation.workspace and (request.purpose == "compaction" or not was_refused):
                usage = WindowUsage(reply.input_tokens + reply.output_tokens, exchange.window)
                self._recorder.record(request, conversation, reply, usage.due, exchange.is_latest)
            if exchange.is_latest:
                self._latest.pop(conversation.key, None)
        if conversation and conversation.workspace:
            self._recorder.count(conversation.workspace, spent)
        words = (self._workspaces.agent(request.options), request.body.fields.get("model"), request.purpose, outcome)
        label = "  ".join(printable(one_line(str(word), 120)) for word in words if word)
        self._report(f"{label}  {spent.tokens}", spent)

    def close(self) -> None:
        self._injector.close()
        self._recorder.close()

    def _read_reply(self, exchange: Exchange, response: Response) -> ModelReply:
        reply = ModelReply()
        with fail_open("a reply could not be read"):
            plain = decoding.decompressed(bytes(exchange.received), response.headers.get("content-encoding", ""))
            reply = exchange.injection.request.api.reply(decoding.records(plain))
            self._injector.note_reply(exchange.injection, reply)
        return reply
