"""A sentence that could become an atom, with the signs that its conversation gives for and against it."""

from dataclasses import dataclass

from agentmem_cli.distill.sources import Turn


@dataclass(frozen=True, slots=True)
class Statement:
    text: str  # worded to stand alone
    evidence: str
    turns: tuple[Turn, ...]  # the one that says it, then one that names its subject or confirms it
    signs: frozenset[str] = frozenset()  # the classifier has a weight for each
    lead_in: str = ""
    is_announced: bool = False  # under "Lessons:" or the like, so the person has judged it already
    is_only_talk: bool = True  # no tool is used in its conversation, as in a chat or a log
    said_before: int = 0  # in how many other conversations
    doubt: str = ""  # why it can be a draft at most

    @property
    def role(self) -> str:
        return self.turns[0].message.role
