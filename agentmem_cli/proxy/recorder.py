"""Writing turns back to the workspace, on a thread of its own, so that no client waits for a lock or for git."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.live.api import NEARLY_FULL
from agentmem_cli.proxy import token_totals
from agentmem_cli.proxy.conversations import ProxiedConversation
from agentmem_cli.proxy.failures import fail_open
from agentmem_cli.proxy.model_requests import ModelRequest
from agentmem_cli.proxy.protocols.parts import ModelReply, Part
from agentmem_cli.proxy.token_totals import TokenTotals
from agentmem_cli.proxy.transcript import messages_of
from agentmem_cli.proxy.workspaces import Workspaces

GATHER_SECONDS = 0.2  # for which turns collect, so that a tool loop is one write
RETRY_WAIT = 30.0  # seconds for which half a reply waits to be replaced by a whole one
MOST_TRACKED = 200  # conversations whose progress is kept; one that is forgotten is merely compared with its file again


@dataclass
class _Progress:
    ids: set[str] = field(default_factory=set)  # of the messages that are stored or queued
    calls: dict[str, Part] = field(default_factory=dict)  # of the last reply, where requests hold no history
    is_full: bool = False


@dataclass
class _Batch:
    conversation: ProxiedConversation
    client: str
    parent: str
    due: float  # when a reply that was cut off is written after all
    messages: list[Message] = field(default_factory=list)
    is_compacting: bool = False
    has_filled_up: bool = False
    answered: bool = False


class TurnRecorder:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._progress: OrderedDict[str, _Progress] = OrderedDict()
        self._queued: dict[str, _Batch] = {}
        self._cut_off: dict[str, _Batch] = {}
        self._spent: dict[str, TokenTotals] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="agentmem-recorder", daemon=True)
        self._thread.start()

    def resumed(self, conversation: ProxiedConversation) -> None:
        """The client has retried or gone on, and its history now says what it kept of a reply that was cut off."""
        with self._lock:
            self._cut_off.pop(conversation.key, None)

    def record(
        self,
        request: ModelRequest,
        conversation: ProxiedConversation,
        reply: ModelReply,
        is_full: bool,
        is_latest: bool,
    ) -> None:
        said = reply.parts if request.purpose == "turn" else []
        start = 0 if request.follows else conversation.examples
        with self._lock:
            progress = self._progress.setdefault(conversation.key, _Progress())
            self._progress.move_to_end(conversation.key)
            if len(self._progress) > MOST_TRACKED:
                self._progress.popitem(last=False)
            new = list(messages_of(request, said if reply.complete else [], start, progress.ids, progress.calls))
            progress.ids.update(message.id for message in new)
            batch = self._queued.setdefault(conversation.key, _Batch(conversation, request.client, request.parent, 0))
            batch.messages += new
            batch.is_compacting |= request.purpose == "compaction"
            batch.has_filled_up |= is_full and not progress.is_full
            if reply.complete:
                progress.is_full = is_full
                progress.calls = {part.call_id: part for part in said if part.kind == "call" and reply.id}
                batch.answered |= bool(new) and not any(part.kind == "call" for part in said)
            elif is_latest:
                half = list(messages_of(request, said, start, progress.ids, {}))
                due = time.monotonic() + RETRY_WAIT
                self._cut_off[conversation.key] = _Batch(conversation, request.client, request.parent, due, half)

    def count(self, workspace: str, spent: TokenTotals) -> None:
        with self._lock:
            self._spent[workspace] = self._spent.get(workspace, TokenTotals()) + spent

    def close(self) -> None:
        """Returns when everything is written."""
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(GATHER_SECONDS)
            with self._lock:
                due = [key for key, batch in self._cut_off.items() if is_last or batch.due < time.monotonic()]
                batches = [*self._queued.values(), *map(self._cut_off.pop, due)]
                spent, self._queued, self._spent = self._spent, {}, {}
            for batch in batches:
                if batch.messages or batch.is_compacting or batch.has_filled_up:
                    with fail_open("a turn was not recorded"):
                        self._write(batch)
            if spent:
                with fail_open("usage was not counted"):
                    token_totals.add(spent)

    def _write(self, batch: _Batch) -> None:
        session = batch.conversation.session
        try:
            memory = self._workspaces.of(batch.conversation)
            if memory.live.served_by_hooks(batch.parent or session):
                return
            memory.capture(Conversation(session, batch.client, messages=batch.messages))
        except Exception:
            with self._lock:
                self._progress.pop(batch.conversation.key, None)  # so that the next request's history makes up for it
            raise
        if batch.is_compacting:
            memory.live.before_compaction(conversation=session)
        elif batch.has_filled_up:
            memory.live.flush(conversation=session, reason=NEARLY_FULL)
        elif batch.answered:
            memory.live.turn_ended()
