"""What a distill run did."""

from dataclasses import dataclass, field

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import counted


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class Report:
    extractor: str = ""
    sources: int = 0  # sessions and logs that held something new
    pending: int = 0  # those that still do
    atoms: list[Asset] = field(default_factory=list)  # new and current
    drafts: list[Asset] = field(default_factory=list)  # new atoms that wait in the inbox
    procedures: list[Asset] = field(default_factory=list)
    superseded: list[Asset] = field(default_factory=list)
    repeats: int = 0
    rejected: int = 0  # statements of a model that the source does not bear out
    summaries: list[str] = field(default_factory=list)  # the scenarios and profiles that changed
    removed: list[str] = field(default_factory=list)  # by an undo
    restored: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    problems: list[str] = field(default_factory=list)
    diff: str = ""  # of a dry run
    archived: list[Asset] = field(default_factory=list)  # by a recheck, or replaced by a model's reading
    stopped: str = ""  # the cap that ended a run with a model early
    estimated_tokens: int = 0  # that a dry run would send to a model

    def totals(self) -> str:
        nouns = {"draft": len(self.drafts), "procedure": len(self.procedures), "repeat": self.repeats}
        outcomes = {"superseded": len(self.superseded), "archived": len(self.archived), "rejected": self.rejected}
        parts = [counted(len(self.atoms), "atom")]
        parts += [counted(count, noun) for noun, count in nouns.items() if count]
        parts += [f"{count:,} {outcome}" for outcome, count in outcomes.items() if count]
        return ", ".join(parts)

    def include(self, part: "Report") -> None:
        """Add what one commit of the run did."""
        retired = {asset.path for asset in part.superseded}
        self.atoms = [atom for atom in self.atoms if atom.path not in retired] + part.atoms
        self.drafts += part.drafts
        self.procedures += part.procedures
        self.superseded += part.superseded
        self.archived += part.archived
        self.repeats += part.repeats
        self.summaries = sorted({*self.summaries, *part.summaries})
        self.diff += part.diff
