"""The actions that each memory bears on, as the catalog keeps them."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from agentmem_cli.index.catalog import EACH, each
from agentmem_cli.triggers import commands, fields, paths
from agentmem_cli.triggers.fields import When
from agentmem_cli.triggers.inferred import inferred_from
from agentmem_cli.triggers.mentions import mentions_in
from agentmem_cli.triggers.table import COMMAND, FILE_NAME, GUARDED_FOLDER, PATH, SYMBOL, Entry
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import is_rule
from agentmem_cli.workspace.text import digest

if TYPE_CHECKING:
    from agentmem_cli.index.view import Scope, View

GUARD_KINDS = kinds.having(kinds.Trait.GUARDS)
KINDS = kinds.having(kinds.Trait.TRIGGERS)

_ADVICE = kinds.having(kinds.Trait.ADVICE)
_GUARD_MARK = "!"


def stated_when(asset: Asset) -> When:
    return fields.read(asset.fields.get("when"))[0] if asset.kind in KINDS else When()


def when_of(asset: Asset) -> When:
    """Its own `when`, or else what its text names."""
    if stated := stated_when(asset):
        return stated
    if asset.kind == "atom":
        return inferred_from(asset.text)
    if asset.kind == "procedure":  # git is a step of nearly every procedure, and the subject of few
        return When(tuple(found for found in inferred_from(asset.text).commands if not found.startswith("git ")))
    return When()


def guard_of(asset: Asset) -> str:
    """`deny`, `ask` or "". Only a rule guards, and only what its own `when` names."""
    guard = fields.guard_in(asset.fields)
    return guard if guard and asset.kind in GUARD_KINDS and is_rule(asset) and stated_when(asset) else ""


def wording_of(asset: Asset) -> str:
    """Stands for a memory until it is reworded, so that it is then given again."""
    return digest(asset.path, asset.text, length=10)


def links(asset: Asset) -> Iterator[tuple[str, str, str, str]]:
    """Rows for the catalog's table of links: the sort of entry, its key, its pattern and its memory."""
    when = when_of(asset)
    if when:
        memory = wording_of(asset) + (_GUARD_MARK if guard_of(asset) else "")
        for pattern in when.commands:
            yield COMMAND, commands.key_of(pattern), pattern, memory
        for line in (line for glob in when.paths if not glob.startswith("!") for line in paths.alternatives(glob)):
            yield PATH, paths.key_of(line), paths.regex_of(line), memory
    if asset.kind in _ADVICE:
        mentioned = mentions_in(asset.text)
        names = {path.rstrip("/").rpartition("/")[2] for path in mentioned.paths}
        names |= {name.rpartition(".")[2] for module in mentioned.modules for name in module.split("|")}
        yield from ((FILE_NAME, name, "", "") for name in names if name)
        yield from ((SYMBOL, name, "", "") for name in {symbol.rpartition(".")[2] for symbol in mentioned.symbols})


def entries(view: "View", scope: "Scope", sorts: Collection[str]) -> list[Entry]:
    condition, parameters = view.select(scope).as_sql()
    query = (
        "SELECT DISTINCT relation, target, anchor, quote FROM links CROSS JOIN files ON id = file"
        f" WHERE relation IN {EACH} AND {condition}"
    )
    return [
        Entry(sort, key, pattern, memory.removesuffix(_GUARD_MARK), memory.endswith(_GUARD_MARK))
        for sort, key, pattern, memory in view.catalog.rows(query, each(sorts), *parameters)
    ]


def filed_under(view: "View", scope: "Scope", sort: str, keys: Collection[str]) -> list[tuple[int, str]]:
    """Each memory that has a pattern with one of these keys: its file's id, and that pattern."""
    condition, parameters = view.select(scope).as_sql()
    query = (
        "SELECT file, anchor FROM links CROSS JOIN files ON id = file"
        f" WHERE relation = ? AND target IN {EACH} AND {condition}"
    )
    return view.catalog.rows(query, sort, each(keys), *parameters)


def path_guards(view: "View", scope: "Scope") -> list[Asset]:
    condition, parameters = view.select(scope).as_sql()
    query = f"SELECT file FROM links CROSS JOIN files ON id = file WHERE relation = ? AND quote LIKE ? AND {condition}"
    files = view.catalog.column(query, PATH, f"%{_GUARD_MARK}", *parameters)
    return list(view.load(set(files)).values())


def guarded_folder_entries(view: "View", scope: "Scope") -> list[Entry]:
    globs = [glob for guard in path_guards(view, scope) for glob in stated_when(guard).paths]
    return [Entry(GUARDED_FOLDER, "", start) for start in paths.fixed_starts(globs)]


def paths_by_urgency(view: "View", scope: "Scope", limit: int) -> list[str]:
    """Guards first, then what has a `when`, and then the newest."""
    condition, parameters = view.select(scope).as_sql()
    has_field = "(SELECT json_extract(fields, ?) IS NOT NULL FROM assets WHERE file = id)"
    query = f"SELECT path FROM files WHERE {condition} ORDER BY {has_field} DESC, {has_field} DESC, id DESC LIMIT ?"
    return view.catalog.column(query, *parameters, "$.fields.guard", "$.fields.when", limit)
