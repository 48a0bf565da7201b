"""Reading memory for a client that waits: one read at a time, and never for long."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from agentmem_cli.memory import Memory
from agentmem_cli.proxy import search_routes
from agentmem_cli.proxy.conversations import ProxiedConversation

LOADOUT_WAIT, RECALL_WAIT = 20.0, 3.0  # seconds
NO_TOOLS_GUIDE = "You cannot search this memory yourself. The user can, with `agentmem search`."


class MemoryReader:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "agentmem-reader")
        self._queued: dict[tuple[str, ...], Future[str]] = {}
        self._lock = threading.Lock()

    def loadout(self, memory: Memory, conversation: ProxiedConversation, has_tools: bool) -> str:
        """Conversations that start together share one rendering, in which each then gets its own token."""
        blank = replace(conversation, key="", secret="x" * len(conversation.token))
        guide = search_routes.guide(blank) if has_tools else NO_TOOLS_GUIDE
        identity = (
            conversation.workspace,
            conversation.user,
            conversation.agent,
            conversation.project,
            conversation.task,
            guide,
        )

        def render() -> str:
            with self._lock:
                del self._queued[identity]  # whoever comes now may have written something since
            loadout = memory.loadout(guide=guide)
            return loadout.text if has_tools or loadout.items else ""

        with self._lock:
            if identity not in self._queued:
                self._queued[identity] = self._thread.submit(render)
            rendering = self._queued[identity]
        return _within(LOADOUT_WAIT, rendering).replace(search_routes.guide(blank), search_routes.guide(conversation))

    def recall(self, memory: Memory, prompt: str, session: str) -> str:
        recalling = self._thread.submit(memory.live.recall, prompt, session)
        try:
            return _within(RECALL_WAIT, recalling)
        finally:
            recalling.cancel()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


def _within(seconds: float, work: Future[str]) -> str:
    try:
        return work.result(seconds)
    except TimeoutError:
        raise TimeoutError(f"memory took more than {seconds:.0f} s: run `agentmem index`") from None
