"""What an operation has written so far, and what was there before, so that it can be rolled back or finished.

Before files are replaced, the old ones are linked into the journal's folder and a line of its log names them. The log's
last line, written when the operation is complete, is the moment from which it counts as saved.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.workspace import files, layout
from agentmem_cli.workspace.text import digest


class Write(NamedTuple):
    path: str
    backup: str  # the old file's name in the journal's folder; "" if the file is new
    checksum: str  # of what was written; "" for a deletion


class Journal:
    """Use it only under the workspace's lock: that is what proves a journal on disk to be a dead process's."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._folder = folder
        self._log = folder / "log.jsonl"
        self.writes: list[Write] = []
        self.message: str | None = None  # set once the operation is complete

    def load(self) -> None:
        """Read what a dead process left. A torn last line is ignored, since nothing was done on its strength."""
        with suppress(FileNotFoundError, ValueError):
            for line in self._log.read_bytes().splitlines():
                record = json.loads(line)
                self.writes += [Write(*write) for write in record.get("writes", [])]
                self.message = record.get("message")

    def write(self, contents: Mapping[str, bytes | None]) -> None:
        """Replace these files, or delete those whose content is None."""
        self._folder.mkdir(parents=True, exist_ok=True)
        targets = {path: self._target(path) for path in contents}
        writes = []
        for number, (path, file) in enumerate(targets.items(), len(self.writes)):
            backup = str(number) if file.is_file() else ""
            if backup:
                _link_or_copy(file, self._folder / backup)
            writes.append(Write(path, backup, _checksum(contents[path])))
        self.writes += writes
        self._append({"writes": writes})
        # Every new file is written before any replaces an old one, so that readers seldom see only some of them.
        for path, data in contents.items():
            if data is not None:
                files.write_aside(targets[path], data, aside(targets[path]))
        for path, data in contents.items():
            if data is None:
                targets[path].unlink(missing_ok=True)
            else:
                aside(targets[path]).replace(targets[path])
        for folder in {file.parent for file in targets.values()}:
            files.sync_folder(folder)

    def complete(self, message: str) -> None:
        self._append({"message": message})
        self.message = message

    def roll_back(self, since: int = 0) -> None:
        """Undo the writes from this position on. A file that is not as we wrote it has been edited since, and stays."""
        for write in reversed(self.writes[since:]):
            file = self._target(write.path)
            with suppress(FileNotFoundError, NotADirectoryError):
                aside(file).unlink()
            if write.backup:  # the operation may have made a folder in this file's place
                files.remove_empty_folders(file)
            if file.is_dir() or _checksum(file.read_bytes() if file.is_file() else None) != write.checksum:
                continue
            if not write.backup:
                with suppress(FileNotFoundError, NotADirectoryError):
                    file.unlink()
            elif not (file.exists() and file.samefile(self._folder / write.backup)):
                file.parent.mkdir(parents=True, exist_ok=True)
                _link_or_copy(self._folder / write.backup, aside(file))
                aside(file).replace(file)
            files.sync_folder(file.parent)

    def remove(self) -> None:
        self._log.unlink(missing_ok=True)  # first, so that the log never names a backup that is gone
        shutil.rmtree(self._folder, ignore_errors=True)
        self.writes = []
        self.message = None

    def _target(self, path: str) -> Path:
        return layout.inside(self._root, path).resolve()

    def _append(self, record: Mapping[str, object]) -> None:
        with self._log.open("a", encoding="ascii") as log:
            log.write(json.dumps(record) + "\n")
            log.flush()
            os.fsync(log.fileno())
        files.sync_folder(self._folder)


def aside(file: Path) -> Path:
    """Where a file's next content waits. The name is the same each time, so that a leftover can be found."""
    return file.with_name(f".{digest(file.name)}.agentmem-tmp")


def _checksum(data: bytes | None) -> str:
    return "" if data is None else hashlib.blake2b(data, digest_size=16).hexdigest()


def _link_or_copy(source: Path, target: Path) -> None:
    """A link needs no space, so it works on a full disk. Not every file system has links."""
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
