"""The processes that distill what the API was given, watched so that `/health` can tell when one has died."""

import threading
from subprocess import Popen

from agentmem_cli.memory import Memory


class Distillers:
    def __init__(self) -> None:
        self._processes: list[Popen[bytes]] = []
        self._lock = threading.Lock()

    def request(self, memory: Memory) -> None:
        person = memory.as_(agent="", project="")  # one run as the person serves all their agents
        if started := person.live.distill_soon():
            with self._lock:
                self._processes = [process for process in self._processes if process.poll() is None]
                self._processes.append(started)

    def has_failed(self) -> bool:
        """Whether one was killed or ended in an error, and no other has been started since."""
        with self._lock:
            return any(process.poll() for process in self._processes)
