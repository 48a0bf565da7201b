"""The search that every entry point uses: ranked, widened along links, and with stale memories labelled."""

from collections.abc import Iterable, Iterator

from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.results import within_budget
from agentmem_cli.search.searcher import Options, Searcher, search_each
from agentmem_cli.workspace import kinds


def find_each(handle: WorkspaceHandle, options: Options, queries: Iterable[str], hops: int = 0) -> Iterator[list[Hit]]:
    """A list of hits per query, with one look at the files for them all."""
    for view, hits in search_each(handle, options, queries):
        yield with_stale_notes(view, _with_linked_pages(view, hits, options, hops))


def find(view: View, options: Options, query: str) -> list[Hit]:
    """For a caller that has a view already."""
    return with_stale_notes(view, Searcher(view, options).search(query))


def with_stale_notes(view: View, hits: list[Hit]) -> list[Hit]:
    if not any(hit.kind in kinds.having(kinds.Trait.ADVICE) for hit in hits):
        return hits
    from agentmem_cli.codegraph.labels import label_stale  # a search that finds no advice spares the import

    return label_stale(view, hits)


def _with_linked_pages(view: View, hits: list[Hit], options: Options, hops: int) -> list[Hit]:
    if not hops:
        return hits
    from agentmem_cli.wiki.api import follow_links  # most searches follow no links, and do not pay for the import

    return within_budget(follow_links(view, hits, hops, options.scope), options.budget)
