"""Searches and adds to one workspace, in batches.

A search starts with a look at every file, and an add ends with an update of the index. Either costs about as much
for twenty requests as for one. Searches go first, since an agent is waiting on those.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from agentmem_cli.hub.server import Server
from agentmem_cli.hub.tenants import Tenant

ADDS_AT_ONCE = 4  # their callers tend to search next, all at once, and the last waits for the others
GATHERING = 0.003  # seconds that a search in a busy lane waits for others to share its look
LULL = 0.01  # seconds without a search, after which adds go ahead
LONGEST_YIELD = 0.25  # seconds for which adds give way to searches


class Job(NamedTuple):
    work: Callable[[], Any]
    answer: Future[Any]


class Batcher:
    def __init__(self, server: Server, tenant: Tenant) -> None:
        self._server, self._tenant = server, tenant
        self._searches: list[Job] = []
        self._adds: list[Job] = []
        self._searching: asyncio.Task[None] | None = None
        self._adding: asyncio.Task[None] | None = None
        self._last_answer = 0.0

    async def search(self, work: Callable[[], Any]) -> Any:
        self._searches.append(job := Job(work, Future()))
        self._searching = self._searching or asyncio.create_task(self._serve_searches())
        return await asyncio.shield(asyncio.wrap_future(job.answer))

    async def add(self, work: Callable[[], Any]) -> Any:
        self._adds.append(job := Job(work, Future()))
        self._adding = self._adding or asyncio.create_task(self._serve_adds())
        return await asyncio.shield(asyncio.wrap_future(job.answer))

    async def _serve_searches(self) -> None:
        while self._searches:
            if self._adding:
                await asyncio.sleep(GATHERING)
            jobs, self._searches = self._searches, []
            await self._run(self._search_all, jobs)
        self._searching = None

    async def _serve_adds(self) -> None:
        while self._adds:
            deadline = time.monotonic() + LONGEST_YIELD
            while (now := time.monotonic()) < deadline and (self._searching or now < self._last_answer + LULL):
                await asyncio.sleep(GATHERING)
            jobs, self._adds = self._adds[:ADDS_AT_ONCE], self._adds[ADDS_AT_ONCE:]
            await self._run(self._add_all, jobs)
        self._adding = None

    async def _run(self, batch: Callable[[list[Job]], None], jobs: list[Job]) -> None:
        try:
            await self._server.in_thread(lambda: batch(jobs))
        except Exception as error:
            for job in jobs:
                if not job.answer.done():
                    job.answer.set_exception(error)
        self._last_answer = time.monotonic()

    def _search_all(self, jobs: list[Job]) -> None:
        """The look is taken after every one of them arrived, so each sees all that was acknowledged before it."""
        with self._server.tenants.memory(self._tenant).one_look():
            for job in jobs:
                try:
                    job.answer.set_result(job.work())
                except Exception as error:
                    job.answer.set_exception(error)

    def _add_all(self, jobs: list[Job]) -> None:
        written = []
        for job in jobs:
            try:
                written.append((job, job.work()))
            except Exception as error:
                job.answer.set_exception(error)
        try:
            self._server.tenants.memory(self._tenant).layers.catch_up()
        finally:  # they are on disk, whatever became of the index
            for job, result in written:
                job.answer.set_result(result)


class Batchers:
    """A lane lasts while a request is in it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._open: WeakValueDictionary[Tenant, Batcher] = WeakValueDictionary()

    def of(self, tenant: Tenant) -> Batcher:
        return self._open.setdefault(tenant, Batcher(self._server, tenant))
