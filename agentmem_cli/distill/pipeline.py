"""One distill run: extract outside the lock, then reconcile, summarise and commit under it."""

import logging
import time
from collections import defaultdict
from contextlib import suppress

from agentmem_cli.distill import classifier, llm, procedures, recurring, schedule, sources, summaries
from agentmem_cli.distill.builtin import Builtin
from agentmem_cli.distill.candidates import Extracted, Extractor
from agentmem_cli.distill.prompted import Prompted
from agentmem_cli.distill.reconciling import Pool, Record
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.undoing import Journal
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index import refresh, semantic
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, background, frontmatter, ledger, user
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.files import BusyError, locked
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import counted

__all__ = ["Report", "run", "run_in_background"]

log = logging.getLogger("agentmem")

EXTRACTORS = ("builtin", "llm")
MOST_ROUNDS = 20


def run(
    handle: WorkspaceHandle, dry_run: bool = False, extractor: str | None = None, progress: Progress | None = None
) -> Report:
    report = Report()
    reader = _extractor(handle, extractor, report)
    pending = handle.read(lambda view: list(sources.pending(view)))
    extracted: list[Extracted] = []
    for done, source in enumerate(pending, 1):
        extracted += reader.extract(source)
        if progress:
            progress(done, len(pending))
    extracted += reader.finish()
    read = {(part.source.asset.path, turn.mark) for part in extracted for turn in part.read}
    new = {(source.asset.path, turn.mark) for source in pending for turn in source.turns if turn.new}
    report.sources, report.pending = len({path for path, _ in new}), len({path for path, _ in new - read})
    with handle.workspace.change("", dry_run) as change:
        _store(handle.read(lambda view: view), change, extracted, report)
    return report


def run_in_background(handle: WorkspaceHandle, extractor: str | None = None) -> None:
    """Distill until nothing is pending. If another process is at it, ask that one to look again instead."""
    wanted = schedule.request_file(handle.actor())
    wanted.touch()
    with suppress(BusyError):
        for _ in range(MOST_ROUNDS):
            with locked(wanted.with_suffix(".lock"), timeout=0):
                wanted.unlink(missing_ok=True)
                report = run(handle, extractor=extractor)
                refresh.build(handle.index, None, False, None)  # so that the next prompt finds the index warm
            for problem in report.problems:
                log.warning("%s", problem)
            # What a model left pending met a failure or the cap on calls, and another round would defeat the cap.
            if report.pending or not (report.sources or wanted.exists()):
                return
            if wanted.exists():
                time.sleep(schedule.PAUSE_SECONDS)
        if wanted.exists():  # whoever asked is counting on this process, which has had its rounds
            background.start(handle.actor(), "distill", "--background")


def _extractor(handle: WorkspaceHandle, name: str | None, report: Report) -> Extractor:
    if name not in (None, *EXTRACTORS):
        raise UsageError(f"{name!r} is not an extractor: choose from {', '.join(EXTRACTORS)}")
    if name != "builtin" and (model := llm.configured()):
        report.extractor = "llm"
        return Prompted(model, report)
    if name == "llm":
        raise AgentmemError(f"no model is set up: add llm.url and llm.model, or llm.command, to {user.config_path()}")
    report.extractor = "builtin"
    try:
        usable = classifier.knows_vectors_of(semantic.model_name(handle.workspace))
        return Builtin(semantic.embedder(handle.workspace) if usable else None)
    except AgentmemError as error:
        log.warning("distilling without embeddings: %s", error)
        return Builtin()


def _store(view: View, change: Change, extracted: list[Extracted], report: Report) -> None:
    journal, root = Journal(), view.workspace.root
    extracted = _still_pending(view, extracted)
    candidates = [candidate for part in extracted for candidate in part.candidates]
    known = view.assets(Scope.everything("atom")) if candidates else []
    pool = Pool(known, forgotten := ledger.forgotten(root))
    for candidate in sorted(candidates, key=lambda candidate: candidate.time):
        pool.take(candidate)
    drafted = [found for part in extracted for found in procedures.found_in(part.source) if found.turn in part.read]
    for record in [*pool.atoms.values(), *recurring.reconciled(view, drafted, forgotten, change.dry_run)]:
        if record.is_new or record.changes:
            _count(report, record, _write(change, journal, record))
    report.repeats = pool.repeats
    marks: dict[str, list[str]] = defaultdict(list)
    for part in extracted:
        marks[part.source.asset.path] += [turn.mark for turn in part.read]
    for path, read in marks.items():
        ledger.record(change, ledger.DISTILLED, path, read)
    journal.marks = dict(marks)
    report.summaries = summaries.refresh(view, own_only=True)
    change.message = _subject(report)
    if change.dry_run:
        report.diff = change.diff()
    else:
        change.save()
        journal.save(view, change)


def _still_pending(view: View, extracted: list[Extracted]) -> list[Extracted]:
    """Without what another run distilled, or a person forgot, while this one was reading."""
    root, paths = view.workspace.root, {part.source.asset.path for part in extracted}
    done = {path: ledger.distilled(root, path) for path in paths if (root / path).is_file()}
    return [
        part
        for part in extracted
        if part.source.asset.path in done and any(turn.mark not in done[part.source.asset.path] for turn in part.read)
    ]


def _write(change: Change, journal: Journal, record: Record) -> Asset:
    asset = record.asset
    if record.is_new:
        fields = {name: value for name, value in (asset.fields | record.changes).items() if value}
        change.write(asset.path, frontmatter.compose(fields, asset.text))
        journal.created.append(asset.path)
    else:
        change.edit(asset.path, record.changes)
        journal.fields[asset.path] = {name: asset.fields.get(name) for name in record.changes}
    return assets.parse(asset.path, change.read(asset.path) or "", change.workspace.owner)


def _count(report: Report, record: Record, written: Asset) -> None:
    if written.kind == "procedure":
        if record.is_new:
            report.procedures.append(written)
    elif record.is_new or written.status != record.asset.status:
        {"draft": report.drafts, "superseded": report.superseded}.get(written.status, report.atoms).append(written)


def _subject(report: Report) -> str:
    made = {"atom": report.atoms, "draft": report.drafts, "procedure": report.procedures}
    counts = [counted(len(found), noun) for noun, found in made.items() if found]
    return f"Distill: {', '.join(counts) or 'no new atoms'}"
