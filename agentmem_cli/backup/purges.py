"""Repeating here a purge that was made on another machine, which sends short hashes and never the words."""

import re
from collections.abc import Iterator
from contextlib import suppress

from agentmem_cli.backup import state
from agentmem_cli.backup.base import Base
from agentmem_cli.backup.store import Store
from agentmem_cli.curate import purge, purge_record
from agentmem_cli.errors import NotFoundError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.workspace import assets, layout, ledger
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import Workspace

_UNIQUE = ("atom", "session")  # the kinds whose file names hold an id
UNKNOWN_WORDS = (
    "another machine purged words that the backup did not hold:"
    " run the same `agentmem forget --purge --text` here, if this machine has them too"
)


def note_new(workspace: Workspace, store: Store, base: Base) -> None:
    """Save what has to be purged, before the files are replaced that tell what it is."""
    record = store.history.file_at(store.tip, purge_record.FILE) if purge_record.FILE in store.entries else b""
    marks = set((record or b"").decode("ascii", "ignore").split()) - purge_record.read(workspace.root)
    if not marks:
        return
    earlier = (Git(workspace.root).attempt("log", "--format=", "--name-only", "-z", "--relative") or "").split("\0")
    present = [file.relative_to(workspace.root).as_posix() for file in workspace.root.rglob("*.md")]
    paths = {path for path in {*earlier, *present} if purge_record.of_path(path) in marks}
    # The name may since have gone to a new file, and on a machine that joins it may be an unrelated file's.
    paths = {path for path in paths if path not in store.entries and (base.blobs or layout.kind_of(path) in _UNIQUE)}
    words = {word for word in _masked_words(store, base) if purge_record.of_words(word) in marks}
    saved = state.read(workspace)
    pending = saved.get("purge") or {"paths": [], "words": []}
    pending = {"paths": sorted({*pending["paths"], *paths}), "words": sorted({*pending["words"], *words})}
    is_word_missing = set(filter(purge_record.is_of_words, marks)) - set(map(purge_record.of_words, words))
    notes = [UNKNOWN_WORDS] if is_word_missing and base.blobs else saved.get("notes", [])
    state.update(workspace, purge=pending if paths or words else None, notes=notes)


def carry_out(handle: WorkspaceHandle) -> bool:
    """Give whether there was anything to purge."""
    pending = state.read(handle.workspace).get("purge")
    if not pending:
        return False
    for path in pending["paths"]:
        with suppress(NotFoundError):  # it went with an earlier one, or was never committed here
            purge.purge(handle, path, [], dry_run=False)
    if pending["words"]:
        purge.purge(handle, "", pending["words"], dry_run=False)
    state.update(handle.workspace, purge=None)
    return True


def _masked_words(store: Store, base: Base) -> Iterator[str]:
    """What a mask may have replaced, by comparing each line that has one with the file's lines before."""
    changed = {path: entry.blob for path, entry in store.entries.items() if base.blob_of(path) not in ("", entry.blob)}
    blobs = store.contents({*changed.values(), *map(base.blob_of, changed)})
    for path, blob in changed.items():
        before = assets.decode(path, blobs.get(base.blob_of(path), b"")).split("\n")
        after = assets.decode(path, blobs[blob]).split("\n")
        removed = set(before) - set(after)
        for line in set(after) - set(before):
            if ledger.MASK in line:
                pattern = re.compile("(.+?)".join(map(re.escape, line.split(ledger.MASK))))
                for match in filter(None, map(pattern.fullmatch, removed)):
                    yield from match.groups()
