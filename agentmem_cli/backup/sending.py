"""Sending what has changed here, once all that the remote holds has been received."""

from dataclasses import dataclass, field

from agentmem_cli.backup import base as bases
from agentmem_cli.backup import contents
from agentmem_cli.backup.base import Base
from agentmem_cli.backup.receiving import is_free
from agentmem_cli.backup.store import Store
from agentmem_cli.errors import AgentmemError
from agentmem_cli.team.remote import RemoteError
from agentmem_cli.team.trees import Edits
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.root import Workspace

MANY_DELETIONS = 20  # more than this, and half of the backup, is likelier an accident than a wish


@dataclass
class Outgoing:
    edits: Edits = field(default_factory=dict)
    held_back: dict[str, str] = field(default_factory=dict)  # the reason, by path
    left_out: dict[str, list[str]] = field(default_factory=dict)  # paths, by the reason


def gather(workspace: Workspace, theirs: dict[str, str], conversations: bool, skipped: list[str]) -> Outgoing:
    """`theirs` has the remote's blob ids. A conversation that is there already is kept up to date in any case."""
    root, edits = workspace.root, Edits()
    with workspace.change(""):  # so that no operation is seen half done
        listing = contents.listing(root)
        for path in listing.paths:
            if conversations or path in theirs or not path.startswith(contents.SESSIONS):
                file = contents.read(workspace, path)
                if contents.blob_id(file.data) != theirs.get(path) and path not in skipped:
                    edits[path] = file
        absent = theirs.keys() - {*listing.paths, *skipped}
        edits |= {path: None for path in absent if is_free(root, path) or (root / path).is_dir()}
    reasons = {path: contents.secret_in(path, file) for path, file in edits.items() if file}
    held_back = {path: reason for path, reason in reasons.items() if reason} | _would_replace(edits, skipped)
    return Outgoing({path: edits[path] for path in sorted(edits.keys() - held_back)}, held_back, dict(listing.left_out))


def _would_replace(edits: Edits, skipped: list[str]) -> dict[str, str]:
    """Git drops a folder for a new file of its name, and the reverse. What was never received must not go so."""
    folders = {folder for path in skipped for folder in contents.folders_above(path)}
    names = set(skipped)
    return {
        path: f"{path} would replace a file or folder in the backup that is not allowed here: rename it"
        for path, file in edits.items()
        if file and (path in folders or not names.isdisjoint(contents.folders_above(path)))
    }


def refuse_many_deletions(workspace: Workspace, store: Store, edits: Edits) -> None:
    deleted = [path for path, file in edits.items() if file is None]
    unexplained = [path for path in deleted if not (workspace.root / ledger.path_of(ledger.FORGOTTEN, path)).exists()]
    if len(unexplained) > max(MANY_DELETIONS, len(store.entries) // 2):
        raise AgentmemError(
            f"nothing was sent: {len(unexplained):,} of the backup's {len(store.entries):,} files are missing here."
            " Put them back, or run `agentmem backup --yes` to delete them on your other machines too"
        )


def send(workspace: Workspace, store: Store, base: Base, edits: Edits, skipped: list[str]) -> Base:
    commit = store.commit(edits, workspace.owner)
    sent = base.moved_to(commit, base.origin or commit, store.entries_at(commit), skipped)
    _push(workspace, store, sent, is_new_history=False)
    return sent


def replace_history(workspace: Workspace, store: Store, base: Base) -> None:
    """After a purge, and apart from sending, so that a remote which forbids it still gets all that is new."""
    commit = store.without_history(workspace.owner)
    try:
        _push(workspace, store, Base(commit, commit, base.blobs), is_new_history=True)
    except RemoteError as error:
        raise AgentmemError(
            f"the backup is up to date, but its history still holds what was purged: {error}."
            " Allow forced pushes there, and run `agentmem backup`"
        ) from error


def _push(workspace: Workspace, store: Store, sent: Base, is_new_history: bool) -> None:
    bases.save(workspace, sent, is_being_sent=True)
    store.push(sent.commit, is_new_history)
    bases.save(workspace, sent)
