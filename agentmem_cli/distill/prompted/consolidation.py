"""The second call: how the proposals of a round fit with each other and with the project's present memory."""

from dataclasses import dataclass, field, replace
from typing import Any

from agentmem_cli.distill import neighbours
from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.documented import Documents
from agentmem_cli.distill.edits import is_unreviewed
from agentmem_cli.distill.prompted import answers, grounding
from agentmem_cli.distill.prompted.extraction import Proposal
from agentmem_cli.distill.prompted.requests import Request
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.sources import Source
from agentmem_cli.index.view import Scope, View
from agentmem_cli.triggers import fields as trigger_fields
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.importance import RATINGS
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

MOST_MEMORIES = 60  # the most important are shown, and with them the nearest few to each proposal
NEAREST = 3
MOST_PATTERNS, LONGEST_PATTERN = 5, 100
ACTIONS = ("add", "merge", "replace", "drop")

_STRINGS = {"type": "array", "items": {"type": "string"}}
SCHEMA = answers.schema_of(
    "memories",
    {
        "action": {"type": "string", "enum": list(ACTIONS)},
        "from": _STRINGS,
        "target": {"type": ["string", "null"]},
        "text": {"type": ["string", "null"]},
        "importance": {"type": "integer"},
        "commands": _STRINGS,
        "paths": _STRINGS,
    },
)


@dataclass(frozen=True)
class Decision:
    action: str  # one of ACTIONS, or "" where the model did not say, and the built-in rules decide
    candidate: Candidate
    target: Asset | None = None
    citations: list[str] = field(default_factory=list)  # of all that it rests on
    fields: dict[str, object] = field(default_factory=dict)  # importance, when and last_said


def present_memory(view: View, source: Source, proposals: list[Proposal]) -> list[Asset]:
    """The current atoms that are recalled with this source's, and the nearest sentences of its project's own files.

    Another project's or agent's are never among them.
    """
    scope = Scope(["atom"], all_projects=True)
    groups = view.first_of_each_group(scope, MOST_MEMORIES, ["-importance"])
    atoms = [atom for found, _ in groups for atom in found if _is_recalled_with(atom, source)][: 2 * MOST_MEMORIES]
    for proposal in proposals if atoms else []:
        near = neighbours.stored_near(view, proposal.candidate.text, scope)
        atoms += [atom for atom in near if _is_recalled_with(atom, source)][:NEAREST]
    documents = Documents(view, all_projects=True)
    statements = [one for new in proposals for one in documents.near(new.candidate.text, source.project)[:NEAREST]]
    return [*{atom.path: atom for atom in atoms}.values(), *{one.text: one for one in statements}.values()]


def _is_recalled_with(atom: Asset, source: Source) -> bool:
    if atom.project not in ("", source.project):
        return False
    if atom.team:
        return atom.visibility == "team" and not source.asset.agent
    return (atom.owner, atom.agent) == (source.asset.owner, source.asset.agent)


def consolidate(
    model: answers.Model, proposals: list[Proposal], memory: list[Asset], requests: list[Request], report: Report
) -> list[Decision]:
    proposals = sorted(proposals, key=lambda proposal: proposal.candidate.time)
    shown = _Shown(
        {f"m{number}": atom for number, atom in enumerate(memory, 1)},
        {f"c{number}": proposal for number, proposal in enumerate(proposals, 1)},
        {f"r{number}": request for number, request in enumerate(requests, 1)},
    )
    answer = answers.ask(model, answers.instructions("consolidate"), shown.prompt(), SCHEMA)
    if "memories" not in answer:  # a program that was written for the first release knows only how to extract
        return [Decision("", proposal.candidate) for proposal in proposals if not proposal.is_once]
    decisions = []
    for entry in answer["memories"]:
        if isinstance(entry, dict) and (decision := shown.decision(entry)):
            decisions.append(decision)
        else:
            report.rejected += 1
    return sorted(decisions, key=lambda decision: decision.candidate.time)


@dataclass
class _Shown:
    """What the model was shown, by the names that it answers with."""

    memory: dict[str, Asset]
    proposals: dict[str, Proposal]
    requests: dict[str, Request]

    def prompt(self) -> str:
        lines = []
        for name, atom in self.memory.items():
            if atom.kind == "document":  # a person wrote it, so it has never been redacted
                lines.append(f"{name} (rule, in the project's files) {one_line(redact(atom.text), 400)}")
                continue
            standing = "note" if is_unreviewed(atom) else "rule"
            lines.append(f"{name} ({standing}, {atom.date}) {one_line(atom.text, 400)}")
        lines += [f"{name} {one_line(request.words, 200)}" for name, request in self.requests.items()]
        lines += [f"{name} ({_about(proposal)}) {proposal.candidate.text}" for name, proposal in self.proposals.items()]
        return "\n".join(lines)

    def decision(self, entry: dict[str, Any]) -> Decision | None:
        """None if the entry names nothing that was shown, or says what its sources do not."""
        action, names = str(entry.get("action")), answers.strings(entry.get("from"))
        proposals = [self.proposals[name] for name in names if name in self.proposals]
        requests = [self.requests[name] for name in names if name in self.requests]
        target = self.memory.get(str(entry.get("target"))) if action != "add" else None
        if action not in ACTIONS or not proposals or (action in ("merge", "replace") and target is None):
            return None
        candidates = [proposal.candidate for proposal in proposals]
        candidate = candidates[0]
        if entry.get("text") and action in ("add", "replace"):
            # A doubt about any part is a doubt about the whole, so that merging cannot launder one.
            words = [said for one in candidates for said in (one.text, one.evidence)]
            text = grounding.wording_of(entry["text"])
            if not text or not grounding.is_borne_out(text, [*words, *(request.words for request in requests)]):
                return None
            doubt = next((one.doubt for one in candidates if one.doubt), "")
            candidate = replace(candidate, text=text, doubt=doubt)
        citations = [citation for one in candidates for citation in one.citations]
        citations += [request.citation for request in requests]
        fields = _fields_in(entry) | {"last_said": max(one.time for one in candidates)}
        return Decision(action, candidate, target, citations, fields)


def _about(proposal: Proposal) -> str:
    candidate = proposal.candidate
    speaker = "user" if candidate.turns[0].message.role == "user" else "agent"
    about = f"{speaker}, {candidate.time[:16]}"
    if proposal.conversations > 1:
        return f"{about}, in {proposal.conversations} conversations"
    return f"{about}, once" if proposal.is_once else about


def _fields_in(entry: dict[str, Any]) -> dict[str, object]:
    """Only these two are a model's to set. A guard, a pin or access is a person's."""
    fields: dict[str, object] = {}
    if str(entry.get("importance")) in RATINGS:
        fields["importance"] = int(entry["importance"])
    when = {name: patterns for name in ("commands", "paths") if (patterns := _patterns(entry.get(name)))}
    usable, _ = trigger_fields.read(when)
    if usable:
        fields["when"] = usable.as_field()
    return fields


def _patterns(value: object) -> list[str]:
    """One that starts with a wildcard and holds no word would match every action."""
    patterns = [one_line(pattern) for pattern in answers.strings(value)]
    specific = [pattern for pattern in patterns if len(pattern) <= LONGEST_PATTERN and pattern.strip("*/.? ")]
    return specific[:MOST_PATTERNS]
