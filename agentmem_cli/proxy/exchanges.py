"""A request to a model and its reply, from the moment it is understood until it is written down. None of it runs on
the event loop."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mitmproxy.http import Request, Response

from agentmem_cli.live.context_window import DUE_SHARE
from agentmem_cli.proxy import decoding
from agentmem_cli.proxy.conversations import Store
from agentmem_cli.proxy.faults import tolerated
from agentmem_cli.proxy.injection import Caller, Equipped, Equipper
from agentmem_cli.proxy.json_body import Body
from agentmem_cli.proxy.model_requests import understand
from agentmem_cli.proxy.protocols import Api
from agentmem_cli.proxy.protocols.parts import Reply
from agentmem_cli.proxy.recorder import Recorder
from agentmem_cli.proxy.routing import Address
from agentmem_cli.proxy.settings import Settings
from agentmem_cli.proxy.token_totals import Totals
from agentmem_cli.proxy.workspaces import Workspaces
from agentmem_cli.workspace.text import one_line, printable

LONG_WINDOW = 1_000_000

Report = Callable[[str, Totals], None]  # takes the line for a request, and what it cost


@dataclass(eq=False)
class Exchange:
    equipped: Equipped
    window: int
    received: bytearray = field(default_factory=bytearray)
    is_latest: bool = True  # of its conversation

    def tee(self, chunk: bytes) -> bytes:
        # Nothing that can fail belongs here: mitmproxy would drop the chunk, and tell the client nothing.
        if len(self.received) < decoding.LARGEST_BODY:
            self.received += chunk
        return chunk


class Exchanges:
    def __init__(self, settings: Settings, workspaces: Workspaces, store: Store, report: Report) -> None:
        self._window, self._workspaces, self._report = settings.window, workspaces, report
        self._equipper = Equipper(workspaces, store, settings.recall)
        self._recorder = Recorder(workspaces)
        self._latest: dict[str, Exchange] = {}  # of each conversation that waits for a reply

    def open(self, request: Request, api: Api, address: Address, caller: Caller) -> Exchange:
        """Equip the request. If this raises, the request is as it came."""
        body = Body(decoding.decompressed(request.raw_content or b"", request.headers.get("content-encoding", "")))
        equipped = self._equipper.equip(understand(api, body, address, request.path, request.headers), caller)
        if equipped.content is not None:
            request.headers.pop("content-encoding", None)  # compressing it again can take seconds
            request.content = equipped.content
        is_long = "context-1m" in request.headers.get("anthropic-beta", "")
        exchange = Exchange(equipped, self._window or (LONG_WINDOW if is_long else api.WINDOW))
        if equipped.frozen and equipped.turn.purpose != "side":
            if overtaken := self._latest.get(equipped.frozen.key):
                overtaken.is_latest = False
            self._latest[equipped.frozen.key] = exchange
            self._recorder.resumed(equipped.frozen)
        return exchange

    def settle(self, exchange: Exchange, response: Response | None, error: str) -> None:
        equipped, reply = exchange.equipped, Reply()
        turn, frozen, failed = equipped.turn, equipped.frozen, response is not None and response.status_code >= 300
        if response and not failed:
            with tolerated("a reply could not be read"):
                plain = decoding.decompressed(bytes(exchange.received), response.headers.get("content-encoding", ""))
                reply = turn.api.reply(decoding.records(plain))
                self._equipper.note(equipped, reply)
        counts = (reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens)
        spent = Totals(1, 0 if failed or not response else equipped.tokens, *counts)
        if frozen and frozen.workspace and turn.purpose != "side" and (turn.purpose == "compaction" or not failed):
            is_full = reply.input_tokens + reply.output_tokens > DUE_SHARE * exchange.window
            self._recorder.record(turn, frozen, reply, is_full, exchange.is_latest)
        if frozen and exchange.is_latest and turn.purpose != "side":
            self._latest.pop(frozen.key, None)
        if workspace := frozen and frozen.workspace:
            self._recorder.count(workspace, spent)
        outcome = str(response.status_code) if response else f"no reply ({error or 'the proxy stopped'})"
        outcome += " cut off" if response and not failed and not reply.complete else ""
        words = (self._workspaces.agent(turn.address), turn.body.fields.get("model"), turn.purpose, outcome)
        label = "  ".join(printable(one_line(str(word), 120)) for word in words if word)
        self._report(f"{label}  {spent.tokens}", spent)

    def close(self) -> None:
        self._equipper.close()
        self._recorder.close()
