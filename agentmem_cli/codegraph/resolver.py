"""What a chain stands for, followed through scopes, imports, classes and return values.

No value means that nothing is known. `_FOREIGN` means that it is known to come from outside the repository.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from agentmem_cli.codegraph import syntax
from agentmem_cli.codegraph.languages import family_of
from agentmem_cli.codegraph.modules import Modules
from agentmem_cli.codegraph.store import Store
from agentmem_cli.codegraph.syntax import IMPL, OBJECT, TYPES, Chain, LexicalScope, last_name

MOST_NESTED_LOOKUPS = 60
MOST_VALUES = 24


class Value(NamedTuple):
    """A definition, or something made from it. Scope 0 is the file itself."""

    path: str
    scope: int = 0
    form: str = ""  # "" for the definition itself, else INSTANCE or SUPER
    nesting: int = 0  # how many collections are around it: 1 for a list of these


Values = tuple[Value, ...]
_FOREIGN = Value("")


class Resolver:
    """It caches its answers, so a store that has changed needs a new resolver."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._modules = Modules(store.root, store.paths())
        self._scopes: dict[str, list[LexicalScope]] = {}
        self._known: dict[Hashable, Values] = {}
        self._depth = 0

    def scopes(self, path: str) -> list[LexicalScope]:
        if path not in self._scopes:
            self._scopes[path] = self._store.scopes(path) or [LexicalScope("", "module", -1, 0, 0)]
        return self._scopes[path]

    def definition(self, value: Value) -> LexicalScope:
        return self.scopes(value.path)[value.scope]

    def named(self, path: str, scope: int, chain: Chain) -> Values:
        """What the chain's last name is defined as. A variable or property is itself here, not what it holds."""
        root, steps = chain[0], chain[1:]
        if root[:1] == syntax.OUTWARD:
            scope, root, steps = int(root[1:]), steps[0], steps[1:]
        values = self._root(path, scope, root)
        for step in steps:
            values = _distinct(found for value in self._dereferenced(values) for found in self._step(value, step))
        return values

    def evaluate(self, path: str, scope: int, chain: Chain) -> Values:
        return self._dereferenced(self.named(path, scope, chain))

    def ancestry(self, value: Value) -> Values:
        """A type and then its bases, in the order in which a member is looked up."""

        def work() -> Iterable[Value]:
            parents = self._bases(value, 0) + [base for block in self._impls(value) for base in self._bases(block, 1)]
            order = [older for parent in parents for older in self.ancestry(parent) if older != value]
            # A shared base comes after every class that derives from it.
            return [value, *reversed(dict.fromkeys(reversed(order)))]

        return self._cached(("ancestry", value), work)

    def owner(self, method: Value) -> Value | None:
        """The type that a method belongs to."""
        outer = Value(method.path, max(0, self.definition(method).parent))
        if self.definition(outer).kind == IMPL:
            return next(iter(self._bases(outer, 0)), None)
        return outer if self.definition(outer).kind in TYPES else None

    def declared(self, owner: Value, name: str) -> Values:
        """A type's own member, without those that it inherits."""
        return _distinct(found for part in (owner, *self._impls(owner)) for found in self._bound(part, name))

    def _root(self, path: str, scope: int, root: str) -> Values:
        if root[:1] == syntax.SCOPE and root[1:].isdecimal():
            value = Value(path, int(root[1:]))
            return tuple(self._bases(value, 0)[:1] or [value]) if self.definition(value).kind == IMPL else (value,)
        if root[:1] == syntax.IMPORT:
            return tuple(map(Value, self._modules.locate(path, root[1:]))) or (_FOREIGN,)
        if root == syntax.UNKNOWN[0]:
            return ()
        if root == syntax.FOREIGN[0]:
            return (_FOREIGN,)
        return self._cached((path, scope, root), lambda: self._look_up(path, scope, root))

    def _look_up(self, path: str, start: int, name: str) -> Values:
        """A plain name, from the scope `start` outward."""
        family, scopes = family_of(path), self.scopes(path)
        at = start
        while at >= 0:
            here, kind = Value(path, at), scopes[at].kind
            # Members are visible by their plain names throughout a Java class, and in a Python class's own body.
            if kind in TYPES and family == "java":
                if found := self._member(here, name):
                    return found
            elif kind not in (*TYPES, IMPL, OBJECT) or (at == start and family == "python"):
                if name in scopes[at].names and (found := self._bound(here, name)):
                    return found
                if name in scopes[at].names and kind not in TYPES:  # a local of unknown value hides outer names
                    return ()
                if found := self._from_wildcards(here, name):
                    return found
            at = scopes[at].parent
        if family == "rust" and (crates := self._modules.locate(path, name)):
            return tuple(map(Value, crates))
        is_ours = self._store.rows("SELECT 1 FROM symbols WHERE short = ? AND name = short LIMIT 1", name)
        return () if is_ours and family != "python" else (_FOREIGN,)

    def _step(self, value: Value, step: str) -> Values:
        if value.nesting or step == syntax.COLLECTION:
            change = {syntax.ELEMENT: -1, syntax.COLLECTION: 1}.get(step)
            return (value._replace(nesting=value.nesting + change),) if change else (_FOREIGN,)
        if value == _FOREIGN:
            # What a foreign function returns, or a foreign collection holds, may well be ours.
            return () if step in (syntax.CALL, syntax.ELEMENT) else (_FOREIGN,)
        if step in (syntax.INSTANCE, syntax.SUPER):
            return (value._replace(form=step),)
        if step == syntax.CALL:
            return self._called(value)
        return () if step == syntax.ELEMENT else self._member(value, step)

    def _called(self, value: Value) -> Values:
        if value.form:
            return _distinct(found for method in self._member(value, "__call__") for found in self._results(method))
        if not value.scope:  # `require()` gives a module, which stands for what it exports
            exported = self._cached(("called", value), lambda: self._dereferenced(self._bound(value, "default")))
            return _distinct(found for inner in exported if inner.scope for found in self._called(inner))
        if self.definition(value).kind in TYPES or self._impls(value):
            return (value._replace(form=syntax.INSTANCE),)
        return self._results(value)

    def _member(self, value: Value, name: str) -> Values:
        def work() -> Iterable[Value]:
            if value.path.endswith("/"):
                files = self._modules.files_with(value.path, name)
                members = [found for path in files for found in self._bound(Value(path), name) if found.scope]
                return members or map(Value, self._modules.submodule(value.path, name))
            plain = Value(value.path, value.scope)
            if self.definition(value).kind == "module":
                found = self._bound(plain, name) or self._from_wildcards(plain, name)
                return found or map(Value, self._modules.submodule(value.path, name))
            if self.definition(value).kind not in (*TYPES, IMPL, OBJECT) and not self._impls(plain):
                return ()
            owners = self.ancestry(plain)
            if value.form == syntax.SUPER:
                owners = owners[1:]
            return next(filter(None, (self.declared(owner, name) for owner in owners)), ())

        return self._cached(("member", value, name), work)

    def _bound(self, holder: Value, name: str) -> Values:
        """What a scope itself defines, assigns or imports under a name."""

        def work() -> Iterator[Value]:
            for scope, chain in bindings:
                yield from self.named(holder.path, scope, chain)

        bindings = self.definition(holder).names.get(name, [])
        return self._cached(("bound", holder, name), work) if bindings else ()

    def _from_wildcards(self, holder: Value, name: str) -> Values:
        def work() -> Values:
            modules = (value for chain in chains for value in self.evaluate(holder.path, holder.scope, chain))
            return next(filter(None, (self._member(module, name) for module in modules if module.path)), ())

        chains = self.definition(holder).wildcards
        return self._cached(("wildcards", holder, name), work) if chains else ()

    def _dereferenced(self, values: Values) -> Values:
        """With each variable and property replaced by what it holds."""
        held: list[Value] = []
        for value in values:
            is_holder = value.scope and not value.form and self.definition(value).kind in ("variable", "property")
            held += self._results(value) if is_holder else [value]
        return tuple(held)

    def _results(self, value: Value) -> Values:
        def work() -> Iterator[Value]:
            for chain in self.definition(value).results:
                yield from self.evaluate(value.path, value.scope, chain)

        return self._cached(("results", value), work)

    def _bases(self, value: Value, first: int) -> list[Value]:
        """From the `first` on. Of an IMPL, 0 gives the type that it belongs to, and 1 the traits that it adds."""
        scope = self.definition(value)
        chains = scope.bases[first:] if first or scope.kind != IMPL else scope.bases[:1]
        found = (base for chain in chains for base in self.evaluate(value.path, scope.parent, chain))
        return [Value(base.path, base.scope) for base in found if base.scope]

    def _impls(self, value: Value) -> Values:
        """The blocks of methods that are written apart from this type."""

        def work() -> Iterable[Value]:
            query = "SELECT path, scope FROM symbols WHERE short = ? AND kind = ?"
            blocks = [Value(*row) for row in self._store.rows(query, last_name(self.definition(value).name), IMPL)]
            return [block for block in blocks if value in self._bases(block, 0)]

        return () if value.path.endswith((".py", ".java")) else self._cached(("impls", value), work)

    def _cached(self, key: Hashable, work: Callable[[], Iterable[Value]]) -> Values:
        if key not in self._known:
            if self._depth > MOST_NESTED_LOOKUPS:
                return ()
            self._known[key] = ()  # a lookup that leads back to itself gets this, and ends
            self._depth += 1
            self._known[key] = tuple(dict.fromkeys(work()))
            self._depth -= 1
        return self._known[key]


def _distinct(values: Iterable[Value]) -> Values:
    return tuple(dict.fromkeys(values))[:MOST_VALUES]
