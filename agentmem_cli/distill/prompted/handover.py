"""Distilling by the agent that is at work: it is handed each prompt, and its answers are checked like any model's.

Nothing runs between its calls. So each call starts the batch again, with the answers so far in place of a model, and
stops at the first prompt that has none.
"""

from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.distill.llm.replies import Schema
from agentmem_cli.distill.pending import Unread, pending
from agentmem_cli.distill.prompted import answers, extraction, rounds
from agentmem_cli.distill.prompted.batches import rounds_of
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.undo import Journal
from agentmem_cli.errors import ConflictError, UsageError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.workspace import fence, limits
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

BATCH_TOKENS = 6000  # clients cut a tool's output at about 25,000 characters


@dataclass(frozen=True)
class DistillStep:
    id: str  # to be handed back with the answer; "" when nothing is left
    prompt: str
    batches_left: int
    report: Report  # of what the last answer saved

    def for_an_agent(self, how_to_answer: str) -> str:
        """The prompt stands in the fence, which capturing leaves out wherever it turns up again."""
        if not self.id:
            return "Nothing is left to distill."
        return f"{fence.fenced(self.prompt, notice='')}\n\nBatches left: {self.batches_left}. {how_to_answer}"


class _Unanswered(Exception):
    pass


@dataclass
class _Answers:
    by_step: dict[str, str]
    used: list[str] = field(default_factory=list)  # for the batch at hand
    step: str = ""  # the last that was asked for
    prompt: str = ""

    def complete(self, system: str, prompt: str, schema: Schema = None) -> str:
        self.prompt = f"{system}\n{fence.defused(redact(prompt, strict=True))}"
        self.step = digest(self.prompt, length=8)
        if self.step not in self.by_step:
            raise _Unanswered
        self.used.append(self.step)
        return self.by_step[self.step]


def next_step(handle: WorkspaceHandle) -> DistillStep:
    return _advance(handle, read_state(_file(handle)))


def answer(handle: WorkspaceHandle, step: str, reply: str) -> DistillStep:
    if len(reply) > limits.TEXT_CHARACTERS:
        raise UsageError(f"the answer is longer than {limits.TEXT_CHARACTERS:,} characters")
    waiting = next_step(handle)
    if step != waiting.id:
        raise ConflictError(f"{step!r} is not the step that is waiting: ask for the next one again")
    key = "atoms" if waiting.prompt.startswith(answers.instructions("extract")) else "memories"
    if key not in (answers.parse(reply) or {}):
        raise UsageError(f'the answer must be the JSON that the prompt asks for: {{"{key}": [...]}}')
    return _advance(handle, read_state(_file(handle)) | {step: redact(reply)})


def _advance(handle: WorkspaceHandle, given: dict[str, str]) -> DistillStep:
    unread = handle.read(lambda view: pending(view, Unread.BY_A_MODEL))
    sources = [source for source in unread if not handle.project or source.project in ("", handle.project)]
    batches = [batch for batches in rounds_of(sources, BATCH_TOKENS) for batch in batches]
    model, report = _Answers(given), Report(extractor="llm")
    for done, batch in enumerate(batches):
        checked = Report()
        try:
            proposals = extraction.extract(model, batch, checked)
            report.include(rounds.finish_round(handle, model, [batch], proposals, Journal(), checked))
        except _Unanswered:
            write_state(_file(handle), {step: given[step] for step in model.used})
            return DistillStep(model.step, model.prompt, len(batches) - done, report)
        report.rejected += checked.rejected
        report.sources += len({source.asset.path for source, _ in batch.turns})
        model.used.clear()
    _file(handle).unlink(missing_ok=True)
    return DistillStep("", "", 0, report)


def _file(handle: WorkspaceHandle) -> Path:
    return handle.workspace.state / f"distill-answers-{digest(handle.user, handle.agent, handle.project)}.json"
