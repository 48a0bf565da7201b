"""From the paths that a user gave to documents: finding them, naming them, and converting each version once."""

import hashlib
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.index.view import View
from agentmem_cli.wiki import formats, records
from agentmem_cli.wiki.formats import Document, UnreadableError
from agentmem_cli.workspace import layout, projects
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest, one_line, well_formed
from agentmem_cli.workspace.walking import files_under

CONVERTER_VERSION = 1  # raise it whenever a converter would give other text
_NOT_PROSE = ("requirements", "constraints", "robots.txt", "cmakelists.txt")
_UNSUPPORTED = (".doc", ".odt", ".rtf", ".pptx", ".xlsx", ".epub", ".adoc")  # to be reported as skipped


class SourceFile(NamedTuple):
    id: str
    name: str
    file: Path


def documents_at(view: View, path: Path) -> Iterator[SourceFile]:
    """In a git repository a document is known by its path there, so that every clone and worktree agrees."""
    checkout = projects.checkout_of(path)
    repository = projects.project_of(checkout) if checkout else ""
    files = [path]
    if path.is_dir():
        inside = (path / inner for inner in files_under(path))
        files = [file for file in inside if _is_wanted(file) and not _is_memory(view, file)]
    for file in files:
        name = one_line(well_formed(file.relative_to(checkout or path.parent).as_posix()))
        where = (repository, name) if checkout else (str(file),)
        yield SourceFile(digest(view.viewer.user, view.viewer.named_agent, *where), name, file)


def _is_wanted(file: Path) -> bool:
    """A file with no suffix is seldom prose, and is read only if it is named."""
    name = file.name.lower()
    if name.startswith((".", "~$")) or (name.endswith(".txt") and name.startswith(_NOT_PROSE)):
        return False
    is_document = bool(file.suffix) and formats.is_document(name)
    return is_document or name.endswith(_UNSUPPORTED) or file.is_symlink()


def _is_memory(view: View, file: Path) -> bool:
    """Memory is never copied into pages, because the copy would not have its access fields."""
    if not file.is_relative_to(view.workspace.root):
        return False
    path = file.relative_to(view.workspace.root).as_posix()
    if path.startswith((f"{layout.TEAMS}/", f"{records.PAGES}/")) or layout.kind_of(path) != "note":
        return True
    if formats.suffix_of(path) not in (".md", ".markdown"):
        return False
    note = view.find(path)
    return note is None or note.kind != "note" or note.agent != view.viewer.named_agent


def read(view: View, file: Path) -> tuple[str, bytes]:
    """The file's hash and its bytes."""
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("symbolic link" if stat.S_ISLNK(status.st_mode) else "not a regular file")
        if not formats.is_document(file.name):
            raise UnreadableError("not markdown, text, reStructuredText, HTML, PDF or .docx")
        if _is_memory(view, file):
            raise UnreadableError("memory already")
        formats.check_size(file.name, status.st_size)
        data = file.read_bytes()
    except OSError:
        raise UnreadableError("unreadable") from None
    return f"sha256:{hashlib.sha256(data).hexdigest()}", data


def converted(workspace: Workspace, name: str, content_hash: str, data: bytes) -> Document:
    if document := _cached(workspace, name, content_hash):
        return document
    document = formats.convert(name, data)
    write_state(_cache_file(workspace, name, content_hash), asdict(document))
    return document


def _cached(workspace: Workspace, name: str, content_hash: str) -> Document | None:
    with suppress(TypeError):  # the file is missing or damaged
        return Document(**read_state(_cache_file(workspace, name, content_hash)))
    return None


def discard(workspace: Workspace, record: records.SourceRecord) -> None:
    _cache_file(workspace, record.name, record.hash).unlink(missing_ok=True)


def document_of(view: View, record: records.SourceRecord, file: Path | None) -> Document | None:
    """The version that the record was made from, or None if neither the cache nor the file has it any more."""
    document = _cached(view.workspace, record.name, record.hash)
    if document or file is None:
        return document
    with suppress(UnreadableError):
        content_hash, data = read(view, file)
        if content_hash == record.hash:
            return converted(view.workspace, record.name, content_hash, data)
    return None


def _cache_file(workspace: Workspace, name: str, content_hash: str) -> Path:
    return workspace.cache / "wiki" / f"{digest(str(CONVERTER_VERSION), name, content_hash)}.json"
