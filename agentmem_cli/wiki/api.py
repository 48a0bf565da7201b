"""`memory.wiki`, and following links from a search's hits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.errors import NotFoundError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.hits import Hit
from agentmem_cli.wiki.link_graph import Links, WikiGraph, follow, graph_of, links_of
from agentmem_cli.workspace.files import locked
from agentmem_cli.workspace.progress import Progress

# `search --hops` and `show` need only the links, so the methods that build or lint pages import that code themselves.
if TYPE_CHECKING:
    from agentmem_cli.wiki.builder import WikiReport
    from agentmem_cli.wiki.lint import WikiFinding, WikiSource


class Wiki:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def add(self, *paths: str | Path, llm: bool = True, progress: Progress | None = None) -> WikiReport:
        """Turn files and folders into pages, or bring those added before up to date. `llm=False` keeps an LLM out."""
        from agentmem_cli.distill.llm import configured
        from agentmem_cli.wiki.builder import Builder
        from agentmem_cli.wiki.topics import TopicWriter

        model = configured() if llm else None
        given = [Path(os.path.realpath(Path(path).expanduser())) for path in paths]
        with locked(self._handle.workspace.state / "wiki.lock"):
            builder = self._handle.read(Builder)
            builder.add(given, progress)
            if model:
                builder.find_topics(TopicWriter(model))
            names = ", ".join(path.name for path in given)
            return builder.write(f"Add {names} to the wiki" if names else "Update the wiki")

    def remove(self, *sources: str | Path) -> WikiReport:
        """Take documents out, with the pages that only they fed."""
        from agentmem_cli.wiki.builder import Builder

        with locked(self._handle.workspace.state / "wiki.lock"):
            builder = self._handle.read(Builder)
            for source in sources:
                builder.remove(str(source))
            names = ", ".join(Path(source).name for source in sources)
            return builder.write(f"Remove {names} from the wiki" if names else "Unlink deleted wiki pages")

    def tidy(self) -> None:
        """Take deleted pages out of the index, and out of the pages that list or link to them."""
        self.remove()

    def links(self, reference: str) -> Links:
        """What any asset links to, and what links to it."""
        return self._handle.read(lambda view: links_of(view, view.get(reference)))

    def graph(self) -> WikiGraph:
        return self._handle.read(graph_of)

    def list(self) -> Sequence[WikiSource]:
        """The documents that pages were made from."""
        from agentmem_cli.wiki import lint

        return self._handle.read(lint.sources)

    def read_source(self, name: str) -> str:
        """A document, put together from its pages. It lacks those that were forgotten or are denied."""
        from agentmem_cli.wiki import lint

        def work(view: View) -> str:
            for record, pages in lint.documents(view):
                if record.name == name:
                    return "\n\n".join(view.get(path).text.strip() for path in pages)
            raise NotFoundError(f"no document is called {name!r}: `agentmem wiki list` shows them")

        return self._handle.read(work)

    def lint(self) -> Sequence[WikiFinding]:
        from agentmem_cli.wiki import lint

        return self._handle.read(lambda view: list(lint.findings(view)))


def follow_links(view: View, hits: list[Hit], hops: int, scope: Scope | None = None) -> list[Hit]:
    """The hits, then the opening of each page that is up to `hops` links away from them, in either direction."""
    if not hits or hops < 1:
        return hits
    return follow(view, hits, hops, scope or Scope())
