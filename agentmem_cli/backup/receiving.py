"""Bringing what other machines have sent into the workspace, as one operation."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.backup import conflicts, contents, merging
from agentmem_cli.backup.base import Base
from agentmem_cli.backup.store import Store
from agentmem_cli.curate import forget
from agentmem_cli.distill import summaries, two_machines
from agentmem_cli.distill.edits import is_unreviewed
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.team.trees import EXECUTABLE
from agentmem_cli.workspace import assets, files, layout, ledger, templates
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change


@dataclass
class Received:
    paths: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # something that is not in the backup has their place here
    repeats: int = 0
    conflicts: list[str] = field(default_factory=list)  # paths, each with an item in the inbox
    deleted: list[Asset] = field(default_factory=list)


def receive(handle: WorkspaceHandle, store: Store, base: Base) -> Received:
    if base.blobs == Base.of("", "", store.entries).blobs:
        return Received()
    with handle.workspace.change("Bring changes from the backup") as change:
        change.read_bytes(layout.CONFIG)  # The first read records hand edits, which raises their versions.
        return _Receiver(change, store, base).run(handle)


def is_free(root: Path, path: str) -> bool:
    """Whether nothing is at this path, and a file of the backup could be put there."""
    file = root / path
    return contents.belongs(root, path) and not os.path.lexists(file) and not any(map(Path.is_file, file.parents))


class _Receiver:
    def __init__(self, change: Change, store: Store, base: Base) -> None:
        self._change, self._store, self._base = change, store, base
        self._workspace = workspace = change.workspace
        self._ours = {
            path: contents.blob_id(contents.read(workspace, path).data)
            for path in contents.listing(workspace.root).paths
        }
        self._theirs = {path: entry.blob for path, entry in store.entries.items()}
        # Of what differs, what each side has added, edited or deleted.
        differing = [
            path for path in sorted(self._ours | self._theirs) if self._ours.get(path) != self._theirs.get(path)
        ]
        self._changed_here = {path for path in differing if self._ours.get(path, "") != base.blob_of(path)}
        self._changed_there = [path for path in differing if self._theirs.get(path, "") != base.blob_of(path)]
        self._result = Received()

    def run(self, handle: WorkspaceHandle) -> Received:
        result, root = self._result, self._workspace.root
        incoming = [path for path in self._changed_there if path in self._theirs]
        self._make_room(incoming)
        on_both = self._changed_here.intersection(incoming)
        wanted = {*map(self._theirs.get, incoming), *map(self._base.blob_of, on_both)}
        blobs = self._store.contents(filter(None, wanted))
        our_folders = self._our_folders()
        for path in incoming:
            theirs = blobs[self._theirs[path]]
            if path in on_both and path in self._ours:
                self._merge(path, blobs.get(self._base.blob_of(path), b""), theirs)
            elif path in self._ours or self._is_free_once_tidied(path):
                self._take(path, theirs)
            elif path in our_folders:
                self._displace(path, theirs)
            else:
                result.skipped.append(path)
        result.paths = sorted(set(self._changed_there) - set(result.skipped))
        if not result.paths:
            return result
        self._change.save()
        for path in set(result.paths) - self._ours.keys() - our_folders:
            if self._store.entries[path].mode == EXECUTABLE:
                (root / path).chmod((root / path).stat().st_mode | 0o111)
            if conflicts.is_draft(path) and self._asset(path).status == "draft":  # the other machine met a conflict
                result.conflicts.append(path)
        handle.write(self._apply_forgetting)
        handle.write(self._reconcile)
        return result

    def _make_room(self, incoming: list[str]) -> None:
        """Deletions go first, since a file may arrive in the place of a folder, or a folder in that of a file."""
        arriving = [path for path in incoming if contents.belongs(self._workspace.root, path)]
        their_folders = {folder for path in arriving for folder in contents.folders_above(path)}
        for path in self._changed_there:
            # An edit outlives a deletion, unless that was a `forget`.
            if path not in self._theirs and path not in self._changed_here:
                self._delete(path)
        for path in sorted(their_folders & self._changed_here & self._ours.keys()):
            self._displace(path, (self._workspace.root / path).read_bytes())
            self._change.delete(path)
        self._change.save()

    def _our_folders(self) -> set[str]:
        """Those that still hold a file which belongs in the backup."""
        present = [path for path in self._ours if (self._workspace.root / path).is_file()]
        return {folder for path in present for folder in contents.folders_above(path)}

    def _is_free_once_tidied(self, path: str) -> bool:
        """An empty folder gives way to a file."""
        root = self._workspace.root
        if contents.belongs(root, path):
            files.remove_empty_folders(root / path)
        return is_free(root, path)

    def _displace(self, path: str, data: bytes) -> None:
        conflicts.keep_displaced(self._change, path, data)
        self._result.conflicts.append(path)

    def _take(self, path: str, data: bytes) -> None:
        if path == layout.CONFIG and self._workspace.config.commit != "own":
            data = contents.with_commit_mode(data, self._workspace.config.commit)
        self._change.write(path, data)

    def _delete(self, path: str) -> None:
        if path.endswith(".md"):
            self._result.deleted.append(self._asset(path))
        self._change.delete(path)

    def _merge(self, path: str, base: bytes, theirs: bytes) -> None:
        ours = contents.read(self._workspace, path).data
        if not base and path == layout.PROFILE:
            base = templates.render(self._workspace.root, "memory").encode()
        if not base and path == layout.CONFIG:  # a machine that joins takes the settings that are in use
            base = ours
        merged = merging.merge(path, base, ours, theirs)
        self._take(path, merged.data)
        if not merged.is_clean:
            conflicts.keep(self._change, path, theirs)
            self._result.conflicts.append(path)

    def _apply_forgetting(self, view: View) -> None:
        """What one machine forgot goes, even if the other has edited or distilled it meanwhile."""
        root = self._workspace.root
        forgotten = ledger.forgotten(root)
        for path in sorted({*self._changed_here, *self._result.paths}):
            is_on_one_side = (path in self._ours) != (path in self._theirs)
            if not (forgotten and is_on_one_side and path.endswith(".md") and (root / path).is_file()):
                continue
            was_named = (root / ledger.path_of(ledger.FORGOTTEN, path)).is_file()
            kind = layout.kind_of(path)
            if was_named and kind == "session" and view.find(path):
                self._result.deleted += forget.forget(view, path).assets
            elif (was_named and self._base.blob_of(path)) or (
                kind == "atom" and _repeats(self._asset(path), forgotten)
            ):
                self._delete(path)

    def _reconcile(self, view: View) -> None:
        here, there = self._changed_here, set(self._result.paths)
        settled = two_machines.reconcile(view, here - there, there - here)
        self._result.repeats = settled.repeats
        self._result.conflicts += settled.conflicts
        # What only one machine changed came with its summaries.
        has_deleted = any(asset.path not in there for asset in self._result.deleted)
        if has_deleted or any(layout.kind_of(path) == "atom" for path in here):
            summaries.refresh(view)

    def _asset(self, path: str) -> Asset:
        return assets.parse(path, self._change.read(path) or "", self._workspace.owner)


def _repeats(atom: Asset, forgotten: set[str]) -> bool:
    """Whether distilling would have refused this atom, had it known what was forgotten."""
    texts = [atom.id, atom.text, *filter(str.strip, atom.evidence.split("\n"))]
    return is_unreviewed(atom) and not forgotten.isdisjoint(map(ledger.fingerprint, texts))
