"""Which rows of the catalog a reader gets: what it asked for, within what it may see."""

from typing import NamedTuple

from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.index.engines import Filter


class Selection(NamedTuple):
    """Everything in `groups`, and whatever of `files` is in `reachable` groups, less the `hidden` files."""

    groups: set[int]
    files: set[int]  # chosen one by one: by a loadout, a tag or a path
    reachable: set[int]
    hidden: set[int]
    since: str = ""
    until: str = ""

    def admits(self, group: int, file: int, date: str = "") -> bool:
        if file in self.hidden:
            return False
        if (self.since or self.until) and not (date and self.since <= date <= (self.until or date)):
            return False
        return group in self.groups or (file in self.files and group in self.reachable)

    def as_filter(self) -> Filter:
        """The same for a keyword engine."""
        return Filter(self.groups, self.files, self.hidden, self.since, self.until)

    def as_sql(self) -> tuple[str, list[str]]:
        """The same as a condition on the `files` table, with its parameters."""
        # A `+` keeps SQLite from using that column's index: it reads whole groups in order, or a few files by id.
        if self.groups:
            admitted = f"access_group IN {EACH} AND (+access_group IN {EACH} OR +id IN {EACH})"
            ids = [self.groups | self.reachable, self.groups, self.files]
        else:
            admitted = f"id IN {EACH} AND +access_group IN {EACH}"
            ids = [self.files, self.reachable]
        condition = f"{admitted} AND id NOT IN {EACH}"
        parameters = [each(values) for values in [*ids, self.hidden]]
        if self.since or self.until:
            condition += " AND date BETWEEN ? AND ?"
            parameters += [self.since or "0", self.until or "9999-99"]
        return condition, parameters
