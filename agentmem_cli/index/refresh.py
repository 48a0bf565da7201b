"""Work on the caches outside a search: building them ahead of time, and erasing what was forgotten."""

import logging
from importlib.util import find_spec

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index import semantic
from agentmem_cli.index.caches import Index
from agentmem_cli.index.engines import DamagedIndexError
from agentmem_cli.workspace.progress import Progress

log = logging.getLogger("agentmem")


def build(index: Index, vectors: bool | None, rebuild: bool, progress: Progress | None) -> None:
    if vectors:
        semantic.turn_on(index.workspace)
    elif vectors is not None:
        semantic.turn_off(index.workspace)
    if rebuild:
        index.discard()
    catch_up(index, None, progress)


def erase_removed(index: Index) -> None:
    """Take what is no longer in the workspace out of the caches' files. The rest stays as it is."""

    def work() -> None:
        index.refresh()
        with index.lock():
            index.catalog.erase_deleted()
        vector_caches = list(index.workspace.cache.glob("vectors-*.db"))
        if vector_caches and find_spec("numpy"):
            from agentmem_cli.index import vectors  # numpy is slow to import

            vectors.erase_removed(index)
        elif vector_caches:  # left by an installation that could use them
            for path in [*vector_caches, *index.folder.glob("vectors-*")]:
                path.unlink(missing_ok=True)

    index.with_repair(work)


def catch_up(index: Index, seconds: float | None, progress: Progress | None = None) -> None:
    """`seconds` caps the embedding, which starts with the atoms."""

    def work() -> None:
        index.refresh(progress=progress)
        index.engine()
        try:
            if model := semantic.model(index.workspace):
                from agentmem_cli.index.vectors import VectorIndex

                VectorIndex(index, model).catch_up(seconds, progress)
        except DamagedIndexError:
            raise
        except AgentmemError as error:
            log.warning("vectors are not up to date: %s", error)

    index.with_repair(work)
