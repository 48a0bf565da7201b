"""The first call: what in a batch of conversations might be worth remembering."""

from dataclasses import dataclass
from typing import Any

from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.llm.replies import ModelError
from agentmem_cli.distill.prompted import answers, grounding
from agentmem_cli.distill.prompted.batches import Batch, Line
from agentmem_cli.distill.report import Report
from agentmem_cli.workspace.assets import ATOM_TYPES

MOST_PROPOSALS = 100  # from one batch

SCHEMA = answers.schema_of(
    "atoms",
    {
        "text": {"type": "string"},
        "type": {"type": "string", "enum": list(ATOM_TYPES)},
        "messages": {"type": "array", "items": {"type": "integer"}},
        "quote": {"type": "string"},
        "once": {"type": "boolean"},
    },
)


@dataclass(frozen=True)
class Proposal:
    candidate: Candidate
    conversations: int  # in which the model saw it said
    is_once: bool  # asked for in passing, so it waits to be asked for again


def extract(model: answers.Model, batch: Batch, report: Report) -> list[Proposal]:
    if not batch.has_news:
        return []
    answer = answers.ask(model, answers.instructions("extract"), batch.prompt, SCHEMA)
    if "atoms" not in answer:
        raise ModelError("its answer has no `atoms`")
    proposals = []
    for atom in answer["atoms"][:MOST_PROPOSALS]:
        cited = _cited(batch, atom)
        if cited and all(line.is_context for line in cited):
            continue
        if cited and (proposal := _checked(batch, cited, atom)):
            proposals.append(proposal)
        else:
            report.rejected += 1
    report.rejected += len(answer["atoms"][MOST_PROPOSALS:])
    return proposals


def _cited(batch: Batch, atom: object) -> list[Line]:
    by_number = {str(number): line for number, line in enumerate(batch.lines, 1)}
    numbers = answers.strings(atom.get("messages")) if isinstance(atom, dict) else []
    return [by_number[number] for number in numbers if number in by_number]


def _checked(batch: Batch, cited: list[Line], atom: dict[str, Any]) -> Proposal | None:
    candidate = grounding.grounded(batch, cited, atom.get("text"), atom.get("quote"), atom.get("type"))
    if candidate is None:
        return None
    conversations = len({line.source for line in cited})
    return Proposal(candidate, conversations, is_once=atom.get("once") is True and conversations == 1)
