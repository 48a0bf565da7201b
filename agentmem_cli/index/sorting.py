"""An order of assets, as SQL."""

from collections.abc import Sequence

# One step of an order: a field, "-field" for descending, or a field with its values from first to last.
SortKey = str | tuple[str, Sequence[str]]

_SORTABLE_COLUMNS = ("date", "path", "name", "type", "pinned", "expires", "importance")


def order_by(order: Sequence[SortKey]) -> tuple[str, list[str]]:
    """An ORDER BY list for the `files` table, with its parameters. Ties go by path."""
    terms, parameters = [], []
    for key in [*order, "path"]:
        name, values = (key, ()) if isinstance(key, str) else key
        term = name.removeprefix("-")
        if term not in _SORTABLE_COLUMNS:  # any other key of the frontmatter, which is slower
            parameters.append(f'$.fields."{term}"')
            term = "(SELECT json_extract(fields, ?) FROM assets WHERE file = id)"
        if values:
            cases = " ".join(f"WHEN ? THEN {rank}" for rank in range(len(values)))
            term = f"CASE {term} {cases} ELSE {len(values)} END"
            parameters += values
        terms.append(f"{term} DESC" if name.startswith("-") else term)
    return ", ".join(terms), parameters
