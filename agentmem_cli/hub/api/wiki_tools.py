"""A workspace's wiki as the API's tools."""

from collections import defaultdict
from typing import Annotated

from pydantic import Field

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.api.bodies import Body
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset

WIKI_ID = "wiki-agentmem"  # a workspace has one wiki


class SearchParams(Body):
    query: Annotated[str, Field(min_length=1, max_length=2048, description="Words or a question.")]
    limit: Annotated[int, Field(ge=1, le=100, description="At most this many pages.")] = 20


class PagesParams(Body):
    refs: Annotated[list[str], Field(min_length=1, max_length=100, description="Each page's path, id or name.")]


class DocumentsParams(Body):
    filenames: Annotated[list[str], Field(min_length=1, max_length=100, description="Names that list_raw gave.")]


class WikiTools:
    TOOLS = ("get_info", "search", "list_pages", "read_page", "get_graph", "list_raw", "read_raw")
    id, name = WIKI_ID, "wiki"

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def get_info(self, _: Body) -> Data:
        """What this wiki is, and how many pages it has."""
        count = len(self._pages())
        info = {"knowledge_id": self.id, "type": "wiki", "name": self.name, "status": "ready"}
        return info | {"summary": f"{count:,} linked markdown pages", "page_count": count}

    def search(self, params: SearchParams) -> Data:
        """The pages that best answer a query, and the links among them."""
        pages, results = self._pages(), dict[str, Data]()
        for hit in self._memory.search(params.query, kinds="wiki", limit=5 * params.limit):
            if hit.path in pages and len(results) < params.limit:
                results.setdefault(hit.path, _to_json(pages[hit.path]) | {"snippet": hit.text, "score": hit.score})
        links = [link for link in self.get_graph(params)["edges"] if set(link.values()) <= results.keys()]
        return {"results": list(results.values()), "links": links, "count": len(results)}

    def list_pages(self, _: Body) -> Data:
        """Every page's path and title."""
        return {"items": [_to_json(page) for _, page in sorted(self._pages().items())]}

    def read_page(self, params: PagesParams) -> Data:
        """The whole text of pages."""
        pages = {name: page for page in self._pages().values() for name in (page.name, page.id, page.path)}
        items: list[Data] = []
        for ref in params.refs:
            if ref in pages:
                items.append({"ref": ref, **_to_json(pages[ref]), "content": pages[ref].text})
            else:
                items.append({"ref": ref, "not_found": True})
        return {"items": items}

    def get_graph(self, _: Body) -> Data:
        """The pages, their links, and the clusters that those form."""
        graph, members = self._memory.wiki.graph(), defaultdict(list)
        for node in graph.nodes:
            members[node.community].append(node.path)
        return {
            "nodes": [
                {"id": node.path, "path": node.path, "label": node.title, "community": node.community}
                for node in graph.nodes
            ],
            "edges": [{"source": source, "target": target} for source, target in graph.edges],
            "communities": [{"id": number, "nodes": paths} for number, paths in sorted(members.items())],
        }

    def list_raw(self, _: Body) -> Data:
        """The documents that pages were made from."""
        sources = self._memory.wiki.list()
        return {"items": [{"filename": found.name, "status": found.state, "pages": found.pages} for found in sources]}

    def read_raw(self, params: DocumentsParams) -> Data:
        """The text of those documents."""
        items: list[Data] = []
        for name in params.filenames:
            try:
                items.append({"filename": name, "content": self._memory.wiki.read_source(name)})
            except AgentmemError:
                items.append({"filename": name, "not_found": True})
        return {"items": items}

    def _pages(self) -> dict[str, Asset]:
        return {page.path: page for page in self._memory.list(kinds="wiki")}


def _to_json(page: Asset) -> Data:
    return {"id": page.id, "path": page.path, "title": page.title or page.name, "type": page.type or "page"}
