"""`memory.backup`: naming the remote, and a run, which receives and then sends."""

import shutil
import tempfile
import time
from collections import Counter
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.backup import base as bases
from agentmem_cli.backup import contents, merge_driver, purges, refusals, sending, state
from agentmem_cli.backup.receiving import Received, receive
from agentmem_cli.backup.state import BackupStatus
from agentmem_cli.backup.store import Store
from agentmem_cli.curate import purge, usage
from agentmem_cli.errors import AgentmemError, DeniedError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.refresh import erase_removed
from agentmem_cli.team import remote
from agentmem_cli.workspace import files, layout
from agentmem_cli.workspace.commits import Committer

MOST_ROUNDS = 4  # a round is lost when another machine pushes first, or a purge arrives
NOT_SET = "there is no backup yet: make a private repository, and run `agentmem backup URL`"


@dataclass(frozen=True, slots=True)
class BackupPlan:
    """What naming a remote would send there."""

    url: str  # without credentials
    counts: dict[str, int]  # of files, by kind; what is not markdown is "other"
    conversations_kept: int  # those that stay on this machine
    joins: bool  # It holds a backup already, and the two will be merged.
    held_back: list[str]
    left_out: dict[str, list[str]]


@dataclass
class BackupReport:
    url: str
    sent: list[str] = field(default_factory=list)  # paths, deleted ones too
    received: list[str] = field(default_factory=list)
    repeats: int = 0  # facts that both machines had, and that are now one atom
    conflicts: list[str] = field(default_factory=list)  # paths, each with an item in the inbox
    held_back: list[str] = field(default_factory=list)  # why, for each file that was not sent
    left_out: dict[str, list[str]] = field(default_factory=dict)  # paths, by the reason
    notes: list[str] = field(default_factory=list)


def owner_for_new(root: Path, url: str) -> str:
    """Whose workspace is to be started in `root`. The folder has to be empty, since its files would be sent unasked."""
    if (root / layout.CONFIG).exists():
        raise AgentmemError(f"{root} is a workspace already: `agentmem backup URL` merges it with the backup")
    if root.exists() and any(entry.name != ".git" for entry in root.iterdir()):
        raise AgentmemError(f"{root} is not empty: adopt it with `agentmem init`, and then run `agentmem backup URL`")
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder) / "backup", remote.checked_url(url))
        if owner := store.owner():
            return owner
    raise AgentmemError(f"{store.shown_url} is empty: run `agentmem backup URL` where your memory is")


