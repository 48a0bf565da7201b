"""Questions about one repository: its symbols, and the edges between them."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from agentmem_cli.codegraph.answers import Edge, Symbol
from agentmem_cli.codegraph.languages import family_of
from agentmem_cli.codegraph.resolver import Resolver, Value
from agentmem_cli.codegraph.store import Store
from agentmem_cli.codegraph.syntax import IMPL, SUPER, TYPES, LexicalScope, Reference, last_name

CONSTRUCTORS = ("__init__", "constructor", "<init>")
MOST_GUESSES = 3  # a name with more definitions than this says too little about which one is meant


class CodeGraph:
    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.root = store.root
        self._aliases: dict[str, set[str]] = {}
        self._by_short_name: dict[str, list[Symbol]] = {}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.store)

    def symbols(self, condition: str = "TRUE", *parameters: object) -> list[Symbol]:
        query = f"SELECT name, kind, path, line, end_line, signature, ? FROM symbols WHERE kind != ? AND {condition}"
        rows = self.store.rows(f"{query} ORDER BY path, line", self.name, IMPL, *parameters)
        return [Symbol(*row) for row in rows]

    def in_file(self, path: str) -> list[Symbol]:
        return self.symbols("path = ?", path)

    def named(self, written: str) -> list[Symbol]:
        """By name, with any part of the class, module or package before it."""
        return [
            symbol for symbol in self.with_short_name(last_name(written)) if is_named(symbol.path, symbol.name, written)
        ]

    def with_short_name(self, short_name: str) -> list[Symbol]:
        if short_name not in self._by_short_name:
            self._by_short_name[short_name] = self.symbols("short = ?", short_name)
        return self._by_short_name[short_name]

    def find(self, written: str) -> list[Symbol]:
        """By `name`, `Class.name`, `package.module.name`, `path:name`, `path:LINE`, a path or a dotted module."""
        written = re.sub(r"(\.\w+)::", r"\1:", written.strip().removesuffix("()").removeprefix("./"), count=1)
        written = written.replace("::", ".")
        path, colon, name = written.rpartition(":")
        files = self._files(path if colon else written)
        if colon and name.isdecimal():
            return [self.at(file, int(name)) for file in files]
        found = self.named(name)
        if colon:
            return [symbol for symbol in found if symbol.path in files]
        return found or [self.symbol_of(Value(file)) for file in files]

    def relative(self, written: str, folder: Path) -> str:
        """The same name, with any path in it made relative to the graph's root instead of to `folder`."""
        path, colon, rest = written.rpartition(":") if re.search(r"\.\w+:[^:]+$", written) else (written, "", "")
        if os.path.isfile(folder / path):
            file = (folder / path).resolve()
            if file.is_relative_to(self.root):
                return file.relative_to(self.root).as_posix() + colon + rest
        return written

    def at(self, path: str, line: int) -> Symbol:
        """The innermost symbol that holds a line, else the file."""
        scopes = self.resolver.scopes(path)
        around = [n for n, scope in enumerate(scopes) if scope.is_symbol and scope.line <= line <= scope.end_line]
        return self.symbol_of(Value(path, max(around, key=lambda n: (scopes[n].line, n), default=0)))

    def within(self, symbol: Symbol) -> list[Symbol]:
        """A symbol and its members; for a file, all that it defines."""
        if symbol.kind not in (*TYPES, "module"):
            return [symbol]
        start = "" if symbol.is_file else f"{symbol.name}."
        return [symbol, *(inner for inner in self.in_file(symbol.path) if inner.name.startswith(start))]

    def symbol_of(self, value: Value) -> Symbol:
        return self.symbol_for(value.path, self.resolver.definition(value))

    def symbol_for(self, path: str, scope: LexicalScope) -> Symbol:
        return Symbol(scope.name or path, scope.kind, path, scope.line, scope.end_line, scope.signature, self.name)

    def callers(self, symbol: Symbol, guesses: bool = True) -> list[Edge]:
        if symbol.is_file:
            inward = (edge for inner in self.within(symbol)[1:] for edge in self.callers(inner, guesses))
            return _ordered(edge for edge in inward if edge.caller.path != symbol.path)
        short = last_name(symbol.name)
        overridden = self._overridden(symbol)
        edges = []
        for name in self.aliases(short):
            for path, use in self.store.uses("name", name):
                if family_of(path) != family_of(symbol.path):
                    continue
                targets = self.targets(path, use)
                keys = {target.key for target in targets or ()}
                through = next((base.name for base in overridden if base.key in keys and SUPER not in use.chain), "")
                if symbol.key in keys:
                    edges.append(Edge(self.at(path, use.line), symbol, use.line, use.kind))
                elif through or (guesses and targets is None and name == short and _could_mean(use, symbol)):
                    edges.append(Edge(self.at(path, use.line), symbol, use.line, use.kind, guess=True, through=through))
        if short in CONSTRUCTORS:  # calling a class calls its constructor
            for owner in self.symbols("path = ? AND name = ?", symbol.path, symbol.name.rpartition(".")[0])[:1]:
                made = (edge for edge in self.callers(owner, guesses) if edge.kind == "call")
                edges += [Edge(edge.caller, symbol, edge.line, "call", edge.guess) for edge in made]
        return _ordered(edges)

    def callees(self, symbol: Symbol) -> list[Edge]:
        own = self.symbols("path = ? AND name = ?", *symbol.key) or [symbol]
        edges = []
        for _, use in self.store.uses("path", symbol.path):
            if not any(part.line <= use.line <= part.end_line for part in own):
                continue
            targets = self.targets(symbol.path, use)
            is_guess = targets is None
            if targets is None:
                targets = self._guesses(symbol.path, use)
            caller = self.at(symbol.path, use.line)
            edges += [Edge(caller, target, use.line, use.kind, is_guess) for target in targets]
        return _ordered(edges)

    def targets(self, path: str, use: Reference) -> list[Symbol] | None:
        """The symbols that a reference resolves to, or None if it could be anything."""
        values = self.resolver.named(path, use.scope, use.chain)
        if use.kind == "call":  # calling what `require()` gave calls the module's default export
            modules = [value for value in values if value.path and not value.scope and not value.path.endswith("/")]
            values += tuple(found for module in modules for found in self.resolver.declared(module, "default"))
        if not values:
            return None
        defined = [self.symbol_of(value) for value in values if value.scope and not value.form]
        return [symbol for symbol in defined if use.chain[-1] in self.aliases(last_name(symbol.name))]

    def _guesses(self, path: str, use: Reference) -> list[Symbol]:
        """What an unresolved reference may mean, going by its name alone."""
        same_name = self.with_short_name(use.chain[-1])
        likely = [other for other in same_name if family_of(other.path) == family_of(path) and _could_mean(use, other)]
        return likely if len(likely) <= MOST_GUESSES else []

    def aliases(self, name: str) -> set[str]:
        """A name, and all that imports and exports rename it to."""
        if name not in self._aliases:
            found, pending = {name}, [name]
            while pending:
                rows = self.store.rows("SELECT DISTINCT alias FROM aliases WHERE name = ?", pending.pop())
                pending += [alias for (alias,) in rows if alias not in found]
                found.update(pending)
            self._aliases[name] = found
        return self._aliases[name]

    def _overridden(self, symbol: Symbol) -> list[Symbol]:
        short = last_name(symbol.name)
        if symbol.kind not in ("method", "property") or short in CONSTRUCTORS:
            return []
        rows = self.store.rows("SELECT scope FROM symbols WHERE path = ? AND name = ?", *symbol.key)
        owners = filter(None, (self.resolver.owner(Value(symbol.path, scope)) for (scope,) in rows))
        bases = [base for owner in owners for base in self.resolver.ancestry(owner)[1:]]
        found = [
            self.symbol_of(value) for base in bases for value in self.resolver.declared(base, short) if value.scope
        ]
        if symbol.path.endswith(".go"):  # a Go type never names the interfaces that it satisfies
            methods = [
                other for other in self.with_short_name(short) if other.path.endswith(".go") and other.kind == "method"
            ]
            found += [other for other in methods if not other.signature.startswith("func ")]
        return found

    def _files(self, written: str) -> list[str]:
        if not re.search(r"\w", written):
            return []
        paths = self.store.paths()
        return [written] if written in paths else list(_files_named(paths, written))


