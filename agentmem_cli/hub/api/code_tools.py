"""One code graph as the API's tools."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from typing import Annotated, Literal

from pydantic import Field

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.api.bodies import Body
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import digest

Query = Annotated[str, Field(min_length=1, max_length=2048, description="A symbol's name, or words from it.")]
Limit = Annotated[int, Field(ge=1, le=100, description="At most this many.")]


class SearchParams(Body):
    query: Query
    kind: Annotated[str, Field(description="Only this kind, such as function, method or class.")] = ""
    limit: Limit = 10


class ExploreParams(Body):
    query: Query
    files: Limit = Field(12, alias="maxFiles")


class SymbolParams(Body):
    symbol: Annotated[str, Field(min_length=1, max_length=2048, description="`name`, `Class.method` or `path:name`.")]


class CallsParams(SymbolParams):
    limit: Limit = 20


class ImpactParams(SymbolParams):
    depth: Annotated[int, Field(ge=1, le=10, description="How many calls away.")] = 2


class NodeParams(SymbolParams):
    with_code: bool = Field(False, alias="includeCode", description="Give its source too.")
    file: Annotated[str, Field(description="Its file, where the name is not unique.")] = ""
    line: Annotated[int, Field(ge=0, description="A line inside it.")] = 0


class FilesParams(Body):
    path: Annotated[str, Field(max_length=1024, description="Only under this folder.")] = ""
    pattern: Annotated[str, Field(max_length=256, description="A glob, such as *.py.")] = ""
    format: Annotated[Literal["tree", "flat", "grouped"], Field(description="`grouped` is by extension.")] = "tree"


def knowledge_id(graph_id: str) -> str:
    return f"cg-{digest(graph_id, length=8)}"


class CodeTools:
    TOOLS = ("get_info", "search", "explore", "callers", "callees", "impact", "node", "status", "files")

    def __init__(self, memory: Memory, graph: Asset) -> None:
        self._code, self._graph = memory.code, graph.path
        self.id, self.name = knowledge_id(graph.id), graph.name

    def get_info(self, _: Body) -> Data:
        """Which repository this is, and whether it can be queried."""
        info = self._code.info(self._graph)
        state = {"status": "ready" if info.folder else "pending", "summary": str(info), "repo_url": info.repository}
        return {"knowledge_id": self.id, "type": "code-graph", "name": self.name, **state}

    def search(self, params: SearchParams) -> Data:
        """Find symbols by name."""
        return self._text(
            lambda: self._code.search(params.query, kind=params.kind or None, limit=params.limit, graph=self._graph)
        )

    def explore(self, params: ExploreParams) -> Data:
        """The source of the symbols that best match a query."""

        def sources() -> Iterable[object]:
            found = self._code.search(params.query, limit=2 * params.files, graph=self._graph)
            paths = list(dict.fromkeys(symbol.path for symbol in found))[: params.files]
            names = dict.fromkeys(symbol.place for symbol in found if symbol.path in paths)
            return [source for name in names for source in self._code.show(name, graph=self._graph)]

        return self._text(sources)

    def callers(self, params: CallsParams) -> Data:
        """What calls a symbol."""
        return self._text(lambda: self._code.callers(params.symbol, limit=params.limit, graph=self._graph))

    def callees(self, params: CallsParams) -> Data:
        """What a symbol calls."""
        return self._text(lambda: self._code.callees(params.symbol, limit=params.limit, graph=self._graph))

    def impact(self, params: ImpactParams) -> Data:
        """The code, tests and memories that changing a symbol would touch."""
        return self._text(lambda: [self._code.impact(params.symbol, depth=params.depth, graph=self._graph)])

    def node(self, params: NodeParams) -> Data:
        """Where a symbol is defined."""

        def definitions() -> Iterable[object]:
            for source in self._code.show(params.symbol, graph=self._graph):
                symbol = source.symbol
                is_there = not params.line or symbol.line <= params.line <= symbol.end_line
                if is_there and symbol.path.endswith(params.file):
                    yield source if params.with_code else symbol

        return self._text(definitions)

    def status(self, _: Body) -> Data:
        """How many files and symbols the graph holds."""
        return {"text": str(self._code.info(self._graph)), "isError": False}

    def files(self, params: FilesParams) -> Data:
        """The files in the graph."""

        def listing() -> Iterable[object]:
            paths = self._code.files(params.path, graph=self._graph)
            paths = [path for path in paths if fnmatchcase(path, f"*{params.pattern.removeprefix('**/')}")]
            if params.format == "flat":
                return paths
            groups: dict[str, list[str]] = {}
            for path in paths:
                if params.format == "grouped":
                    group, name = f"*.{path.rpartition('.')[2]}", path
                else:
                    group, name = f"{dirname(path) or '.'}/", basename(path)
                groups.setdefault(group, []).append(name)
            return ["\n  ".join([group, *names]) for group, names in sorted(groups.items())]

        return self._text(listing)

    def _text(self, rows: Callable[[], Iterable[object]]) -> Data:
        """A tool's answer. It is empty while the graph's repository is not on this machine."""
        try:
            if not self._code.info(self._graph).folder:
                return {"text": "", "isError": False}
            return {"text": "\n".join(map(str, rows())) or "Nothing found.", "isError": False}
        except AgentmemError as error:
            return {"text": str(error), "isError": True}
