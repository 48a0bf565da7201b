"""The version of each file that this machine last had in common with the remote, which tells who has changed it."""

from dataclasses import dataclass

from agentmem_cli.backup.store import Entries, Store
from agentmem_cli.workspace import files
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest


@dataclass(frozen=True)
class Base:
    commit: str
    origin: str  # the first commit of its history
    blobs: dict[str, str]  # by a hash of the path, since a file's name may hold words that are purged later

    @classmethod
    def of(cls, commit: str, origin: str, entries: Entries) -> "Base":
        return cls(commit, origin, {digest(path): entry.blob for path, entry in entries.items()})

    def blob_of(self, path: str) -> str:
        return self.blobs.get(digest(path), "")

    def moved_to(self, commit: str, origin: str, entries: Entries, skipped: list[str]) -> "Base":
        """A file that was skipped keeps its old version, and so is looked at again by the next run."""
        blobs = Base.of(commit, origin, entries).blobs | {digest(path): self.blob_of(path) for path in skipped}
        return Base(commit, origin, {name: blob for name, blob in blobs.items() if blob})


def load(workspace: Workspace, store: Store) -> Base:
    """An empty base if the remote was emptied or rolled back. Then what either side lacks is not taken for deleted."""
    if not store.tip:
        return Base("", "", {})
    for name in ("sending", "base"):  # a run may have been killed just after its push
        if saved := files.read_state(workspace.backup_folder / f"{name}.json"):
            base = Base(**saved)
            if store.history.is_ancestor(base.commit, store.tip):
                return base
            # A purge replaces the remote's history. A base from before it still holds, if it is known to have arrived.
            was_replaced = base.origin in store.origins()[1:]
            has_arrived = name == "base" or base.commit == base.origin
            if was_replaced and has_arrived:
                return base
    return _from_shared_history(workspace, store)


def save(workspace: Workspace, base: Base, is_being_sent: bool = False) -> None:
    sending = workspace.backup_folder / "sending.json"
    files.write_state(sending if is_being_sent else sending.with_name("base.json"), vars(base))
    if not is_being_sent:
        sending.unlink(missing_ok=True)


def _from_shared_history(workspace: Workspace, store: Store) -> Base:
    """For a workspace that its owner cloned from this remote, or pushed there, by hand."""
    local = set((Git(workspace.root).attempt("rev-list", "HEAD") or "").split())
    for commit in store.history.log(store.tip):
        if commit.id in local:
            return Base.of(commit.id, store.origins()[0], store.entries_at(commit.id))
    return Base("", "", {})
