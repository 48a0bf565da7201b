"""Writing into the user's work tree. Nothing is staged or committed, and no edit that git lacks is written over."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem_cli.errors import AgentmemError, BrokenFileError, ConflictError
from agentmem_cli.team.in_repo.generated import INSTRUCTIONS, with_unix_lines
from agentmem_cli.team.in_repo.repository import CodeRepository
from agentmem_cli.team.trees import EXECUTABLE, Edits
from agentmem_cli.workspace import files, user
from agentmem_cli.workspace.git import literal
from agentmem_cli.workspace.marked_blocks import TEAM_RULES
from agentmem_cli.workspace.text import digest


def require_writable(repository: CodeRepository, edits: Edits) -> None:
    written = files.read_state(_record(repository))
    for path in edits:
        file = repository.top / path
        if repository.followed(path) != path:
            raise AgentmemError(f"{path} is, or is behind, a symbolic link, so nothing was written")
        if file.exists() and _has_unsaved_edit(repository, path, written.get(path)):
            where = f"the team's block in {path}" if _is_instructions(repository, path) else path
            raise ConflictError(
                f"{where} has changes by hand that would be lost, so nothing was written:"
                f" move them elsewhere, or `git add {path}` to let them be replaced"
            )


def write(repository: CodeRepository, edits: Edits) -> None:
    """Call `require_writable` first."""
    fingerprints = {path: _fingerprint(repository, path, file.data) for path, file in edits.items() if file}
    for path, file in edits.items():
        target = repository.top / path
        if file is None:
            target.unlink(missing_ok=True)
            with suppress(OSError):  # It stops at the first folder that is not empty.
                os.removedirs(target.parent)
            continue
        files.write_atomic(target, file.data)
        if file.mode == EXECUTABLE:
            target.chmod(target.stat().st_mode | 0o111)
    files.write_state(_record(repository), files.read_state(_record(repository)) | fingerprints)


def _has_unsaved_edit(repository: CodeRepository, path: str, last_written: str | None) -> bool:
    present = _fingerprint(repository, path, (repository.top / path).read_bytes())
    if present in ("", last_written):
        return False
    for revision in ("", "HEAD"):  # "" is the index.
        saved = repository.git.file_at(revision, path)
        with suppress(BrokenFileError):  # The markers were damaged there, and have been mended since.
            if saved is not None and _fingerprint(repository, path, saved) == present:
                return False
    is_in_conflict = bool(repository.git("ls-files", "--unmerged", "--", literal(path)))  # Git has both sides.
    return not is_in_conflict


def _fingerprint(repository: CodeRepository, path: str, data: bytes) -> str:
    """Of the part of a file that agentmem would replace, or "" if there is no such part."""
    if not _is_instructions(repository, path):
        return digest(with_unix_lines(data).hex())
    body = TEAM_RULES.body_in(data, path)
    return digest(body) if body else ""


def _is_instructions(repository: CodeRepository, path: str) -> bool:
    return path == repository.followed(INSTRUCTIONS)


def _record(repository: CodeRepository) -> Path:
    """What agentmem last wrote in this work tree, which it may replace although it is not committed yet."""
    return user.state_folder() / "work-trees" / f"{digest(str(repository.top))}.json"
