"""A search from end to end: nominate, rank, and cut to what was asked for."""

import heapq
import logging
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index import semantic
from agentmem_cli.index.engines import DamagedIndexError
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.index.stored_passages import PassageReader
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search import crowding, ranking
from agentmem_cli.search import query as queries
from agentmem_cli.search.bm25 import Bm25
from agentmem_cli.search.candidates import Candidate, Pool
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.lineage import Lineage
from agentmem_cli.search.query import Query
from agentmem_cli.search.results import Presenter
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.files import BusyError

if TYPE_CHECKING:
    from agentmem_cli.index.vectors import Similarities, VectorSpace

log = logging.getLogger("agentmem")

NOMINEES = 40  # from each source at least, or three for each hit asked for
LEAST_SIMILARITY = 0.22  # for a passage that shares no word with the query
SURE_SIMILARITY = 0.76
BY_ASSOCIATION = 0.3  # the least share of the best score, for what is found only through something else
STRICT = 0.5  # the least relevance of a hit in strict mode,
STRICT_SHARE = 0.5  # and its least share of the best score


@dataclass(frozen=True)
class Options:
    scope: Scope
    limit: int = 10
    budget: int | None = None  # tokens, over all hits
    exact: bool = False
    strict: bool = False  # only what is very likely relevant: for recall that nobody asked for
    as_of: str = ""
    timeout: float | None = None  # seconds


def search_each(handle: WorkspaceHandle, options: Options, texts: Iterable[str]) -> Iterator[tuple[View, list[Hit]]]:
    """One look at the files serves all the queries, for as long as the catalog stays the same."""
    searcher: Searcher | None = None

    def search(text: str) -> tuple[View, list[Hit]]:
        nonlocal searcher
        current, searcher = searcher, None  # if this attempt meets a damaged index, the next one starts afresh
        if current is None or not current.is_current():
            deadline = None if options.timeout is None else time.monotonic() + options.timeout / 2
            current = Searcher(View(handle.actor(), handle.index, SHORT_WAIT, deadline), options)
        hits = current.search(text)
        searcher = current
        return current.view, hits

    for text in texts:
        yield handle.index.with_repair(partial(search, text))


