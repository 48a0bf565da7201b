"""`agentmem index`: doing ahead of time what a search would do on its way."""

from agentmem_cli.search import semantic
from agentmem_cli.search.cataloguing import Progress
from agentmem_cli.search.index import Index


def build(index: Index, vectors: bool | None, rebuild: bool, progress: Progress | None) -> None:
    if vectors is not None:
        (semantic.turn_on if vectors else semantic.turn_off)(index.workspace)
    if rebuild:
        index.discard()

    def keywords() -> None:
        index.refresh(progress=progress)
        index.engine()

    index.healing(keywords)
