"""What one source file says, in terms that are the same for every language.

An expression is kept as a chain: a root, then steps. `self.store.get(key)` is `("self", "store", "get", CALL)`. A
parsed file depends on no other file, so a change costs one parse. Chains are resolved when a question is asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Chain = Sequence[str]

# Roots, beside a plain name.
UNKNOWN: Chain = ("?",)
FOREIGN: Chain = ("!",)  # a literal, or a built-in type
SCOPE = "#"  # with a number: a scope of this file
IMPORT = "@"  # with a module, as the file spells it
OUTWARD = "~"  # with a number: the next name is looked up from that scope outward
# Steps, beside a member's name.
CALL = "()"
INSTANCE = "{}"
ELEMENT = "[]"
COLLECTION = "<>"  # the reverse of ELEMENT
SUPER = "^"

TYPES = ("class", "interface", "struct", "enum", "trait", "type")
KINDS = ("function", "method", "property", "variable", "test", "module", *TYPES)
BLOCK = "block"  # a scope that is no symbol, such as a lambda
IMPL = "impl"  # methods that are written apart from their type
OBJECT = "object"  # an object literal: it has members, but they are not visible inside it


@dataclass(slots=True)
class LexicalScope:
    name: str  # qualified within the file; "" for the file itself and for a block
    kind: str
    parent: int
    line: int
    end_line: int
    signature: str = ""
    names: dict[str, list[tuple[int, Chain]]] = field(default_factory=dict)  # each chain with the scope to read it in
    wildcards: list[Chain] = field(default_factory=list)  # modules whose every name is visible here
    bases: list[Chain] = field(default_factory=list)  # read in the parent; an IMPL's first is its type
    results: list[Chain] = field(default_factory=list)  # what a function returns, or a variable holds

    @property
    def is_symbol(self) -> bool:
        return bool(self.name) and self.kind != IMPL


class Reference(NamedTuple):
    line: int
    scope: int
    chain: Chain  # it ends in the name that is used
    kind: str  # call, reference or inherits


@dataclass(slots=True)
class ParsedFile:
    scopes: list[LexicalScope]
    references: list[Reference] = field(default_factory=list)
    aliases: set[tuple[str, str]] = field(default_factory=set)  # a name, and what an import or export renames it to


def last_name(qualified: str) -> str:
    return qualified.rpartition(".")[2]
