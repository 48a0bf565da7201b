"""Writing turns back to the workspace, on a thread of its own, so that no client waits for a lock or for git."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.proxy import token_totals
from agentmem_cli.proxy.conversations import Frozen
from agentmem_cli.proxy.faults import tolerated
from agentmem_cli.proxy.model_requests import Turn
from agentmem_cli.proxy.protocols.parts import Part, Reply
from agentmem_cli.proxy.token_totals import Totals
from agentmem_cli.proxy.transcript import messages_of
from agentmem_cli.proxy.workspaces import Workspaces

COMPACTING, NEARLY_FULL = "before compaction", "with the context nearly full"
GATHER = 0.2  # seconds for which turns collect, so that a tool loop is one write
RETRY_WAIT = 30.0  # seconds for which half a reply waits to be replaced by a whole one
REMEMBERED = 200  # conversations whose progress is kept; one that is forgotten is merely compared with its file again


@dataclass
class _Progress:
    ids: set[str] = field(default_factory=set)  # of the messages that are stored or queued
    calls: dict[str, Part] = field(default_factory=dict)  # of the last reply, where requests hold no history
    is_full: bool = False


@dataclass
class _Batch:
    frozen: Frozen
    client: str
    parent: str
    due: float
    messages: list[Message] = field(default_factory=list)
    flush: str = ""  # why
    answered: bool = False


class Recorder:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._progress: OrderedDict[str, _Progress] = OrderedDict()
        self._queued: dict[str, _Batch] = {}
        self._cut_off: dict[str, _Batch] = {}
        self._spent: dict[str, Totals] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="agentmem-recorder", daemon=True)
        self._thread.start()

    def resumed(self, frozen: Frozen) -> None:
        """The client has retried or gone on, and its history now says what it kept of a reply that was cut off."""
        with self._lock:
            self._cut_off.pop(frozen.key, None)

    def record(self, turn: Turn, frozen: Frozen, reply: Reply, is_full: bool, is_latest: bool) -> None:
        said = reply.parts if turn.purpose == "turn" else []
        start = 0 if turn.follows else frozen.examples
        with self._lock:
            progress = self._progress.setdefault(frozen.key, _Progress())
            self._progress.move_to_end(frozen.key)
            if len(self._progress) > REMEMBERED:
                self._progress.popitem(last=False)
            new = list(messages_of(turn, said if reply.complete else [], start, progress.ids, progress.calls))
            progress.ids.update(message.id for message in new)
            batch = self._queued.setdefault(frozen.key, _Batch(frozen, turn.client, turn.parent, 0))
            batch.messages += new
            if turn.purpose == "compaction" or (is_full and not progress.is_full):
                batch.flush = COMPACTING if turn.purpose == "compaction" else batch.flush or NEARLY_FULL
            if reply.complete:
                progress.is_full = is_full
                progress.calls = {part.call_id: part for part in said if part.kind == "call" and reply.id}
                batch.answered |= bool(new) and not any(part.kind == "call" for part in said)
            elif is_latest and (half := list(messages_of(turn, said, start, progress.ids, {}))):
                self._cut_off[frozen.key] = _Batch(
                    frozen, turn.client, turn.parent, time.monotonic() + RETRY_WAIT, half
                )

    def count(self, workspace: str, spent: Totals) -> None:
        with self._lock:
            self._spent[workspace] = self._spent.get(workspace, Totals()) + spent

    def close(self) -> None:
        """Returns when everything is written."""
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(GATHER)
            with self._lock:
                due = [key for key, batch in self._cut_off.items() if is_last or batch.due < time.monotonic()]
                batches = [*self._queued.values(), *map(self._cut_off.pop, due)]
                spent, self._queued, self._spent = self._spent, {}, {}
            for batch in batches:
                if batch.messages or batch.flush:
                    with tolerated("a turn was not recorded"):
                        self._write(batch)
            if spent:
                with tolerated("usage was not counted"):
                    token_totals.add(spent)

    def _write(self, batch: _Batch) -> None:
        session = batch.frozen.session
        try:
            memory = self._workspaces.of(batch.frozen)
            if memory.live.served_by_hooks(batch.parent or session):
                return
            memory.capture(Conversation(session, batch.client, messages=batch.messages))
        except Exception:
            with self._lock:
                self._progress.pop(batch.frozen.key, None)  # so that the next request's history makes up for it
            raise
        if batch.flush:
            memory.live.flush(conversation=session, reason=batch.flush)
            if batch.flush == COMPACTING:
                memory.live.compacted(session)
        elif batch.answered:
            memory.live.distill_soon()