class Backup:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._actor_handle = handle
        self._workspace = handle.workspace
        self._handle = WorkspaceHandle(handle.index, self._workspace.owner)  # all of the workspace, in every project
        self._clone_folder = self._workspace.cache / "backup"

    def status(self) -> BackupStatus | None:
        """None if there is no backup."""
        return state.status(self._workspace)

    def plan(self, url: str | None = None, *, conversations: bool | None = None) -> BackupPlan:
        """Check the remote, by default the present one, and say what would go there."""
        self._require_owner()
        with self._locked():
            store = self._checked_store(self._url(url))
        outgoing = sending.gather(self._workspace, {}, self._conversations(url, conversations), [])
        paths = [path for path in outgoing.edits if not path.startswith(layout.LEDGER)]
        counts = Counter(layout.kind_of(path) if path.endswith(".md") else "other" for path in paths)
        sessions = {path for path in contents.listing(self._workspace.root).paths if path.startswith(contents.SESSIONS)}
        kept, held_back = len(sessions - outgoing.edits.keys()), list(outgoing.held_back.values())
        return BackupPlan(store.shown_url, dict(counts), kept, bool(store.tip), held_back, outgoing.left_out)

    def set(self, url: str | None = None, *, conversations: bool | None = None) -> None:
        """Name the remote, or change whether conversations go there. Nothing is sent until `run`."""
        self._require_owner()
        with self._locked():
            address = self._url(url)
            settings = {"url": address, "conversations": self._conversations(url, conversations)}
            store = self._checked_store(address)
            if address != state.read(self._workspace).get("url"):
                shutil.rmtree(self._workspace.backup_folder, ignore_errors=True)
            state.update(self._workspace, **settings, shown_url=store.shown_url)
        merge_driver.install(self._workspace)

    def stop(self) -> None:
        """Forget the remote. What it holds stays there."""
        self._require_owner()
        with self._locked():
            for folder in (self._workspace.backup_folder, self._clone_folder):
                shutil.rmtree(folder, ignore_errors=True)

    def run(self, *, allow_many_deletions: bool = False) -> BackupReport:
        """Bring what other machines have sent, and send what has changed here."""
        self._require_owner()
        with self._locked():
            report = self._run(allow_many_deletions)
            report.notes = state.read(self._workspace).get("notes", [])
            state.update(self._workspace, notes=[])
        return report

    def run_in_background(self) -> None:
        """For any user or agent, since it tells them nothing. `status` has the outcome."""
        with suppress(files.BusyError), self._locked(timeout=0):
            self._run(allow_many_deletions=False)

    def _run(self, allow_many_deletions: bool) -> BackupReport:
        url = self._url(None)
        report = BackupReport(remote.without_credentials(url))
        try:
            for _ in range(MOST_ROUNDS):
                with suppress(remote.BranchMovedError):
                    if self._round(url, report, allow_many_deletions):
                        break
            else:
                raise AgentmemError(f"{report.url} keeps changing: try again")
        except (AgentmemError, OSError) as error:
            state.update(self._workspace, error=str(error))
            raise
        state.update(self._workspace, error="", finished=time.time(), held_back=report.held_back)
        return report

    def _round(self, url: str, report: BackupReport, allow_many_deletions: bool) -> bool:
        """False if another is needed."""
        workspace = self._workspace
        self._require_settled()
        purges.carry_out(self._handle)
        purged_at = _time_of(workspace.backup_folder / purge.BACKUP_IS_STALE)
        store = self._checked_store(url)
        base = bases.load(workspace, store)
        purges.note_new(workspace, store, base)
        received = receive(self._handle, store, base)
        base = base.moved_to(store.tip, "".join(store.origins()[:1]), store.entries, received.skipped)
        bases.save(workspace, base)
        self._after_receiving(received, report)
        if purges.carry_out(self._handle):
            return False
        theirs = {path: entry.blob for path, entry in store.entries.items()}
        outgoing = sending.gather(workspace, theirs, state.read(workspace)["conversations"], received.skipped)
        if not allow_many_deletions:
            sending.refuse_many_deletions(workspace, store, outgoing.edits)
        if outgoing.edits:
            base = sending.send(workspace, store, base, outgoing.edits, received.skipped)
        report.sent, report.left_out = list(outgoing.edits), outgoing.left_out
        if received.skipped:
            report.left_out["in the backup, and ignored or not allowed here"] = received.skipped
        report.held_back = [f"not backed up: {reason}" for reason in outgoing.held_back.values()]
        if purged_at and store.tip:
            sending.replace_history(workspace, store, base)
            shutil.rmtree(self._clone_folder, ignore_errors=True)  # it has the old history
            # The old version of a file that is held back may have the purged words, so that needs another new history.
            marker = workspace.backup_folder / purge.BACKUP_IS_STALE
            if _time_of(marker) == purged_at and theirs.keys().isdisjoint(outgoing.held_back):
                marker.unlink()
        return True

    def _after_receiving(self, received: Received, report: BackupReport) -> None:
        report.received = sorted({*report.received, *received.paths})
        report.repeats += received.repeats
        report.conflicts = sorted({*report.conflicts, *received.conflicts})
        if received.deleted:
            usage.erase(self._workspace.root, received.deleted)
            erase_removed(self._handle.index)

    def _checked_store(self, url: str) -> Store:
        self._handle.read(lambda view: refusals.check(view, url))
        try:
            store = Store(self._clone_folder, url)
            owner = store.owner()
            if owner not in ("", self._workspace.owner):
                raise AgentmemError(
                    f"{store.shown_url} is {owner}'s backup, and this workspace is {self._workspace.owner}'s:"
                    " start a workspace from it with `agentmem init DIR --from URL`"
                )
        except remote.RemoteError as error:
            raise type(error)(f"{error}. Your memory here is unchanged") from error
        except AgentmemError:
            shutil.rmtree(self._clone_folder, ignore_errors=True)
            raise
        return store

    def _require_settled(self) -> None:
        purge.finish_interrupted(self._workspace)
        root = self._workspace.root
        if (root / ".git").exists() and Committer(root, self._workspace.owner).is_mid_merge():
            raise AgentmemError(f"nothing was backed up: a merge or rebase is unfinished in {root}: finish or abort it")

    def _require_owner(self) -> None:
        self._actor_handle.actor().require_person("run or change the backup")
        if self._actor_handle.user != self._workspace.owner:
            raise DeniedError(f"only {self._workspace.owner}, whose workspace this is, can back it up")

    def _url(self, given: str | None) -> str:
        url: str = remote.checked_url(given) if given is not None else state.read(self._workspace).get("url", "")
        if not url:
            raise UsageError(NOT_SET)
        return url

    def _conversations(self, url: str | None, asked: bool | None) -> bool:
        """Asking to send them to one remote does not count for the next."""
        saved = state.read(self._workspace)
        return asked if asked is not None else saved.get("url") == self._url(url) and saved["conversations"]

    def _locked(self, timeout: float = 300) -> AbstractContextManager[None]:
        return files.locked(self._workspace.backup_folder.with_suffix(".lock"), timeout)


def _time_of(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0
