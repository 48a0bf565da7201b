"""One operation on a workspace. It happens wholly or not at all, under the lock, and is committed once."""

import difflib
import logging
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError, BrokenFileError, NotFoundError, UsageError
from agentmem_cli.workspace import assets, files, frontmatter, layout, versions
from agentmem_cli.workspace.commits import Committer
from agentmem_cli.workspace.git import GitError
from agentmem_cli.workspace.journal import Journal, aside
from agentmem_cli.workspace.text import line_end_of, one_line

if TYPE_CHECKING:
    from agentmem_cli.workspace.root import Workspace

log = logging.getLogger("agentmem")

_HAND_EDITS = "Record hand edits"


class Change:
    """Made by `Workspace.change`. Writes are gathered until `save`, and can be rolled back until `finish`."""

    def __init__(self, workspace: "Workspace", message: str, dry_run: bool = False) -> None:
        self.workspace = workspace
        self.message = message
        self.dry_run = dry_run
        self.commit = ""  # set at the end, if one was made
        self._staged: dict[str, bytes | None] = {}  # None deletes the file
        self._saved: set[str] = set()
        self._journal = Journal(workspace.root, workspace.journal_path)
        self._uncommitted_file = workspace.lock_path.with_name("agentmem-uncommitted.json")
        self._has_recorded_hand_edits = False

    @contextmanager
    def joined(self, message: str) -> Iterator[None]:
        """A part of this operation. If the part fails, its writes are undone and the others stay."""
        self.message = self.message or message
        staged, saved, position = dict(self._staged), set(self._saved), len(self._journal.writes)
        try:
            yield
        except BaseException:
            self._journal.roll_back(since=position)
            self._staged, self._saved = staged, saved
            raise

    def read(self, path: str) -> str | None:
        """The file as this change has left it so far, for reading only."""
        data = self.read_bytes(path)
        return None if data is None else assets.decode(path, data)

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
        if self.read_bytes(path) is None:
            self.write(path, text)
            return
        old = self.source(path)
        if old and not old.endswith(("\n", "\r")):
            text = "\n" + text
        self.rewrite(path, old + text.replace("\n", line_end_of(old)))

    def source(self, path: str) -> str:
        """The file's exact text, with its own line ends, to be changed and handed to `rewrite`."""
        self._file(path)
        if path not in self._staged and path not in self._saved and self._is_committed(path):
            self._record_hand_edits(only=path)
        data = self.read_bytes(path)
        if data is None:
            raise NotFoundError(f"{path} does not exist")
        try:
            return assets.encoding_of(path, data).decode(data)
        except UnicodeDecodeError as error:
            raise BrokenFileError(path, 1, "the file is cut off in the middle of a character") from error

    def source_on_disk(self, path: str) -> str:
        """As `source`, but without what this change has yet to save."""
        data = self._file(path).read_bytes()
        return assets.encoding_of(path, data).decode(data)

    def rewrite(self, path: str, text: str) -> None:
        """Save changed `source` text in the file's own encoding, one version on."""
        file = self._file(path)
        if file.is_file():
            text = versions.bumped(path, assets.decode(path, file.read_bytes()), text)
        data = self.read_bytes(path)
        self.write(path, text if data is None else assets.encoding_of(path, data).encode(text))

    def delete(self, path: str) -> None:
        if self.read_bytes(path) is not None:
            self._staged[path] = None

    @property
    def paths(self) -> list[str]:
        return sorted(self._saved | self._staged.keys())

    def diff(self) -> str:
        """What is not saved yet, as a unified diff, without the ledger's hashes."""
        chunks: list[str] = []
        for path in sorted(self._staged):
            if not path.startswith(layout.LEDGER):
                file = self._file(path)
                before = assets.decode(path, file.read_bytes()).splitlines() if file.is_file() else []
                after = (self.read(path) or "").splitlines()
                chunks += difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")
        return "\n".join(chunks)

    def save(self) -> None:
        """Write what is gathered. Long work calls it along the way, and so does work that reads its own writes."""
        if self.dry_run or not self._staged:
            return
        with self._writing():
            self._commit_before_overwriting()
            self._journal.write(self._staged)
        self._saved |= self._staged.keys()
        self._staged = {}

    def finish(self) -> bool:
        """Make what was saved final, and commit it; False if nothing was. A commit that fails is made later."""
        if not self._journal.writes:
            return False
        with self._writing():
            self._journal.complete(self.message)
        self._commit_journal()
        return True

    def roll_back(self) -> None:
        """Undo all that was saved, unless it is final."""
        if self._journal.message is None:
            self._journal.roll_back()
            self._journal.remove()

    def recover(self) -> None:
        """Finish the operation of a process that died after its last write, or else roll it back."""
        with self._writing():
            self._journal.load()
            if self._journal.message is not None:
                self._commit_journal()
                return
            if self._journal.writes:
                log.warning("an operation was interrupted, and what it had written is rolled back")
            self.roll_back()

    def _file(self, path: str) -> Path:
        try:
            file = layout.inside(self.workspace.root, path)
        except UsageError as error:
            places = (self.workspace.root / part for part in [PurePosixPath(path), *PurePosixPath(path).parents])
            link = next((place for place in places if os.path.islink(place)), None)
            raise UsageError(f"{error}: {link} is a symbolic link" if link else str(error)) from None
        if layout.team_of(path)[0]:
            raise AgentmemError(f"{path} belongs to a team: propose a change with `agentmem share`")
        if not self._has_recorded_hand_edits and self._is_committed(path):
            self._has_recorded_hand_edits = True
            self._record_hand_edits()
        return file

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AgentmemError(f"cannot write in {self.workspace.root}: {error.strerror}") from error

    @cached_property
    def _committer(self) -> Committer | None:
        if self.dry_run or not self.workspace.commits:
            return None
        try:
            return Committer(self.workspace.root, self.workspace.owner)
        except GitError as error:
            log.warning("changes are saved but not committed: %s", error)
            return None

    def _is_committed(self, path: str) -> bool:
        """False for a session that git ignores, so that a hook that stores one never starts git."""
        return not self.workspace.is_self_ignored(path) and self._committer is not None

    def _uncommitted(self) -> set[str]:
        """What earlier operations saved and could not commit."""
        return set(files.read_state(self._uncommitted_file).get("paths", []))

    def _record_hand_edits(self, only: str = "") -> None:
        """Each versioned asset that a person edited goes up a version, in a commit apart from this operation's."""
        committer = self._committer
        if committer is None or committer.is_mid_merge():
            return
        with suppress(GitError, OSError):  # the operation's own commit meets the same fault, and reports it
            if only:
                edited = {only} if committer.is_modified_since_full_check(only) else set()
            else:
                edited = set(committer.modified())
            versioned = [path for path in edited - self._uncommitted() if self._raise_version(committer, path)]
            if versioned:
                self._commit(versioned, _HAND_EDITS)

    def _raise_version(self, committer: Committer, path: str) -> bool:
        """Save a hand-edited file one version past the last commit's. False if it has no version."""
        if not path.endswith(".md"):
            return False
        with suppress(AgentmemError, UnicodeError, OSError):
            file = layout.inside(self.workspace.root, path).resolve()
            data = file.read_bytes()
            encoding = assets.encoding_of(path, data)
            edited = encoding.decode(data)
            if versions.version_of(edited) is not None:
                committed = assets.decode(path, committer.git.file_at("HEAD", path) or b"")
                files.write_aside(file, encoding.encode(versions.bumped(path, committed, edited)), aside(file))
                aside(file).replace(file)
                return True
        return False

    def _commit_before_overwriting(self) -> None:
        """Keep in the history whatever a person wrote in the files that this operation is about to replace."""
        first_writes = filter(self._is_committed, self._staged.keys() - self._saved)
        existing = {path for path in first_writes if (self.workspace.root / path).is_file()} - self._uncommitted()
        if not existing or self._committer is None or self._committer.is_mid_merge():
            return
        with suppress(GitError):  # the operation's own commit meets the same fault, and reports it
            if edited := self._committer.changed(existing):
                self._commit(edited, _HAND_EDITS)

    def _commit_journal(self) -> None:
        """Commit a complete operation, with whatever earlier ones could not, and remove its journal."""
        try:
            paths = {write.path for write in self._journal.writes if self._is_committed(write.path)}
            if paths:
                paths |= self._uncommitted()
                if self._commit(paths, self._journal.message or "Update memory", is_operation=True):
                    self._uncommitted_file.unlink(missing_ok=True)
                else:
                    files.write_state(self._uncommitted_file, {"paths": sorted(paths)})
            self._journal.remove()
        except OSError as error:
            log.warning("saved, and left for the next command to finish: %s", error)

    def _commit(self, paths: Collection[str], message: str, is_operation: bool = False) -> bool:
        if self._committer is None:
            return False
        subject, gap, body = message.replace("\0", "").partition("\n\n")
        try:
            commit = self._committer.commit(paths, one_line(subject, 72) + gap + body.rstrip())
        except (GitError, OSError) as error:
            log.warning("saved, and left for the next commit: %s", error)
            return False
        if is_operation:
            self.commit = commit
        return True
