"""What questions about code give back. `str()` of each is plain text, fit for an agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.text import counted

_TEST_PATH = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|spec)/|(?:test_[^/]*|tests|conftest)\.py$)|_test\.\w+$|\.(?:test|spec)\.\w+$|Tests?\.java$"
)


def is_test_path(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str  # qualified within its file, as `Class.method`; a file as a whole has its path here
    kind: str
    path: str
    line: int
    end_line: int
    signature: str = ""
    graph: str = ""

    @property
    def key(self) -> tuple[str, str]:
        """Overloads share one."""
        return self.path, self.name

    @property
    def is_file(self) -> bool:
        return self.name == self.path

    @property
    def in_tests(self) -> bool:
        return self.kind == "test" or is_test_path(self.path)

    @property
    def label(self) -> str:
        return "(top level)" if self.is_file else self.name

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def __str__(self) -> str:
        return f"{self.place}  {self.label}  {self.signature}".rstrip()


@dataclass(frozen=True, slots=True)
class SymbolSource:
    symbol: Symbol
    text: str

    def __str__(self) -> str:
        return f"{self.symbol.place}-{self.symbol.end_line}\n{code_block(self.text)}"


@dataclass(frozen=True, slots=True)
class Edge:
    caller: Symbol
    callee: Symbol
    line: int  # in the caller's file
    kind: str  # call, reference or inherits
    guess: bool = False
    through: str = ""  # for a guess: the method that is called, and that the callee overrides

    @property
    def remark(self) -> str:
        remarks = [] if self.kind == "call" else [self.kind]
        if self.guess:
            remarks.append(f"guess: through {self.through}" if self.through else "guess")
        return ", ".join(remarks)

    def __str__(self) -> str:
        remark = f"  ({self.remark})" if self.remark else ""
        callee = f"{self.callee.label} ({self.callee.place})"
        return f"{self.caller.path}:{self.line}  {self.caller.label} -> {callee}{remark}"


@dataclass(frozen=True, slots=True)
class Reached:
    symbol: Symbol
    depth: int
    guess: bool  # every way to it that was found has a guess in it

    @property
    def remark(self) -> str:
        return f"depth {self.depth}, guess" if self.guess else f"depth {self.depth}"

    def __str__(self) -> str:
        return f"{self.symbol.place}  {self.symbol.label}  ({self.remark})"


@dataclass(frozen=True, slots=True)
class Impact:
    changed: list[Symbol] = field(default_factory=list)
    reached: list[Reached] = field(default_factory=list)
    tests: list[Reached] = field(default_factory=list)
    memories: list[Asset] = field(default_factory=list)

    def __str__(self) -> str:
        memories = [f"{asset.summary} [{asset.id}]" for asset in self.memories]
        sections: dict[str, Sequence[object]] = {"Memories": memories, "Changed": self.changed}
        sections |= {"Reaches": self.reached, "Tests": self.tests}
        texts = ["\n".join([f"{title}:", *(f"  {row}" for row in rows)]) for title, rows in sections.items() if rows]
        return "\n".join(texts) or "Nothing has changed."


@dataclass(frozen=True, slots=True)
class GraphInfo:
    name: str
    id: str
    repository: str
    folder: str = ""  # "" if this user has added no checkout of it
    files: int = 0
    symbols: int = 0
    languages: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # a reason, to the files

    def __str__(self) -> str:
        if not self.folder:
            return f"{self.name}: no checkout here; run `agentmem code add DIR` on your clone of {self.repository}"
        languages = ", ".join(f"{count:,} {language}" for language, count in self.languages.items())
        symbols, files = counted(self.symbols, "symbol"), counted(self.files, "file")
        return f"{self.name}: {symbols} in {files} ({languages or 'no known language'})"


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str  # gone, changed, untested, failing or expired
    text: str


@dataclass(frozen=True, slots=True)
class Stale:
    asset: Asset
    reasons: list[Reason]

    def __str__(self) -> str:
        return f"{self.asset.summary} [{self.asset.id}]: {'; '.join(reason.text for reason in self.reasons)}"
