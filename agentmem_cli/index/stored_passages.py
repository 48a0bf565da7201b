"""The catalog's passages, as a search reads them. Each is checked against the viewer's selection as it is loaded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agentmem_cli.index.catalog import EACH, each, like_pattern
from agentmem_cli.index.selection import Selection
from agentmem_cli.index.view import View


@dataclass
class StoredPassage:
    id: int  # the passages of a file have consecutive ids
    file: int
    date: str
    role: str
    speaker: str
    anchor: str
    length: int  # in terms
    terms: str
    context: str
    line: int
    end_line: int
    message: str
    is_boilerplate: bool
    text: str
    kind: str
    project: str


class PassageReader:
    def __init__(self, view: View, selection: Selection) -> None:
        self._view, self._selection = view, selection

    def by_id(self, ids: Iterable[int]) -> Iterator[StoredPassage]:
        return self._where(f"id IN {EACH}", each(ids))

    def of_files(self, files: Iterable[int]) -> Iterator[StoredPassage]:
        return self._where(f"file IN {EACH}", each(files))

    def dated(self, first: str, last: str) -> Iterator[StoredPassage]:
        """Notes first. Then conversations take turns, each with its requests first. Of both, the newest first."""
        turn = "row_number() OVER (PARTITION BY file ORDER BY is_boilerplate, length < 3, role != 'user', id)"
        order = f"role != '', CASE role WHEN '' THEN 0 ELSE {turn} END, date DESC, id"
        return self._where(f"date BETWEEN ? AND ? AND role != 'tool' ORDER BY {order}", first, last)

    def talk(self, files: Iterable[int]) -> dict[int, str]:
        """The terms of all that people and agents said in these conversations. The caller has checked access."""
        query = (
            f"SELECT file, group_concat(terms, ' ') FROM passages WHERE file IN {EACH}"
            " AND role IN ('user', 'assistant') AND NOT is_boilerplate GROUP BY file"
        )
        return dict(self._view.catalog.rows(query, each(files)))

    def containing(self, string: str) -> Iterator[StoredPassage]:
        """Newest first. ASCII letters match in any case."""
        return self._where("text LIKE ? ESCAPE '\\' ORDER BY date DESC", like_pattern([string]))

    def _where(self, condition: str, *parameters: object) -> Iterator[StoredPassage]:
        query = (
            "SELECT access_group, id, file, date, role, speaker, anchor, length, terms, context, line, end_line,"
            f" message, is_boilerplate, text FROM passages WHERE {condition}"
        )
        for number, *row in self._view.catalog.db.execute(query, parameters):
            _, file, date = row[:3]
            if self._selection.admits(number, file, date):
                group = self._view.groups[number]
                yield StoredPassage(*row, group.kind, group.project)  # type: ignore[call-arg]