class Searcher:
    def __init__(self, view: View, options: Options) -> None:
        if not 0 < options.limit <= limits.HITS:
            raise UsageError(f"the limit must be between 1 and {limits.HITS:,}")
        scope = replace(options.scope, documents=not options.scope.kinds or "document" in options.scope.kinds)
        if options.as_of:
            scope = replace(scope, all=True, until=min(filter(None, (scope.until, options.as_of))))
        self.view, self._options = view, options
        self._started = time.monotonic()
        self._selection = view.select(scope)
        self._engine = view.index.engine(SHORT_WAIT)
        self._passages = PassageReader(view, self._selection)
        self._position, self._statistics = view.catalog.position(), view.catalog.statistics()
        self._lineage = Lineage(view, options.as_of)
        self._presenter = Presenter(view, self._lineage, options.as_of)

    def is_current(self) -> bool:
        return self.view.catalog.exists() and self.view.catalog.position() == self._position

    def search(self, text: str) -> list[Hit]:
        options = self._options
        query = queries.parse(text, self._statistics.languages, options.exact)
        if options.strict and not options.exact:
            query = replace(query, phrases=())  # quotes in a prompt do not ask for a phrase
        on_branch = self._conversations_on(query.possible_branch) if not options.exact else set()
        if on_branch or (query.only_period and not any(map(str.isdigit, query.text))):
            query = query.about_period()
        bm25 = Bm25(query, self._engine.frequencies(query.weights), self._statistics)
        similarities = self._compare(query)
        with self.view.catalog.transaction():
            query, pool = self._nominate(query, bm25, similarities, on_branch)
            if similarities:
                found = similarities.of(list(pool.by_id))
                for candidate in pool:
                    candidate.similarity = found.get(candidate.id)
            ranking.rank(pool, query, bm25, similarities.noise() if similarities else None)
            leading = heapq.nlargest(max(20, 2 * options.limit), pool, key=lambda candidate: candidate.score)
            leading += crowding.best_memories(pool, leading)
            is_filter = bool(query.phrases) or query.only_period  # whatever passes it is what was asked for
            for candidate in leading:
                candidate.relevance = 1 if is_filter else _relevance(candidate, bm25)
            self._lineage.apply(pool, bm25, leading, widen=not is_filter)
            shown = crowding.thinned(self._worth_showing(pool), options.limit)
            hits = self._presenter.hits(shown, options.limit, options.budget)
        self._started = time.monotonic()
        return hits

    def _nominate(
        self, query: Query, bm25: Bm25, similar: "Similarities | None", on_branch: set[int]
    ) -> tuple[Query, Pool]:
        pool, count = Pool(self._passages), max(NOMINEES, 3 * self._options.limit)
        if query.phrases:
            pool.add_with_phrases(query.phrases)
            if pool.by_id or self._options.exact or query.only_phrases:
                return query, pool
            query = replace(query, phrases=())  # the quotes were part of a command or a sentence
        allowed, weights = self._selection.as_filter(), {term: query.weights[term] for term in bm25.weights}
        if query.period:
            first, last = str(query.period.first), str(query.period.last)
            if query.only_period:
                pool.add_dated(first, last, count, on_branch)
                if pool.by_id or on_branch or not any(map(str.isdigit, query.text)):
                    return query, pool
            then = allowed._replace(since=max(first, allowed.since), until=min(last, allowed.until or last))
            pool.add(passage for passage, _ in self._engine.search(weights, then, count // 2))
        pool.add(passage for passage, _ in self._engine.search(weights, allowed, count))
        if chatty := crowding.chatty(pool, count):
            without = allowed._replace(hidden={*allowed.hidden, *chatty})
            pool.add(passage for passage, _ in self._engine.search(weights, without, count // 2))
        for groups in self._groups_nominated_apart(allowed.groups):
            apart = allowed._replace(groups=groups, files=set())
            pool.add(passage for passage, _ in self._engine.search(weights, apart, count // 4))
        if similar:
            pool.add(similar.best(count // 2, LEAST_SIMILARITY))
        pool.add_neighbours()
        return query, pool

    def _groups_nominated_apart(self, allowed: Collection[int]) -> list[set[int]]:
        """Documents, and other memories, or a subject that is often talked about would crowd out the one page on it."""
        documents = {group for group in allowed if self.view.groups[group].checkout}
        talk = {group for group in allowed if self.view.groups[group].kind == "session"}
        others = set(allowed) - documents - talk if talk else set()
        return [groups for groups in (documents, others) if groups]

    def _conversations_on(self, branch: str) -> set[int]:
        return {file.id for file in self.view.files(replace(self._options.scope, branch=branch))} if branch else set()

    def _worth_showing(self, pool: Pool) -> list[Candidate]:
        least = BY_ASSOCIATION * max((candidate.score for candidate in pool), default=0)
        found = [candidate for candidate in pool if candidate.score > least or _has_own_evidence(candidate)]
        if self._options.strict:
            found = [candidate for candidate in found if candidate.relevance >= STRICT and not candidate.outdated_by]
            least = STRICT_SHARE * max((candidate.score for candidate in found), default=0)
            found = [candidate for candidate in found if candidate.score >= least]
        return found

    def _compare(self, query: Query) -> "Similarities | None":
        timeout = self._options.timeout
        if self._options.exact or query.only_period or not query.weights:
            return None
        if timeout is not None and time.monotonic() - self._started + semantic.seconds_to_start() > timeout:
            return None
        try:
            return self._vectors.compare(query.text) if self._vectors else None
        except DamagedIndexError:
            raise
        except AgentmemError as error:
            log.warning("searching by keywords only: %s", error)
            self._vectors = None
            return None

    @cached_property
    def _vectors(self) -> "VectorSpace | None":
        model = semantic.model(self.view.workspace)
        if model is None:
            return None
        from agentmem_cli.index.vectors import VectorIndex  # numpy is slow to import

        vectors = VectorIndex(self.view.index, model)
        with suppress(BusyError):  # another process is embedding already
            if vectors.is_behind():
                vectors.catch_up(seconds=0.05)  # enough for what was just remembered
            if vectors.is_behind():
                self.view.index_soon()
        return vectors.within(self._selection.as_filter())


def _has_own_evidence(candidate: Candidate) -> bool:
    is_similar = (candidate.similarity or 0) >= LEAST_SIMILARITY
    return candidate.score > 0 and (bool(candidate.matches) or "asked for" in candidate.signals or is_similar)


def _relevance(candidate: Candidate, bm25: Bm25) -> float:
    """Scaled so that at `STRICT` about one unrelated prompt in twenty still recalls something."""
    by_words = bm25.relevance(candidate)
    if candidate.similarity is None:
        return float(by_words ** (2 / 3))
    return max(by_words, min(1, (candidate.similarity + 0.3 * by_words) / SURE_SIMILARITY))
