"""Why hooks failed. They tell their client nothing, so `doctor` shows this."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from agentmem_cli.errors import AgentmemError

LONGEST_LOG = 128 * 1024
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


def log_path() -> Path:
    from agentmem_cli.workspace.user import state_folder

    return state_folder() / "hooks.log"


def record(where: str, error: BaseException | str) -> None:
    """Never fails, not even on a full disk."""
    with suppress(Exception):
        from agentmem_cli.workspace.redaction import redact
        from agentmem_cli.workspace.text import one_line

        line = one_line(redact(f"{time.strftime(TIME_FORMAT)} {where}: {_described(error)}"), 500)
        path = log_path()
        if path.exists() and path.stat().st_size > LONGEST_LOG:
            path.replace(path.with_suffix(".old"))
        with path.open("a", encoding="utf-8") as stream:
            stream.write(line + "\n")


def recent(days: int, most: int) -> list[str]:
    since = time.strftime(TIME_FORMAT, time.localtime(time.time() - days * 24 * 3600))
    lines = log_path().read_text(encoding="utf-8", errors="replace").splitlines() if log_path().exists() else []
    return [line for line in lines if line >= since][-most:]


class Recorder(logging.Handler):
    def __init__(self, where: str) -> None:
        super().__init__(logging.WARNING)
        self._where = where

    def emit(self, warning: logging.LogRecord) -> None:
        record(self._where, warning.getMessage())


def _described(error: BaseException | str) -> str:
    if isinstance(error, str | AgentmemError | OSError):
        return str(error)
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-1:]
    return " ".join([repr(error), *(f"at {Path(frame.filename).name}:{frame.lineno}" for frame in frames)])
