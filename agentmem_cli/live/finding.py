"""`import --from CLIENT`: where a client keeps this project's past conversations and memory."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmem_cli.clients.records import Records, document, mapping, string
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.live import clients, registry
from agentmem_cli.live.settings import home_of

# What each keeps in the project itself.
_IN_PROJECT = {
    "claude-code": ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"),
    "codex": ("AGENTS.md",),
    "gemini": ("GEMINI.md",),
    "opencode": ("AGENTS.md",),
    "cursor": (".cursorrules", ".cursor/rules"),
    "cline": (".clinerules", "memory-bank"),
}
_FIRST_RECORDS = 50
_EXPORT_SECONDS = 120


@contextmanager
def sources(name: str, folder: Path) -> Iterator[list[Path]]:
    """Files and folders to import, which last as long as the context."""
    with suppress(UsageError):
        name = clients.named(name).name
    if name not in _IN_PROJECT:
        raise UsageError(f"cannot import from {name!r}: choose from {', '.join(_IN_PROJECT)}")
    found = [folder / path for path in _IN_PROJECT[name] if (folder / path).exists()]
    found = [path for path in found if path.resolve().is_relative_to(folder)]  # a cloned link may lead anywhere
    with TemporaryDirectory(prefix="agentmem-") as scratch:
        if name == "opencode":
            found += _opencode(folder, Path(scratch))
        elif name in clients.CLIENTS:
            finder = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini}[name]
            found += finder(home_of(clients.CLIENTS[name]), folder)
        yield found


def _claude_code(home: Path, folder: Path) -> Iterator[Path]:
    """Its folders' names are ambiguous (`a-b` and `a/b`), so each transcript is asked where it was made."""
    for kept in sorted(home.glob("projects/*/")):
        ours = [file for file in sorted(kept.glob("*.jsonl")) if _is_within(_folder_of(file), folder)]
        yield from ours
        yield from (subagent for file in ours for subagent in sorted((kept / file.stem).glob("subagents/*.jsonl")))
        if (ours or kept.name == re.sub(r"[^A-Za-z0-9]", "-", str(folder))) and (kept / "memory").is_dir():
            yield kept / "memory"


def _codex(home: Path, folder: Path) -> Iterator[Path]:
    rollouts = sorted(file for kept in ("sessions", "archived_sessions") for file in home.glob(f"{kept}/**/*.jsonl"))
    return (file for file in rollouts if _is_within(_folder_of(file), folder))


def _gemini(home: Path, folder: Path) -> Iterator[Path]:
    hashed = hashlib.sha256(str(folder).encode()).hexdigest()
    for kept in sorted(home.glob("tmp/*/")):
        marker = kept / ".project_root"
        is_ours = kept.name == hashed or (marker.is_file() and _is_within(marker.read_text("utf-8").strip(), folder))
        for file in sorted(kept.glob("chats/**/*.json*")):
            if is_ours or next(iter(Records(file)), {}).get("projectHash") == hashed:
                yield file


def _opencode(folder: Path, scratch: Path) -> Iterator[Path]:
    """Through its own export: the database beside its conversations holds credentials."""
    if not (program := shutil.which("opencode")):
        raise AgentmemError("opencode is not on PATH: import the output of `opencode export ID` instead")

    def saved(name: str, *arguments: str) -> Path:
        with (scratch / name).open("wb") as stream:  # into a pipe, it cuts long output short
            try:
                done = subprocess.run(
                    [program, *arguments],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=stream,
                    stderr=subprocess.DEVNULL,
                    timeout=_EXPORT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise AgentmemError(f"`opencode {' '.join(arguments)}` did not finish") from None
        if done.returncode:
            raise AgentmemError(f"`opencode {' '.join(arguments)}` failed: run it to see why")
        return scratch / name

    for session in document(saved("sessions.json", "session", "list", "--format", "json")):
        name, cwd = string(session.get("id")), string(session.get("directory"))
        if re.fullmatch(r"\w+", name) and _is_within(cwd, folder):
            yield saved(f"{name}.json", "export", name)


def _folder_of(transcript: Path) -> str:
    with suppress(OSError):
        for record in islice(Records(transcript), _FIRST_RECORDS):
            if cwd := string(record.get("cwd") or mapping(record.get("payload")).get("cwd")):
                return cwd
    return ""


def _is_within(cwd: str, folder: Path) -> bool:
    """Clones and worktrees are the same project. A folder that is gone counts by where it was."""
    if not (path := Path(cwd)).is_absolute():
        return False
    return registry.project_key(path) == registry.project_key(folder) if path.is_dir() else path.is_relative_to(folder)
