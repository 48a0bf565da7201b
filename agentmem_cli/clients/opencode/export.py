"""opencode's past conversations, through its own export: the database that holds them holds credentials too."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmem_cli.clients.records import Record, document, string
from agentmem_cli.errors import AgentmemError

TIMEOUT_SECONDS = 120


def export_conversations(project: Path, is_ours: Callable[[str], bool], scratch: Path) -> Iterator[Path]:
    for session in _listing(project, scratch):
        name = string(session.get("id"))
        if re.fullmatch(r"\w+", name) and is_ours(string(session.get("directory"))):
            yield _run(["export", name], project, scratch / f"{name}.json")


def has_conversation(conversation: str, folder: str) -> bool:
    if not shutil.which("opencode"):
        return False
    with TemporaryDirectory() as scratch:
        return any(session.get("id") == conversation for session in _listing(Path(folder), Path(scratch)))


def _listing(project: Path, scratch: Path) -> Iterable[Record]:
    return document(_run(["session", "list", "--format", "json"], project, scratch / "sessions.json"))


def _run(arguments: list[str], project: Path, output: Path) -> Path:
    program = shutil.which("opencode")
    if not program:
        raise AgentmemError("opencode is not on PATH: import the output of `opencode export ID` instead")
    quiet = subprocess.DEVNULL
    with output.open("wb") as stream:  # into a pipe, it cuts long output short
        try:
            done = subprocess.run(
                [program, *arguments], cwd=project, stdin=quiet, stdout=stream, stderr=quiet, timeout=TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise AgentmemError(f"`opencode {' '.join(arguments)}` did not finish") from None
    if done.returncode:
        raise AgentmemError(f"`opencode {' '.join(arguments)}` failed: run it to see why")
    return output
