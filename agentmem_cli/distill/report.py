"""What a distill run did."""

from dataclasses import dataclass, field

from agentmem_cli.workspace.assets import Asset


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
