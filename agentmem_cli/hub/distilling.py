"""Turning added conversations into atoms soon after, without making the caller wait."""

import logging
import threading
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.memory import Memory

PAUSE = 1.0  # seconds, so that a burst of messages is distilled in one go
LAST_RUN = 20.0  # seconds that a stopping server gives it

log = logging.getLogger("agentmem")


class Distiller:
    """What a stop or a failure leaves undone stays pending in the workspace, for its next run."""

    def __init__(self) -> None:
        self._waiting: dict[Path, Memory] = {}
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="distiller", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify()
        self._thread.join(LAST_RUN)

    def soon(self, memory: Memory) -> None:
        with self._changed:
            self._waiting[memory.root] = memory.as_(agent="", task="")
            self._changed.notify()

    def _work(self) -> None:
        while due := self._next_round():
            for memory in due:
                try:
                    memory.distill()
                except (AgentmemError, OSError) as error:
                    log.warning("%s was not distilled: %s", memory.root, error)
                except Exception:
                    log.exception("%s was not distilled", memory.root)

    def _next_round(self) -> list[Memory]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopping.is_set())
        self._stopping.wait(PAUSE)
        with self._changed:
            due, self._waiting = list(self._waiting.values()), {}
        return due
