"""Reading memory for a client that waits: one read at a time, and never for long."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from agentmem_cli.loadout.render import Loadout
from agentmem_cli.memory import Memory
from agentmem_cli.proxy import search_routes, tool_results
from agentmem_cli.proxy.conversations import ProxiedConversation
from agentmem_cli.proxy.model_requests import ModelRequest

T = TypeVar("T")
LOADOUT_WAIT, RECALL_WAIT = 20.0, 3.0  # seconds
NO_TOOLS_GUIDE = "You cannot search this memory yourself. The user can, with `agentmem search`."


class MemoryReader:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "agentmem-reader")
        self._queued: dict[tuple[str, ...], Future[Loadout]] = {}
        self._lock = threading.Lock()

    def loadout(self, memory: Memory, conversation: ProxiedConversation, request: ModelRequest) -> Loadout:
        """Conversations that start together share one rendering, in which each then gets its own token."""
        blank = replace(conversation, key="", secret="x" * len(conversation.token))
        guide = search_routes.guide(blank) if request.has_tools else NO_TOOLS_GUIDE
        identity = (
            conversation.workspace,
            conversation.user,
            conversation.agent,
            conversation.project,
            conversation.task,
            request.client,
            request.folder,
            guide,
        )

        def render() -> Loadout:
            with self._lock:
                del self._queued[identity]  # whoever comes now may have written something since
            loadout = memory.live.loadout(guide=guide, client=request.client)
            return loadout if request.has_tools or loadout.items else replace(loadout, body="")

        with self._lock:
            if identity not in self._queued:
                self._queued[identity] = self._thread.submit(render)
            rendering = self._queued[identity]
        shared = _within(LOADOUT_WAIT, rendering)
        return replace(shared, body=shared.body.replace(search_routes.guide(blank), search_routes.guide(conversation)))

    def recall(self, memory: Memory, prompt: str, session: str) -> str:
        return _recalled(self._thread.submit(memory.live.recall, prompt, session))

    def recall_for_calls(self, memory: Memory, calls: list[tool_results.FinishedCall], session: str) -> dict[str, str]:
        return _recalled(self._thread.submit(tool_results.recall_for, memory, calls, session))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


def _recalled(recalling: Future[T]) -> T:
    try:
        return _within(RECALL_WAIT, recalling)
    finally:
        recalling.cancel()


def _within(seconds: float, work: Future[T]) -> T:
    try:
        return work.result(seconds)
    except TimeoutError:
        raise TimeoutError(f"memory took more than {seconds:.0f} s: run `agentmem index`") from None
