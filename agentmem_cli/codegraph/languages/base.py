"""One pass over a syntax tree. A language's reader adds a method `on_TYPE` for each type of node that matters."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.syntax import (
    BLOCK,
    CALL,
    FOREIGN,
    IMPL,
    IMPORT,
    INSTANCE,
    OBJECT,
    SCOPE,
    TYPES,
    UNKNOWN,
    Chain,
    LexicalScope,
    ParsedFile,
    Reference,
)
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

LONGEST_CHAIN = 16
LONGEST_SIGNATURE = 200


class BaseReader:
    NAMES: ClassVar[tuple[str, ...]] = ("identifier", "type_identifier")
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {}  # a node's type, to the fields of its object and its name
    CALLS: ClassVar[Mapping[str, str]] = {}  # a node's type, to the field of what it calls
    WRAPPERS: ClassVar[tuple[str, ...]] = ()  # nodes that stand for their first child
    LITERALS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.parsed = ParsedFile([LexicalScope("", "module", -1, 1, source.rstrip().count(b"\n") + 1)])
        self.scopes = self.parsed.scopes
        self.here = 0  # the number of the scope that is being read
        self._handlers: dict[str, Callable[[Node], Chain | None]] = {
            **dict.fromkeys(self.NAMES, self.name),
            **dict.fromkeys(self.MEMBERS, self.member),
            **dict.fromkeys(self.CALLS, self.call),
            **dict.fromkeys(self.WRAPPERS, self.wrapper),
            **dict.fromkeys(self.LITERALS, self.literal),
            **{name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")},
        }

    def read_file(self, root: Node) -> ParsedFile:
        self.read(root)
        self.parsed.references = [use for use in self.parsed.references if not self._is_local_variable(use)]
        return self.parsed

    def read(self, node: Node | None) -> Chain:
        """Note what the node defines and uses, and give the value that it stands for."""
        if node is None:
            return UNKNOWN
        if handler := self._handlers.get(node.type):
            chain = handler(node)
            return chain if chain and len(chain) <= LONGEST_CHAIN else UNKNOWN
        for child in node.named_children:
            self.read(child)
        return UNKNOWN

    def read_field(self, node: Node, name: str) -> Chain:
        return self.read(node.child_by_field_name(name))

    def read_others(self, node: Node, *fields: str) -> None:
        """Read the children that are in none of these fields."""
        skipped = [child for name in fields for child in node.children_by_field_name(name)]
        for child in node.named_children:
            if child not in skipped:
                self.read(child)

    def text(self, node: Node | None, field: str = "") -> str:
        node = node.child_by_field_name(field) if node and field else node
        return self.source[node.start_byte : node.end_byte].decode() if node else ""

    # Expressions

    def name(self, node: Node) -> Chain:
        return self.use(node, (self.text(node),))

    def member(self, node: Node) -> Chain:
        owner, name = map(node.child_by_field_name, self.MEMBERS[node.type])
        return self.use(name or node, (*self.read(owner), self.text(name)))

    def call(self, node: Node) -> Chain:
        callee = self.mark_use(self.read_field(node, self.CALLS[node.type]), "call")
        self.read_others(node, self.CALLS[node.type])
        return (*callee, CALL)

    def wrapper(self, node: Node) -> Chain:
        chains = [self.read(child) for child in children(node)]
        return chains[0] if chains else UNKNOWN

    def literal(self, node: Node) -> Chain:
        self.read_others(node)
        return FOREIGN

    def use(self, node: Node, chain: Chain, kind: str = "reference") -> Chain:
        self.parsed.references.append(Reference(node.start_point[0] + 1, self.here, chain, kind))
        return chain

    def mark_use(self, chain: Chain, kind: str) -> Chain:
        """Say what kind of use the expression that was just read is."""
        references = self.parsed.references
        for back in range(1, min(len(references), 8) + 1):  # type arguments may have been read since
            if references[-back].chain is chain:
                references[-back] = references[-back]._replace(kind=kind)
                break
        return chain

    # Definitions

    def bind(self, name: str, chain: Chain, scope: int | None = None) -> None:
        self.scopes[self.here if scope is None else scope].names.setdefault(name, []).append((self.here, chain))

    def bind_import(self, name: str, chain: Chain) -> None:
        self.bind(name, chain)
        if len(chain) > 1 and chain[-1] != name:
            self.parsed.aliases.add((chain[-1], name))

    def assign(self, node: Node, name: str, value: Chain) -> None:
        """At the top of a file a variable is a symbol; elsewhere it only carries a value."""
        if self.here or name in self.scopes[0].names or name.startswith("__") or name == "_":
            self.bind(name, value)
        else:
            with self.define(node, name, "variable") as variable:
                variable.results.append(value)

    def bind_all(self, pattern: Node | None) -> None:
        """The names in a pattern hide outer ones, though their values are unknown."""
        if pattern is None:
            return
        if pattern.type == "identifier":
            self.bind(self.text(pattern), UNKNOWN)
        for child in pattern.named_children:
            self.bind_all(child)

    @contextmanager
    def define(self, node: Node, name: str = "", kind: str = BLOCK, body: Node | None = None) -> Iterator[LexicalScope]:
        """Read what follows inside a new scope. One with a name is a symbol."""
        parent, number = self.here, len(self.scopes)
        outer = next((self.scopes[at] for at in self.outward() if self.scopes[at].name), self.scopes[0])
        if kind == "function" and self.scopes[parent].kind in (*TYPES, IMPL):
            kind = "method"
        lines = node.start_point[0] + 1, node.end_point[0] + 1
        scope = LexicalScope(f"{outer.name}.{name}" if outer.name and name else name, kind, parent, *lines)
        self.scopes.append(scope)
        if name and kind != IMPL:
            scope.signature = self._signature(node, body or node.child_by_field_name("body"))
            self.bind(name, (f"{SCOPE}{number}",))
        self.here = number
        yield scope
        self.here = parent

    def outward(self, start: int | None = None) -> Iterator[int]:
        at = self.here if start is None else start
        while at >= 0:
            yield at
            at = self.scopes[at].parent

    def enclosing_type(self) -> int | None:
        return next((at for at in self.outward() if self.scopes[at].kind in (*TYPES, IMPL)), None)

    def this(self, *steps: str) -> Chain:
        """An instance of the type that is being defined."""
        owner = self.enclosing_type()
        return UNKNOWN if owner is None else (f"{SCOPE}{owner}", INSTANCE, *steps)

    def add_result(self, chain: Chain) -> None:
        results = self.scopes[self.here].results
        if chain not in (UNKNOWN, FOREIGN) and chain not in results:
            results.append(chain)

    def _signature(self, node: Node, body: Node | None) -> str:
        end = min(body.start_byte if body else node.end_byte, node.start_byte + LONGEST_SIGNATURE * 4)
        head = self.source[node.start_byte : end].decode(errors="ignore")
        if body is None:
            head = head.partition("\n")[0]
        lines = [line for line in head.split("\n") if not line.lstrip().startswith(("#", "//", "@"))] or [head]
        head = " ".join(lines)
        if "=" in head:  # a value or a default could be a secret
            head = redact(head)
        return one_line(head, LONGEST_SIGNATURE).rstrip(" :{;").replace("( ", "(").replace(", )", ")")

    def _is_local_variable(self, use: Reference) -> bool:
        """Most references are to local variables. They make no edge, so they are not stored."""
        if len(use.chain) > 1:
            return False
        name = use.chain[0]
        at = next((at for at in self.outward(use.scope) if name in self.scopes[at].names), 0)
        if self.scopes[at].kind in ("module", OBJECT, *TYPES):
            return False
        bound = [chain for _, chain in self.scopes[at].names[name]]
        return not any(self.is_declaration(name, chain) for chain in bound)

    def is_declaration(self, name: str, chain: Chain) -> bool:
        """Whether a local name was bound by an import or a definition, rather than by an assignment."""
        return chain[0][0] == IMPORT or (chain[0][0] == SCOPE and len(chain) == 1)


def children(node: Node | None, field: str = "") -> list[Node]:
    """The named children of a node, or of one of its fields, without comments."""
    node = node.child_by_field_name(field) if node and field else node
    return [child for child in node.named_children if not child.is_extra] if node else []
