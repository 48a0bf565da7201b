"""One operation on a workspace: its writes are gathered, saved together under the lock, and committed once."""

import difflib
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError, BrokenFileError, NotFoundError
from agentmem_cli.workspace import files, frontmatter, layout, versions
from agentmem_cli.workspace.commits import Committer
from agentmem_cli.workspace.git import GitError
from agentmem_cli.workspace.text import Encoding, decode_text, digest, line_end_of, one_line

if TYPE_CHECKING:
    from agentmem_cli.workspace.root import Workspace

log = logging.getLogger("agentmem")


class Change:
    """Made by `Workspace.change`. Nothing reaches the disk if the operation raises before `save`."""

    def __init__(self, workspace: "Workspace", message: str, dry_run: bool = False) -> None:
        self.workspace, self.message, self.dry_run = workspace, message, dry_run
        self.commit = ""  # set at the end, if one was made
        self._staged: dict[str, bytes | None] = {}
        self._saved: set[str] = set()
        self._journal = workspace.lock_path.with_name("agentmem-uncommitted.json")
        self._by_hand: set[str] | None = None

    @contextmanager
    def joined(self, message: str) -> Iterator[None]:
        """A part of this operation. If the part fails, its writes are dropped and the others stay."""
        self.message = self.message or message
        before = dict(staged := self._staged)
        try:
            yield
        except BaseException:
            self._staged = before if staged is self._staged else {}  # what came before it may have been saved
            raise

    def read(self, path: str) -> str | None:
        """The file as this change has left it so far, for reading only."""
        data = self.read_bytes(path)
        return None if data is None else decode_text(data)

    def read_bytes(self, path: str) -> bytes | None:
        if path in self._staged:
            return self._staged[path]
        file = self._file(path)
        return file.read_bytes() if file.is_file() else None

    def write(self, path: str, content: str | bytes) -> None:
        """Create or replace a whole file."""
        data = content.encode() if isinstance(content, str) else content
        if data != self.read_bytes(path):
            self._staged[path] = data

    def edit(self, path: str, fields: Mapping[str, object] = {}, body: str | None = None) -> None:
        """Set fields (None removes one) or the body, and leave every other byte. The version goes up once."""
        text = self.source(path)
        if fields:
            text = versions.with_fields(path, text, fields)
        self.rewrite(path, text if body is None else frontmatter.set_body(text, body))

    def append(self, path: str, text: str) -> None:
        old = self.source(path) if self.read_bytes(path) is not None else ""
        gap = "\n" if old and not old.endswith(("\n", "\r")) else ""
        self.rewrite(path, old + (gap + text).replace("\n", line_end_of(old)))

    def source(self, path: str) -> str:
        """The file's exact text, with its own line ends, to be changed and handed to `rewrite`."""
        data = self.read_bytes(path)
        if data is None:
            raise NotFoundError(f"{path} does not exist")
        try:
            return Encoding.for_editing(data).decode(data)
        except UnicodeDecodeError as error:
            raise BrokenFileError(path, 1, "the file is cut off in the middle of a character") from error

    def rewrite(self, path: str, text: str) -> None:
        """Save changed `source` text in the file's own encoding, one version on."""
        file = self._file(path)
        if file.is_file():
            text = versions.bumped(path, decode_text(file.read_bytes()), text)
        self.write(path, Encoding.for_editing(self.read_bytes(path) or b"").encode(text))

    def delete(self, path: str) -> None:
        if self.read_bytes(path) is not None:
            self._staged[path] = None

    def include(self, path: str) -> None:
        """Commit a file that had to be written before the change could start."""
        self._file(path)
        self._saved.add(path)

    @property
    def paths(self) -> list[str]:
        return sorted(self._saved | self._staged.keys())

    def diff(self) -> str:
        """What is not saved yet, as a unified diff, without the ledger's hashes."""
        chunks: list[str] = []
        for path in sorted(self._staged):
            if not path.startswith(layout.LEDGER):
                file = self._file(path)
                before = decode_text(file.read_bytes()).splitlines() if file.is_file() else []
                after = (self.read(path) or "").splitlines()
                chunks += difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")
        return "\n".join(chunks)

    def save(self) -> None:
        """Write what is gathered. Long work calls it along the way, and so does work that reads its own writes."""
        if self.dry_run or not self._staged:
            return
        if self._by_hand and (overwritten := self._by_hand & self._staged.keys()):
            self._by_hand -= overwritten
            self._commit(overwritten, "Record hand edits")
        if self._by_hand is not None:
            self._note_uncommitted(set(self._staged))
        self._write_all(self._staged)
        self._saved |= self._staged.keys()
        self._staged = {}

    def finish(self) -> None:
        """Commit what was saved, and whatever an earlier operation could not."""
        if self._saved and self._by_hand is not None:
            pending = self._saved | set(files.read_state(self._journal).get("paths", []))
            if (commit := self._commit(pending, self.message)) is not None:
                self.commit = commit
                self._journal.unlink(missing_ok=True)

    def _file(self, path: str) -> Path:
        file = layout.inside(self.workspace.root, path)
        if layout.team_of(path)[0]:
            raise AgentmemError(f"{path} belongs to a team: propose a change with `agentmem share`")
        if self._by_hand is None and self._committer and not self.workspace.is_self_ignored(path):
            self._by_hand = set()
            self._record_hand_edits(self._committer)
        return file

    @cached_property
    def _committer(self) -> Committer | None:
        if self.dry_run or not self.workspace.commits:
            return None
        try:
            return Committer(self.workspace.root, self.workspace.owner)
        except GitError as error:
            log.warning("changes are saved but not committed: %s", error)
            return None

    def _record_hand_edits(self, committer: Committer) -> None:
        """Versioned assets that a person changed get their bump, in a commit apart from this operation's."""
        unfinished = set(files.read_state(self._journal).get("paths", []))
        for path in unfinished:
            _aside(self.workspace.root / path).unlink(missing_ok=True)
        try:
            changed = {} if committer.is_mid_merge() else committer.changed()
        except GitError:
            return  # `finish` meets the same fault, and reports it
        edited: dict[str, bytes | None] = {}
        for path, status in changed.items():
            if "M" in status and path.endswith(".md") and path not in unfinished:
                with suppress(AgentmemError, UnicodeError, OSError):
                    data = layout.inside(self.workspace.root, path).read_bytes()
                    before, encoding = (
                        decode_text(committer.git.file_at("HEAD", path) or b""),
                        Encoding.for_editing(data),
                    )
                    if versions.version_of(after := encoding.decode(data)) is not None:
                        edited[path] = encoding.encode(versions.bumped(path, before, after))
        self._by_hand = changed.keys() - edited.keys() - unfinished
        if edited:
            self._write_all(edited)
            self._commit(set(edited), "Record hand edits")

    def _note_uncommitted(self, paths: set[str]) -> None:
        files.write_state(
            self._journal, {"paths": sorted(paths.union(files.read_state(self._journal).get("paths", [])))}
        )

    def _write_all(self, contents: dict[str, bytes | None]) -> None:
        """Every new file is written before any replaces an old one, so a full disk changes nothing."""
        # The ledger goes last: after a crash, work is done again rather than skipped.
        ordered = sorted(contents, key=lambda path: path.startswith(layout.LEDGER))
        targets = {layout.inside(self.workspace.root, path).resolve(): contents[path] for path in ordered}
        try:
            for file, data in targets.items():
                if data is not None:
                    files.write_aside(file, data, _aside(file))
            for file, data in targets.items():
                if data is None:
                    file.unlink(missing_ok=True)
                else:
                    _aside(file).replace(file)
        except OSError as error:
            for file in targets:
                with suppress(OSError):
                    _aside(file).unlink()
            raise AgentmemError(f"cannot write in {self.workspace.root}: {error.strerror}") from error
        for folder in {file.parent for file in targets}:
            files.sync_folder(folder)

    def _commit(self, paths: set[str], message: str) -> str | None:
        subject, gap, body = message.replace("\0", "").partition("\n\n")
        try:
            return self._committer.commit(paths, one_line(subject, 72) + gap + body) if self._committer else None
        except (GitError, OSError) as error:
            log.warning("saved, and left for the next commit: %s", error)
            return None


def _aside(file: Path) -> Path:
    return file.with_name(f".{digest(file.name)}.agentmem-tmp")
