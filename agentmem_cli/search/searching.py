"""A search from end to end."""

from dataclasses import dataclass

from agentmem_cli.search import query as queries
from agentmem_cli.search.catalog import EACH, each
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.view import Scope, View
from agentmem_cli.workspace.text import count_tokens


@dataclass(frozen=True)
class Options:
    scope: Scope
    limit: int = 10
    budget: int | None = None  # tokens, over all hits
    exact: bool = False
    strict: bool = False  # only what is very likely relevant: for recall that nobody asked for
    as_of: str = ""
    timeout: float | None = None  # seconds


class Searcher:
    def __init__(self, view: View, options: Options) -> None:
        self._view, self._options = view, options
        self._selection = view.select(options.scope)

    def search(self, text: str) -> list[Hit]:
        view = self._view
        query = queries.parse(text, exact=self._options.exact)
        scores = dict(view.index.engine().search(query.weights, self._selection.as_filter(), 200))
        columns = "id, file, shelf, date, line, end_line, text, message, role"
        rows = view.catalog.rows(f"SELECT {columns} FROM passages WHERE id IN {EACH}", each(scores))
        rows = sorted((r for r in rows if self._selection.admits(r[2], r[1], r[3])), key=lambda r: -scores[r[0]])
        assets = view.load({row[1] for row in rows}, text=False)
        hits, left = [], self._options.budget or 10**9
        for passage, file, _, date, line, end, words, message, role in rows[: self._options.limit]:
            asset, score = assets[file], scores[passage] / max(scores.values())
            if (left := left - count_tokens(words)) >= 0:
                where = (asset.id, asset.kind, asset.path, line, end, words, score, asset.status, date)
                session = str(asset.fields.get("session", ""))
                hits.append(
                    Hit(*where, asset.owner, asset.visibility, asset.team, asset.project, session, message, role)
                )
        return hits