def _files_named(paths: Iterable[str], written: str) -> Iterator[str]:
    """The files that a path's end, or a dotted module, could mean."""
    ending, dotted = f"/{written}", f".{written}"
    last = re.split(r"[./]", written)[-1]
    for path in paths:
        if last in path and (f"/{path}".endswith(ending) or f".{module_name(path)}".endswith(dotted)):
            yield path


def module_name(path: str) -> str:
    stem = posixpath.splitext(path)[0]
    return re.sub(r"/(?:__init__|index|mod)$", "", stem).replace("/", ".")


def is_named(path: str, name: str, written: str) -> bool:
    """Whether `written` names this symbol, with as much of its class, module or package as the writer gave."""
    package = posixpath.dirname(path).replace("/", ".")
    return any(f".{start}.{name}".endswith(f".{written}") for start in (module_name(path), package))


def _could_mean(use: Reference, symbol: Symbol) -> bool:
    is_member = symbol.kind in ("method", "property")
    return is_member == (len(use.chain) > 1) and (use.kind != "reference" or symbol.kind == "property")


def _ordered(edges: Iterable[Edge]) -> list[Edge]:
    """Resolved before guessed, with one edge for each line and callee."""
    ranked = sorted(edges, key=lambda edge: (edge.guess, edge.caller.path, edge.line, edge.kind, edge.callee.key))
    distinct: dict[object, Edge] = {}
    for edge in ranked:
        distinct.setdefault((edge.caller.path, edge.line, edge.callee.key), edge)
    return list(distinct.values())
