from collections.abc import Mapping
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.languages.base import BaseReader, children
from agentmem_cli.codegraph.syntax import CALL, COLLECTION, ELEMENT, IMPL, IMPORT, INSTANCE, SCOPE, UNKNOWN, Chain

# A value is followed through these types and methods as if they were not there.
_TRANSPARENT = ("Box", "Rc", "Arc", "Option", "Result", "Pin", "Cow", "RefCell", "Mutex", "RwLock")
_PASSING = ("unwrap", "expect", "clone", "as_ref", "as_mut", "borrow", "borrow_mut", "lock", "iter", "iter_mut")
_COLLECTIONS = ("Vec", "VecDeque", "HashSet", "BTreeSet")


class Reader(BaseReader):
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {"field_expression": ("value", "field")}
    CALLS: ClassVar[Mapping[str, str]] = {"call_expression": "function"}
    WRAPPERS = ("parenthesized_expression", "try_expression", "await_expression", "generic_function", "generic_type")
    LITERALS = ("string_literal", "integer_literal", "array_expression", "primitive_type")

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._imports: set[tuple[str, Chain]] = set()

    def is_declaration(self, name: str, chain: Chain) -> bool:
        return super().is_declaration(name, chain) or (name, chain) in self._imports

    # Modules

    def on_mod_item(self, node: Node) -> None:
        name = self.text(node, "name")
        if node.child_by_field_name("body"):
            with self.define(node, name, "module"):
                self.read_field(node, "body")
        else:
            self.bind(name, (f"{IMPORT}./{name}",))

    def on_use_declaration(self, node: Node) -> None:
        self._use(children(node)[-1], ())

    def _use(self, node: Node, prefix: Chain) -> None:
        if node.type in ("use_list", "scoped_use_list"):
            prefix = self._path(self.text(node, "path"), prefix)
            for item in children(node, "list") if node.type == "scoped_use_list" else children(node):
                self._use(item, prefix)
        elif node.type == "use_wildcard":
            self.scopes[self.here].wildcards.append(self._path(self.text(node).rstrip("*"), prefix) or UNKNOWN)
        elif chain := self._path(self.text(node, "path" if node.type == "use_as_clause" else ""), prefix):
            name = self.text(node, "alias") or chain[-1]
            if chain != (name,):
                self.bind_import(name, chain)
                self._imports.add((name, chain))

    def _path(self, written: str, prefix: Chain = ()) -> Chain:
        words = [word.strip() for word in written.split("::") if word.strip()]
        if prefix or not words:
            return (*prefix, *(word for word in words if word != "self"))
        if words[0] == "Self":
            return (self.this()[0], *words[1:])
        if words[0] == "crate":
            return (IMPORT + "crate", *words[1:])
        if words[0] not in ("self", "super"):
            return tuple(words)
        modules, up = [at for at in self.outward() if self.scopes[at].kind == "module"], words.count("super")
        root = f"{SCOPE}{modules[up]}" if up < len(modules) else IMPORT + "../" * (up - len(modules) + 1)
        return (root, *(word for word in words if word not in ("self", "super")))

    # Definitions

    def on_struct_item(self, node: Node) -> None:
        kind = node.type.removesuffix("_item").replace("union", "struct")
        bases = [self.mark_use(self.read(bound), "inherits") for bound in children(node, "bounds")]
        with self.define(node, self.text(node, "name"), kind) as scope:
            scope.bases = bases
            self.read_others(node, "name", "bounds")

    on_enum_item = on_union_item = on_trait_item = on_type_item = on_struct_item

    def on_impl_item(self, node: Node) -> None:
        owner = self.read_field(node, "type")
        traits = [self.mark_use(self.read(trait), "inherits") for trait in node.children_by_field_name("trait")]
        with self.define(node, owner[-1] if owner[-1].isidentifier() else "impl", IMPL) as methods:
            methods.bases = [owner, *traits]
            self.read_field(node, "body")

    def on_function_item(self, node: Node) -> None:
        with self.define(node, self.text(node, "name"), "test" if self._is_test(node) else "function") as scope:
            self.read_others(node, "name", "return_type")
            scope.results.append(self._type(node.child_by_field_name("return_type")))

    on_function_signature_item = on_function_item

    def on_macro_definition(self, node: Node) -> None:
        with self.define(node, self.text(node, "name"), "function"):
            pass

    def on_closure_expression(self, node: Node) -> None:
        with self.define(node):
            for parameter in children(node, "parameters"):
                if parameter.type == "parameter":
                    self.read(parameter)
                else:
                    self.bind_all(parameter)
            self.read_field(node, "body")

    def on_let_declaration(self, node: Node) -> None:
        value, declared = self.read_field(node, "value"), node.child_by_field_name("type")
        target = node.child_by_field_name("pattern") or node.child_by_field_name("name")
        value = self._type(declared) if declared else value
        if target and self.text(target, "type") in ("Some", "Ok"):
            target = children(target)[-1]
        if target and target.type in ("identifier", "field_identifier"):
            self.assign(node, self.text(target), (*value, ELEMENT) if node.type == "for_expression" else value)
        else:
            self.bind_all(target)
        self.read_others(node, "value", "type", "pattern", "name")

    on_let_condition = on_parameter = on_field_declaration = on_for_expression = on_let_declaration
    on_const_item = on_static_item = on_let_declaration

    def on_attribute_item(self, node: Node) -> None:
        """Skipped: the words in an attribute refer to no symbol."""

    def _is_test(self, node: Node) -> bool:
        before = node.prev_named_sibling
        while before and before.type == "attribute_item":
            if self.text(before).strip("#[]").partition("(")[0].endswith("test"):
                return True
            before = before.prev_named_sibling
        return False

    # Expressions

    def on_self(self, node: Node) -> Chain:
        return self.this()

    def on_type_identifier(self, node: Node) -> Chain:
        return self.this()[:1] if self.text(node) == "Self" else self.name(node)

    def on_scoped_identifier(self, node: Node) -> Chain:
        path, name = node.child_by_field_name("path"), self.text(node, "name")
        is_keyword = self.text(path).rpartition("::")[2] in ("self", "super", "crate", "Self")
        owner = self._path(self.text(path)) if is_keyword else self.read(path)
        return self.use(node, (*owner, name))

    on_scoped_type_identifier = on_scoped_identifier

    def on_call_expression(self, node: Node) -> Chain:
        return _passed_through(self.call(node))

    def on_struct_expression(self, node: Node) -> Chain:
        self.read_field(node, "body")
        return (*self.read_field(node, "name"), INSTANCE)

    def on_reference_expression(self, node: Node) -> Chain:
        return self.read(children(node)[-1])

    def on_index_expression(self, node: Node) -> Chain:
        return (*self.wrapper(node), ELEMENT)

    def on_macro_invocation(self, node: Node) -> None:
        self.mark_use(self.read_field(node, "macro"), "call")
        self.read_others(node, "macro")

    def on_token_tree(self, node: Node) -> None:
        """A macro's arguments are bare tokens, yet `assert!(store.get(key))` holds a call."""
        chain, joined = UNKNOWN, False
        for token in node.children:
            if token.type in ("identifier", "self", "super", "crate"):
                start = self.this() if token.type == "self" else self._path(self.text(token))
                chain = (*chain[-12:], self.text(token)) if joined else start
                if chain[-1].isidentifier():
                    self.use(token, chain)
            elif token.type == "token_tree":
                chain = _passed_through((*self.mark_use(chain, "call")[-12:], CALL))
                self.on_token_tree(token)
            elif token.type not in (".", "::"):
                chain = UNKNOWN
            joined = token.type in (".", "::")

    def _type(self, node: Node | None) -> Chain:
        if node and node.type in ("reference_type", "dynamic_type", "abstract_type"):
            return self._type(children(node)[-1])
        generic = self.text(node, "type").rpartition("::")[2] if node and node.type == "generic_type" else ""
        arguments = [part for part in children(node, "type_arguments") if part.type != "lifetime"]
        if arguments and generic in (*_TRANSPARENT, *_COLLECTIONS):
            inner, *_ = [self._type(argument) for argument in arguments]
            return inner if generic in _TRANSPARENT else (*inner, COLLECTION)
        if node and node.type == "array_type":
            return (*self._type(children(node)[0]), COLLECTION)
        return (*self.read(node), INSTANCE)


def _passed_through(call: Chain) -> Chain:
    return call[:-2] if len(call) > 2 and call[-2] in _PASSING else call
