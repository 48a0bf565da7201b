"""Searches and adds to one workspace, in batches.

A search first checks every file for changes, and an add ends by updating the index. Either step costs about as much
for twenty requests as for one. Searches go first, since an agent is waiting for those.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from agentmem_cli.hub.server import Server
from agentmem_cli.hub.tenants import Tenant

ADDS_PER_BATCH = 4  # Callers tend to search right after an add, so a larger batch would make those searches queue.
GATHER_SECONDS = 0.003  # While adds are running, a search waits this long for others to join its batch.
QUIET_SECONDS = 0.01  # Adds go ahead once nothing has been answered for this long,
MAX_ADD_DELAY_SECONDS = 0.25  # or after this long at most.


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
        job = Job(work, Future())
        self._searches.append(job)
        self._searching = self._searching or asyncio.create_task(self._serve_searches())
        return await asyncio.shield(asyncio.wrap_future(job.answer))

    async def add(self, work: Callable[[], Any]) -> Any:
        job = Job(work, Future())
        self._adds.append(job)
        self._adding = self._adding or asyncio.create_task(self._serve_adds())
        return await asyncio.shield(asyncio.wrap_future(job.answer))

    async def _serve_searches(self) -> None:
        while self._searches:
            if self._adding:
                await asyncio.sleep(GATHER_SECONDS)
            jobs, self._searches = self._searches, []
            await self._run(self._search_all, jobs)
        self._searching = None

    async def _serve_adds(self) -> None:
        while self._adds:
            deadline = time.monotonic() + MAX_ADD_DELAY_SECONDS
            while self._is_busy() and time.monotonic() < deadline:
                await asyncio.sleep(GATHER_SECONDS)
            jobs, self._adds = self._adds[:ADDS_PER_BATCH], self._adds[ADDS_PER_BATCH:]
            await self._run(self._add_all, jobs)
        self._adding = None

    def _is_busy(self) -> bool:
        return self._searching is not None or time.monotonic() < self._last_answer + QUIET_SECONDS

    async def _run(self, batch: Callable[[list[Job]], None], jobs: list[Job]) -> None:
        try:
            await self._server.in_thread(lambda: batch(jobs))
        except Exception as error:
            for job in jobs:
                if not job.answer.done():
                    job.answer.set_exception(error)
        self._last_answer = time.monotonic()

    def _search_all(self, jobs: list[Job]) -> None:
        """Files are checked after the last search arrived, so each one sees every write acknowledged before it."""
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
        finally:  # The messages are on disk, so acknowledge them even if indexing failed.
            for job, result in written:
                job.answer.set_result(result)


class Batchers:
    """One batcher per workspace, kept only while a request is using it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._open: WeakValueDictionary[Tenant, Batcher] = WeakValueDictionary()

    def of(self, tenant: Tenant) -> Batcher:
        return self._open.setdefault(tenant, Batcher(self._server, tenant))
