"""One distill run: find what is pending, have it read by the built-in extractor or a model, and save the result."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from agentmem_cli.distill import llm, schedule
from agentmem_cli.distill.builtin.extractor import extract
from agentmem_cli.distill.builtin.habits import Habits
from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.llm import allowance, choice
from agentmem_cli.distill.llm.agents import AgentModel
from agentmem_cli.distill.pending import Unread, pending
from agentmem_cli.distill.procedures import drafts
from agentmem_cli.distill.procedures.find import procedures_in
from agentmem_cli.distill.prompted import rounds
from agentmem_cli.distill.reconcile import Reconciler
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.save import save
from agentmem_cli.distill.sources import Source
from agentmem_cli.distill.undo import Journal
from agentmem_cli.distill.withdrawn import archive_withdrawn
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index import refresh
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.workspace import background, ledger, user
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.files import BusyError, locked
from agentmem_cli.workspace.progress import Progress

log = logging.getLogger("agentmem")

EXTRACTORS = ("builtin", "llm")
MOST_RUNS = 20  # in a row, by one background process
NEVER_ENDED = ("plain", "api")  # clients that do not say when a conversation is over, so nothing waits for that
QUIET_SECONDS = 15 * 60  # after which a conversation that has not ended is given to a model all the same


def run(
    handle: WorkspaceHandle,
    dry_run: bool = False,
    extractor: str | None = None,
    progress: Progress | None = None,
    history: bool = False,
    client: str | None = None,
    model_name: str | None = None,
) -> Report:
    """With `history`, a model also reads what only the built-in extractor has read."""
    agent = choice.for_a_run(handle.actor(), client, model_name)
    if client and extractor == "builtin":
        raise UsageError("choose one of --with and --extractor builtin")
    model = _model(extractor or ("llm" if history else None), agent)
    if history and model is None:
        raise UsageError("--history needs a model: the built-in extractor has read it all already")
    sources = handle.read(lambda view: pending(view, Unread.BY_A_MODEL if history else Unread.NEW))
    return _distill(handle, model, sources, dry_run, progress)


def run_in_background(handle: WorkspaceHandle, extractor: str | None, has_ended: Callable[[str], bool]) -> None:
    """Distill until nothing is pending. If another process is at it, ask that one to look again instead."""
    wanted = schedule.request_file(handle.actor())
    wanted.touch()
    pause = 0.0
    with suppress(BusyError):
        for _ in range(MOST_RUNS):
            with locked(schedule.lock_file(wanted), timeout=0):
                time.sleep(pause)
                wanted.unlink(missing_ok=True)
                report = run_unattended(handle, extractor, has_ended)
                refresh.build(handle.index, None, False, None)  # so that the next prompt finds the index warm
            for problem in report.problems:
                log.warning("%s", problem)
            # What a model left pending met a failure or a cap, and another run would defeat the cap.
            if report.pending or not (report.sources or wanted.exists()):
                return
            pause = schedule.PAUSE_SECONDS if wanted.exists() else 0
        if wanted.exists():  # whoever asked is counting on this process, which has had its runs
            background.start(handle.actor(), "distill", "--background")


def run_unattended(handle: WorkspaceHandle, extractor: str | None, has_ended: Callable[[str], bool]) -> Report:
    """A run that no person asked for. `has_ended` is asked about a conversation's id."""
    if handle.workspace.config.distill == "off":
        return Report()
    model = _model(extractor, choice.kept(handle.actor()))
    if model and allowance.is_paused():
        return Report()
    sources = handle.read(lambda view: pending(view, Unread.NEW_AND_NOT_UNDONE))
    if model:
        sources = [source for source in sources if not _is_under_way(handle, source, has_ended)]
    return _distill(handle, model, sources, dry_run=False, progress=None)


def _is_under_way(handle: WorkspaceHandle, source: Source, has_ended: Callable[[str], bool]) -> bool:
    """A model reads a conversation once it is over: that takes fewer calls, and shows which claims held."""
    fields = source.asset.fields
    if source.asset.kind != "session" or fields.get("client") in NEVER_ENDED or has_ended(str(fields.get("session"))):
        return False
    return time.time() - (handle.workspace.root / source.asset.path).stat().st_mtime < QUIET_SECONDS


def _model(extractor: str | None, agent: AgentModel | None) -> llm.LLM | None:
    if extractor not in (None, *EXTRACTORS):
        raise UsageError(f"{extractor!r} is not an extractor: choose from {', '.join(EXTRACTORS)}")
    if extractor == "builtin":
        return None
    model = choice.as_llm(agent) if agent else llm.configured()
    if extractor == "llm" and model is None:
        raise AgentmemError(
            f"no model is set up: use --with CLIENT, or add llm.url and llm.model to {user.config_path()}"
        )
    return model


def _distill(
    handle: WorkspaceHandle, model: llm.LLM | None, sources: list[Source], dry_run: bool, progress: Progress | None
) -> Report:
    if model is None or not sources:
        report = _run_builtin(handle, sources, dry_run, progress)
    elif dry_run:
        report = Report(estimated_tokens=rounds.estimate(sources, model.limits["batch_tokens"]))
    else:
        report = rounds.run(handle, model, sources, progress)
    report.extractor = "llm" if model else "builtin"
    report.sources = len({source.asset.path for source in sources})
    return report


def _run_builtin(handle: WorkspaceHandle, sources: list[Source], dry_run: bool, progress: Progress | None) -> Report:
    """Extract outside the workspace's lock, then reconcile and save under it."""
    habits = Habits(handle.workspace.state / "habits.json")
    candidates: dict[Source, list[Candidate]] = {}
    for done, source in enumerate(sources, 1):
        candidates[source] = extract(source, habits)
        if progress:
            progress(done, len(sources))
    with handle.workspace.change("", dry_run) as change:
        report = handle.read(lambda view: _reconcile_and_save(view, change, candidates))
        if sources and not dry_run:
            habits.save()
    return report


def _reconcile_and_save(view: View, change: Change, candidates: dict[Source, list[Candidate]]) -> Report:
    sources = [source for source in candidates if _is_still_pending(view, source)]
    reconciler = Reconciler(view)
    archive_withdrawn(view, reconciler, sources)
    for candidate in sorted((one for source in sources for one in candidates[source]), key=lambda one: one.time):
        reconciler.take(candidate)
    found = [procedure for source in sources for procedure in procedures_in(source)]
    marks: dict[str, list[str]] = defaultdict(list)
    for source in sources:
        marks[source.asset.path] += [turn.mark for turn in source.new_turns]
    edits = [*reconciler.edits.values(), *drafts.edits_for(view, found, change.dry_run)]
    report = save(view, change, edits, marks, Journal())
    report.repeats = reconciler.repeats
    return report


def _is_still_pending(view: View, source: Source) -> bool:
    """Another run may have distilled it, or a person forgotten it, while this one was reading."""
    root, path = view.workspace.root, source.asset.path
    return (root / path).is_file() and not ledger.distilled(root, path).issuperset(t.mark for t in source.new_turns)
