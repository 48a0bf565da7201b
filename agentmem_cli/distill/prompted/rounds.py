"""A run with a model. Each round is saved as it ends, so a run that is stopped goes on from there."""

from collections import defaultdict

from agentmem_cli.distill.llm import LLM, allowance
from agentmem_cli.distill.llm.replies import CapError, ModelError
from agentmem_cli.distill.pending import model_mark
from agentmem_cli.distill.procedures import drafts
from agentmem_cli.distill.procedures.find import procedures_in
from agentmem_cli.distill.prompted import answers, consolidation, extraction, outcomes, requests
from agentmem_cli.distill.prompted.batches import Batch, rounds_of
from agentmem_cli.distill.prompted.excerpts import is_cut
from agentmem_cli.distill.prompted.extraction import Proposal
from agentmem_cli.distill.reconcile import Reconciler
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.save import save
from agentmem_cli.distill.sources import Source
from agentmem_cli.distill.undo import Journal
from agentmem_cli.distill.withdrawn import archive_withdrawn
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.progress import Progress
from agentmem_cli.workspace.text import count_tokens

CONSOLIDATION_TOKENS = 2500  # a usual call, with the memory that it shows


def estimate(sources: list[Source], batch_tokens: int) -> int:
    """The tokens that a run would send."""
    instructions = count_tokens(answers.instructions("extract"))
    tokens = 0
    for batches in rounds_of(sources, batch_tokens):
        calls = [instructions + count_tokens(batch.prompt) for batch in batches if batch.has_news]
        tokens += sum(calls) + CONSOLIDATION_TOKENS if calls else 0
    return tokens


def run(handle: WorkspaceHandle, model: LLM, sources: list[Source], progress: Progress | None = None) -> Report:
    report, journal = Report(extractor="llm", usage=model.usage), Journal()
    rounds = rounds_of(sources, model.limits["batch_tokens"])
    unsaved = [batch for batches in rounds for batch in batches]
    total, extracted = len(unsaved), 0
    try:
        for batches in rounds:
            proposals: list[Proposal] = []
            done: list[Batch] = []
            for batch in batches:
                if done and model.calls_left < 2:  # the last call is for consolidating what has been read
                    break
                if progress:
                    progress(extracted, total)
                proposals += extraction.extract(model, batch, report)
                done.append(batch)
                extracted += 1
            report.include(finish_round(handle, model, done, proposals, journal, report))
            unsaved = unsaved[len(done) :]
            if len(done) < len(batches):
                break
    except CapError as cap:
        report.stopped = str(cap)
    except ModelError as error:
        report.problems.append(str(error))
        allowance.note_failure(str(error))
    if model.usage.calls and not report.problems:
        allowance.note_success()
    report.pending = len({source.asset.path for batch in unsaved for source, _ in batch.turns})
    return report


def finish_round(
    handle: WorkspaceHandle,
    model: answers.Model,
    batches: list[Batch],
    proposals: list[Proposal],
    journal: Journal,
    report: Report,
) -> Report:
    """Consolidate outside the workspace's lock, then save under it."""
    read = [(source, turn) for batch in batches for source, turn in batch.turns]
    # What the built-in extractor found in a message that the model saw only a part of is not the model's to replace.
    citations = {source.cite(turn) for source, turn in read}
    citations -= {source.cite(turn) for source, turn in read if is_cut(turn)}
    first = read[0][0]
    decisions: list[consolidation.Decision] = []
    waiting = handle.read(lambda view: requests.load(view, first.audience)) if proposals else []
    if proposals:
        outdated = {atom.path for atom in handle.read(lambda view: outcomes.builtin_atoms(view, citations))}
        memory = handle.read(lambda view: consolidation.present_memory(view, first, proposals))
        memory = [atom for atom in memory if atom.path not in outdated]
        decisions = consolidation.consolidate(model, proposals, memory, waiting, report)

    def save_round(view: View, change: Change) -> Report:
        reconciler = Reconciler(view)
        standing = [decision for decision in decisions if _exists(view, decision.candidate.source)]
        outcomes.carry_out(view, reconciler, standing, outcomes.builtin_atoms(view, citations))
        marks: dict[str, list[str]] = defaultdict(list)
        for source, turn in read:
            if _exists(view, source):
                marks[source.asset.path] += [turn.mark, model_mark(turn.mark)]
        sources = [source for source in dict.fromkeys(source for source, _ in read) if source.asset.path in marks]
        archive_withdrawn(view, reconciler, sources)
        found = [procedure for source in sources for procedure in procedures_in(source)]
        edits = [*reconciler.edits.values(), *drafts.edits_for(view, found, dry_run=False)]
        saved = save(view, change, edits, marks, journal)
        saved.repeats = reconciler.repeats
        if proposals:
            used = {citation for decision in standing for citation in decision.citations}
            once = [requests.of_candidate(proposal.candidate) for proposal in proposals if proposal.is_once]
            requests.save(view, first.audience, [request for request in waiting + once if request.citation not in used])
        return saved

    with handle.workspace.change("") as change:
        return handle.read(lambda view: save_round(view, change))


def _exists(view: View, source: Source) -> bool:
    """A person may have forgotten it while the model was reading."""
    return (view.workspace.root / source.asset.path).is_file()
