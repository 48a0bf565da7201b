"""Turning added conversations into atoms soon after, in a process of its own, so that no search shares its GIL.

The server names a workspace on each line of the process's input. When that input ends, however the server did, the
process finishes what it was told of and exits. What it fails at stays pending in the workspace, for the next run.
"""

import json
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from agentmem_cli.errors import AgentmemError
from agentmem_cli.memory import Memory

PAUSE = 1.0  # seconds, so that a burst of messages is distilled in one go
BUSY_PAUSE = 3.0  # if more came during the last run: each run makes searches wait while its atoms are indexed
LAST_RUN = 20.0  # seconds that a stopping server waits for it

log = logging.getLogger("agentmem")


class Distiller:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def has_failed(self) -> bool:
        return self._process is not None and self._process.poll() is not None

    def soon(self, memory: Memory) -> None:
        """Never raises: the write that asks for it is on disk, and must be acknowledged."""
        if os.environ.get("AGENTMEM_BACKGROUND", "").lower() == "off":
            return
        with self._lock:
            try:
                if self._process is None or self.has_failed:
                    command = [sys.executable, "-P", "-m", __name__]
                    self._process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
                assert self._process.stdin
                self._process.stdin.write(json.dumps([str(memory.root), memory.user]).encode() + b"\n")
            except OSError as error:
                log.warning("%s is not being distilled: %s", memory.root, error)

    def stop(self) -> None:
        with self._lock, suppress(subprocess.TimeoutExpired):
            if self._process:
                self._process.communicate(timeout=LAST_RUN)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches both processes, and is meant for the server
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[lines], daemon=True).start()
    pause = PAUSE
    while line := lines.get():
        time.sleep(pause)
        due = dict.fromkeys([line, *(lines.get() for _ in range(lines.qsize()))])
        for named in filter(None, due):
            _distill(*json.loads(named))
        if "" in due:
            return
        pause = PAUSE if lines.empty() else BUSY_PAUSE


def _listen(lines: queue.SimpleQueue[str]) -> None:
    """Apart from the work, so that the pipe never fills and holds the server up."""
    for line in sys.stdin:
        lines.put(line)
    lines.put("")


def _distill(root: str, user: str) -> None:
    try:
        memory = Memory.open(root, user, agent="", project="", task="")
        for problem in memory.distill().problems:
            log.warning("%s: %s", root, problem)
        memory.layers.catch_up()
    except (AgentmemError, OSError) as error:
        log.warning("%s was not distilled: %s", root, error)
    except Exception:  # one workspace's fault must not stop the others'
        log.exception("%s was not distilled", root)


if __name__ == "__main__":
    main()
