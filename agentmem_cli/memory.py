"""The one public facade. The CLI, hooks, MCP, the proxy and the Hub all go through it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index import semantic
from agentmem_cli.index.caches import Index
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.index.session_activity import as_recorded
from agentmem_cli.index.view import LATEST_FIRST, Scope, View
from agentmem_cli.recall.references import resolve
from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace import layout, roster
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import parse_day
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import decode_text, one_line
from agentmem_cli.workspace.user import personal_workspace

# Every search and every hook imports this module, so each method imports for itself what they do not all need.
if TYPE_CHECKING:
    from agentmem_cli.backup.api import Backup
    from agentmem_cli.capture.imports import Imported
    from agentmem_cli.clients.messages import Conversation
    from agentmem_cli.codegraph.api import Code
    from agentmem_cli.conversations.file_history import FileHistory
    from agentmem_cli.conversations.outline import Outline
    from agentmem_cli.conversations.resume import Resumption
    from agentmem_cli.curate.agent_memory import AgentMemory
    from agentmem_cli.curate.batches import Batch
    from agentmem_cli.curate.forget import Forgotten
    from agentmem_cli.curate.history import Revision
    from agentmem_cli.curate.inbox import Inbox
    from agentmem_cli.curate.purge import Purge
    from agentmem_cli.curate.skills import Skills
    from agentmem_cli.curate.usage import Usage
    from agentmem_cli.curate.why import Provenance
    from agentmem_cli.distill.api import Distilling
    from agentmem_cli.distill.report import Report
    from agentmem_cli.live.api import Live
    from agentmem_cli.loadout.render import Loadout
    from agentmem_cli.team.api import Teams
    from agentmem_cli.wiki.api import Wiki

T = TypeVar("T")
Day = str | date | None
# `Memory.list` hides the builtin inside the class.
Assets = list[Asset]
Hits = list[Hit]
Names = list[str]


@dataclass(frozen=True)
class Status:
    workspace: str
    owner: str
    user: str
    agent: str
    project: str
    commits: bool
    engine: str
    embeddings: str  # the model, or "" while they are off
    counts: dict[str, int]
    problems: list[str]


class Memory:
    """A workspace, as one user sees it, perhaps through an agent. Every call sees the files as they are now."""

    def __init__(self, index: Index, user: str = "", agent: str = "", project: str = "", task: str = "") -> None:
        self.workspace = index.workspace
        self.user = layout.checked_name(user.lower(), "user") if user else self.workspace.owner
        self.agent = layout.checked_name(agent.lower(), "agent") if agent else ""
        self.project = one_line(project)
        self.task = one_line(storable(task)) if task else ""
        self._handle = WorkspaceHandle(index, self.user, self.agent, self.project, self.task)

    @classmethod
    def open(
        cls,
        path: str | Path | None = None,
        user: str | None = None,
        agent: str | None = None,
        *,
        project: str | None = None,
        task: str | None = None,
        cwd: str | Path | None = None,
    ) -> Memory:
        """What is not given is found as the command line finds it: from `AGENTMEM_*`, then from the folder."""
        folder = Path(cwd or Path.cwd())
        workspace = Workspace.find(path, folder)
        project = _argument_or_variable(project, "AGENTMEM_PROJECT")
        memory = cls(
            Index(workspace),
            user=_argument_or_variable(user, "AGENTMEM_USER") or "",
            agent=_argument_or_variable(agent, "AGENTMEM_AGENT") or "",
            project=workspace.project_at(folder) if project is None else project,
            task=_argument_or_variable(task, "AGENTMEM_TASK") or "",
        )
        return memory.at(folder)

    @classmethod
    def init(cls, path: str | Path | None = None, user: str | None = None, *, commit: bool | None = None) -> Memory:
        """Create a workspace, or adopt a folder. With no path, it is the personal one, `~/agentmem`."""
        from agentmem_cli.backup import merge_driver
        from agentmem_cli.workspace import setup

        workspace = setup.init(
            Path(path or personal_workspace()), _argument_or_variable(user, "AGENTMEM_USER") or "", commit
        )
        merge_driver.install(workspace)
        return cls.open(workspace.root, user)

    @classmethod
    def from_backup(cls, url: str, path: str | Path | None = None, *, commit: bool | None = None) -> Memory:
        """Start a workspace from a backup, which it then keeps up to date. The folder must be new or empty."""
        from agentmem_cli.backup.api import owner_for_new

        root = Path(path or personal_workspace()).expanduser()
        memory = cls.init(root, owner_for_new(root, url), commit=commit)
        memory.backup.set(url)
        memory.backup.run()
        return cls.open(root, memory.user)  # with the settings that came

    def as_(self, **changes: str) -> Memory:
        """The same workspace with another `user`, `agent`, `project` or `task`. The two share their caches."""
        identity = {"user": self.user, "agent": self.agent, "project": self.project, "task": self.task}
        other = Memory(self._handle.index, **identity | changes)
        return other.in_agent_shell(self._handle.in_agent_shell).at(self._handle.folder)

    def at(self, folder: Path | None) -> Memory:
        """The same memory for work in this folder, whose branch decides which snapshot is carried on from."""
        other = copy(self)
        other._handle = replace(self._handle, folder=folder)
        return other

    def in_agent_shell(self, is_so: bool = True) -> Memory:
        """The same memory for a command that an agent runs: what it writes is a note, and it cannot approve."""
        other = copy(self)
        other._handle = replace(self._handle, in_agent_shell=is_so)
        return other

    @property
    def root(self) -> Path:
        return self.workspace.root

    # Parts with verbs of their own

    @property
    def teams(self) -> Teams:
        """Sharing with teams: joining, proposing, reviewing and syncing."""
        from agentmem_cli.team.api import Teams

        return Teams(self._handle)

    @property
    def backup(self) -> Backup:
        """The private remote that keeps this workspace the same on its owner's machines."""
        from agentmem_cli.backup.api import Backup

        return Backup(self._handle)

    @property
    def live(self) -> Live:
        """Serving a conversation that is under way: recall per prompt, write-back and the flush."""
        from agentmem_cli.live.api import Live

        return Live(self._handle)

    @property
    def inbox(self) -> Inbox:
        """What waits for a person: drafts, conflicts, stale memories and what looks worth sharing."""
        from agentmem_cli.curate.inbox import Inbox

        return Inbox(self._handle)

    @property
    def distilling(self) -> Distilling:
        """How distilling works, rechecking old atoms, and distilling by an agent."""
        from agentmem_cli.distill.api import Distilling

        return Distilling(self._handle)

    @property
    def skills(self) -> Skills:
        """Agent Skills folders."""
        from agentmem_cli.curate.skills import Skills

        return Skills(self._handle)

    @property
    def wiki(self) -> Wiki:
        """Documents as linked pages."""
        from agentmem_cli.wiki.api import Wiki

        return Wiki(self._handle)

    @property
    def code(self) -> Code:
        """Code graphs, and the memories that are anchored in code."""
        from agentmem_cli.codegraph.api import Code

        return Code(self._handle)

    @property
    def layers(self) -> AgentMemory:
        """Single messages, scenarios and profiles, as the Memory Core API addresses them."""
        from agentmem_cli.curate.agent_memory import AgentMemory

        return AgentMemory(self._handle)

    # Capture

    def remember(
        self,
        text: str,
        *,
        type: str = "fact",
        tags: Sequence[str] = (),
        supersedes: str | Sequence[str] = (),
        pinned: bool = False,
        expires: Day = None,
        commands: str | Sequence[str] = (),
        paths: str | Sequence[str] = (),
        guard: str | None = None,
    ) -> Asset:
        """`commands` and `paths` are the actions that it bears on. A `guard`, "ask" or "deny", stops them."""
        from agentmem_cli.codegraph.staleness import renew_baseline
        from agentmem_cli.curate.remember import remember
        from agentmem_cli.curate.typed_paths import globs_for

        details = (type, _as_list(tags), _as_list(supersedes), pinned, parse_day(expires))
        globs = globs_for(_as_list(paths), self.workspace, self._handle.folder)
        triggers = (_as_list(commands), globs, guard or "")
        path = self._change_atoms(lambda view: remember(view, text, *details, *triggers))

        def read_back(view: View) -> Asset:
            atom = view.find(path)
            if atom is None:
                raise AgentmemError(
                    f"{path} is saved but cannot be recalled: a .gitignore or .agentmemignore excludes it"
                )
            renew_baseline(view, atom)
            return atom

        return self._handle.read(read_back)

    def log(
        self,
        text: str,
        *,
        how: str | Sequence[str] = (),
        outcome: str = "",
        lessons: str | Sequence[str] = (),
        tags: Sequence[str] = (),
        used: str | None = None,
        worked: bool | None = None,
    ) -> str:
        """Add an entry to today's log, and give its path. `used` and `worked` record how an asset served."""
        from agentmem_cli.capture.daily import log

        if worked is not None:
            verdict = "worked" if worked else "failed"
            outcome = f"{verdict}: {outcome}" if outcome else verdict
        used_id = self.show(used).id if used else ""
        return log(self._handle.actor(), text, _as_list(how), outcome, _as_list(lessons), _as_list(tags), used_id)

    def new(self, kind: str, name: str = "") -> str:
        """Start an asset from its template, and give its path."""
        from agentmem_cli.curate.create import new

        return self._handle.write(lambda view: new(view, kind, name))

    def import_(self, *paths: str | Path, progress: Progress | None = None) -> Imported:
        """Store transcripts, given as files or folders, as sessions."""
        from agentmem_cli.capture.imports import import_paths

        return import_paths(self._handle.actor(), map(Path, paths), progress)

    def capture(self, conversation: Conversation, *, only_new: bool = False) -> tuple[str, int]:
        """Store messages as a session. Gives its path, and how many of them it did not have."""
        from agentmem_cli.capture.imports import capture

        return capture(self._handle.actor(), conversation, only_new)

    # Distill

    def distill(
        self,
        *,
        dry_run: bool = False,
        extractor: str | None = None,
        progress: Progress | None = None,
        history: bool = False,
        client: str | None = None,
        model: str | None = None,
    ) -> Report:
        """Turn what is new in sessions and daily logs into atoms and procedures.

        With `history`, a model also reads what only the built-in extractor has read. With `client`, the user's
        own coding agent is the model for this run, and `model` is the one that it uses.
        """
        from agentmem_cli.distill.pipeline import run
        from agentmem_cli.distill.two_machines import after_pull

        if not dry_run:
            after_pull(self._handle)
        report = run(self._handle, dry_run, extractor, progress, history, client, model)
        self._embed_new_atoms()
        return report

    def distill_in_background(self, *, extractor: str | None = None) -> None:
        """Distill until nothing is pending, unless another process is at it."""
        from agentmem_cli.distill.pipeline import run_in_background
        from agentmem_cli.distill.two_machines import after_pull
        from agentmem_cli.live.conversations import has_ended

        after_pull(self._handle)
        run_in_background(self._handle, extractor, has_ended)
        self._embed_new_atoms()

    def undo_distill(self) -> Report:
        from agentmem_cli.distill.undo import undo

        return self._handle.write(undo)

    def conflicts(self, reference: str) -> Assets:
        """The current atoms that this one seems to contradict."""
        from agentmem_cli.distill.reconcile import likely_conflicts

        return self._handle.read(lambda view: likely_conflicts(view, view.get(reference)))

    # Recall

    def search(self, query: str, **options: object) -> Hits:
        """The best passages first. It takes the options of `search_many`."""
        return next(self.search_many([query], **options))  # type: ignore[arg-type]

    def search_many(
        self,
        queries: Iterable[str],
        *,
        kinds: str | Sequence[str] = (),
        tags: str | Sequence[str] = (),
        since: Day = None,
        until: Day = None,
        limit: int = 10,
        all: bool = False,
        all_projects: bool = False,
        budget: int | None = None,
        exact: bool = False,
        strict: bool = False,
        as_of: Day = None,
        timeout: float | None = None,
        hops: int = 0,
        branch: str | None = None,
        file: str | Path | None = None,
    ) -> Iterator[Hits]:
        """A list of hits per query, with one look at the files for them all."""
        from agentmem_cli.recall.search import find_each
        from agentmem_cli.search.searcher import Options

        scope = Scope(_as_list(kinds), _as_list(tags), parse_day(since), parse_day(until), all, all_projects)
        scope = self._narrowed(scope, branch, file)
        options = Options(scope, limit, budget, exact, strict, parse_day(as_of), timeout)
        yield from find_each(self._handle, options, queries, hops)

    def suggest(self, query: str) -> str:
        """The query with its unknown words respelled, or "" if there is nothing to offer."""
        from agentmem_cli.search.spelling import corrected

        return self._handle.read(lambda view: corrected(view, Scope(documents=True), query), SHORT_WAIT)

    def list(
        self,
        *selectors: str,
        kinds: str | Sequence[str] = (),
        tags: str | Sequence[str] = (),
        since: Day = None,
        until: Day = None,
        limit: int | None = None,
        all: bool = False,
        all_projects: bool = False,
        branch: str | None = None,
        file: str | Path | None = None,
    ) -> Assets:
        """Newest first. With `branch` or `file`, only the conversations that were on it, or changed it."""
        scope = Scope(_as_list(kinds), _as_list(tags), parse_day(since), parse_day(until), all, all_projects)
        scope = replace(self._narrowed(scope, branch, file), documents="document" in scope.kinds)
        return self._handle.read(lambda view: view.first(scope, None, LATEST_FIRST, selectors or None))[:limit]

    def show(self, reference: str) -> Asset:
        """An asset by id, path or `PATH:LINE`. A conversation also by its client's id, or the start of that."""
        return self._handle.read(lambda view: view.get(resolve(view, reference)))

    def why(self, reference: str) -> Provenance:
        from agentmem_cli.curate.why import why

        return self._handle.read(lambda view: why(view, resolve(view, reference)))

    def names_file(self, reference: str) -> bool:
        """Whether `why_file` is the one to ask: no asset has this name, or only a project's own document does."""
        asset = self._handle.read(lambda view: view.find(resolve(view, reference)))
        return asset is None or asset.kind == "document"

    def why_file(self, path: str | Path) -> FileHistory:
        """The conversations that changed a source file, or any in a folder, and the memories about it."""
        from agentmem_cli.conversations.file_history import file_history

        here = self._handle.folder or Path.cwd()
        attached = self.code.attached(here / path) if os.path.exists(here / path) else []
        return self._handle.read(lambda view: file_history(view, str(path), here, attached))

    def outline(self, reference: str) -> Outline:
        """A conversation's requests, its outcome, and the memories that came from it."""
        from agentmem_cli.conversations.outline import outline

        return self._handle.read(lambda view: outline(view, view.get(resolve(view, reference))))

    def resume(self, reference: str = "") -> Resumption:
        """How to carry a conversation on: by default the latest here, but never the one that is asking."""
        from agentmem_cli.conversations.resume import latest, resume

        here = self._handle.folder
        asking = [self.live.current()] if self.agent or self._handle.in_agent_shell else []

        def work(view: View) -> Resumption:
            return resume(view, view.get(resolve(view, reference)) if reference else latest(view, here, asking), here)

        return self._handle.read(work)

    def history(self, reference: str) -> Sequence[Revision]:
        from agentmem_cli.curate.history import history

        return self._handle.read(lambda view: history(view, resolve(view, reference)))

    def problems(self) -> Names:
        """`path:line: reason` for each broken file."""
        return self._handle.read(View.problems, SHORT_WAIT) + roster.read_all(self.root)[1]

    def left_out(self) -> dict[str, Names]:
        """The workspace's markdown that a search does not find, by the reason: ignored, linked or hidden by a field."""
        from agentmem_cli.curate.left_out import left_out

        return self._handle.read(left_out)

    def status(self) -> Status:
        counts, problems = self._handle.read(lambda view: (view.counts(), view.problems()))
        return Status(
            workspace=str(self.root),
            owner=self.workspace.owner,
            user=self.user,
            agent=self.agent,
            project=self.project,
            commits=self.workspace.commits,
            engine=self._handle.index.engine_name,
            embeddings=semantic.model_name(self.workspace),
            counts=counts,
            problems=problems + roster.read_all(self.root)[1],
        )

    # Loadouts

    def loadout(self, agent: str | None = None, *, budget: int | None = None, guide: str | None = None) -> Loadout:
        """What an agent is given: by default the acting one, else the default agent."""
        return self._as_agent(agent).live.loadout(budget, guide)

    def equip(self, agent: str, *selectors: str, budget: int | None = None) -> Loadout:
        from agentmem_cli.loadout.equipment import equip

        self._handle.write(lambda view: equip(view, layout.checked_name(agent.lower(), "agent"), selectors, budget))
        return self.loadout(agent)

    def unequip(self, agent: str, *selectors: str) -> Loadout:
        from agentmem_cli.loadout.equipment import unequip

        self._handle.write(lambda view: unequip(view, layout.checked_name(agent.lower(), "agent"), selectors))
        return self.loadout(agent)

    def wake(self, *, budget: int | None = None, conversation: str = "") -> str:
        """The loadout, the snapshot, and the logs of yesterday and today."""
        return self.live.start_text(conversation, budget)

    def usage(self, *, since: Day = None, all_projects: bool = False) -> Usage:
        """What conversations were given, what guards stopped, and where the user had to repeat something."""
        from agentmem_cli.curate.usage import usage

        return self._handle.read(lambda view: usage(view, parse_day(since), all_projects))

    def clear_usage(self) -> None:
        from agentmem_cli.recall import usage_history

        self._handle.actor().require_person("clear the usage record")
        usage_history.clear(self.root)

    # Curate

    def edit(
        self,
        reference: str,
        text: str | None = None,
        *,
        fields: Mapping[str, object] = {},
        base_version: int | str | None = None,
        commands: str | Sequence[str] | None = None,
        paths: str | Sequence[str] | None = None,
        guard: str | None = None,
    ) -> Asset:
        """Replace the body, or set fields (None removes one). With `base_version`, only if it is still at that.

        `commands` and `paths` replace its patterns of that sort. A `guard` of "none" lifts the one that it has.
        """
        from agentmem_cli.curate import triggers
        from agentmem_cli.curate.edit import edit
        from agentmem_cli.curate.typed_paths import globs_for_edit

        def work(view: View) -> Asset:
            asset = view.own(reference)
            globs = globs_for_edit(asset, paths, self.workspace, self.project, self._handle.folder)
            changes = triggers.changes(asset, commands, globs, guard)
            return edit(view, reference, text, {**fields, **changes}, base_version)

        return self._curate(work)

    def source(self, reference: str) -> str:
        """A personal asset's whole file, to be changed and handed to `replace_source`."""
        asset = self._handle.read(lambda view: view.own(reference))
        return decode_text((self.root / asset.path).read_bytes())

    def replace_source(self, reference: str, before: str, after: str) -> Asset:
        from agentmem_cli.curate.edit import replace_source

        return self._curate(lambda view: replace_source(view, reference, before, after))

    def approve(self, reference: str) -> Asset:
        from agentmem_cli.curate.edit import approve

        return self._curate(lambda view: approve(view, reference))

    def retire(self, reference: str, reason: str = "") -> Asset:
        from agentmem_cli.curate.edit import retire

        return self._curate(lambda view: retire(view, reference, reason))

    def restore(self, reference: str) -> Asset:
        from agentmem_cli.curate.edit import restore

        return self._curate(lambda view: restore(view, reference))

    def forget(self, reference: str) -> Forgotten:
        from agentmem_cli.curate.forget import forget

        forgotten = self._change_atoms(lambda view: forget(view, reference))
        self._after_forgetting(forgotten)
        return forgotten

    def batch(
        self,
        action: str,
        *references: str,
        reason: str = "",
        all_projects: bool = False,
        dry_run: bool = False,
        seen: Mapping[str, str] = {},
    ) -> Batch:
        """Do "approve", "retire", "restore", "forget" or "inbox ACTION" to ids, paths and selectors, in one commit.

        With a dry run's `stamps` as `seen`, whatever has changed since is skipped.
        """
        from agentmem_cli.curate import batches

        batch = batches.run(self._handle, batches.Request(action, references, reason, all_projects, dry_run, seen))
        if batch.forgotten and not dry_run:
            self._after_forgetting(batch.forgotten)
        return batch

    def undo(self, batch: Batch) -> None:
        """Take back any batch but a "forget", unless one of its files has changed since."""
        from agentmem_cli.curate.batches import undo

        self._change_atoms(lambda view: undo(view, batch))

    def purge(self, reference: str = "", *, words: Sequence[str] = (), dry_run: bool = False) -> Purge:
        """Forget an asset, or `words` wherever they stand, in git history and every cache too. There is no undo."""
        from agentmem_cli.curate.purge import purge

        return purge(self._handle, reference, _as_list(words), dry_run)

    # Caches

    def index(self, *, semantic: bool | None = None, rebuild: bool = False, progress: Progress | None = None) -> None:
        """Bring the caches up to date now; a search would otherwise. `semantic` turns vectors on or off."""
        from agentmem_cli.index.refresh import build

        build(self._handle.index, semantic, rebuild, progress)

    def one_look(self) -> AbstractContextManager[None]:
        """Within this, the thread's reads share one look at the files: for requests that are all waiting already."""
        return self._handle.index.one_look()

    def _narrowed(self, scope: Scope, branch: str | None, file: str | Path | None) -> Scope:
        return replace(scope, branch=branch or "", file=as_recorded(str(file or ""), self._handle.folder))

    def _after_forgetting(self, forgotten: Forgotten) -> None:
        from agentmem_cli.curate import usage
        from agentmem_cli.index.refresh import erase_removed

        usage.erase(self.root, forgotten.assets)
        if any(asset.kind == "wiki" for asset in forgotten.assets):
            self.wiki.tidy()  # other pages quote its first sentence
        erase_removed(self._handle.index)

    def _embed_new_atoms(self) -> None:
        from agentmem_cli.index.refresh import catch_up

        if semantic.model_name(self.workspace):
            catch_up(self._handle.index, seconds=5)

    def _change_atoms(self, work: Callable[[View], T]) -> T:
        from agentmem_cli.curate.edit import keeping_summaries

        return self._handle.write(lambda view: keeping_summaries(view, work))

    def _curate(self, work: Callable[[View], Asset]) -> Asset:
        asset = self._change_atoms(work)
        return self._handle.read(lambda view: view.find(asset.path)) or asset

    def _as_agent(self, agent: str | None) -> Memory:
        if agent and agent.lower() != self.agent:
            self._handle.actor().require_person("read another agent's loadout")
        return self.as_(agent=agent or self.agent or DEFAULT_AGENT)


def _argument_or_variable(value: str | None, variable: str) -> str | None:
    """An argument wins over its variable, even when it is "". An empty variable counts as unset."""
    if value is not None:
        return value
    return os.environ.get(variable) or None


def _as_list(values: str | Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values
