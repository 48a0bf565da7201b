from collections.abc import Mapping
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.languages.base import BaseReader, children
from agentmem_cli.codegraph.syntax import COLLECTION, ELEMENT, FOREIGN, IMPORT, INSTANCE, SUPER, UNKNOWN, Chain

# `Optional[X]` is read as X, and nothing is made of `Callable[X]`.
_TRANSPARENT = ("Optional", "Union", "ClassVar", "Final", "Awaitable")
_OPAQUE = ("Callable", "Literal", "Annotated")
_COLLECTIONS = ("list", "set", "frozenset", "tuple", "dict", "deque", "defaultdict", "sequence", "iterable", "iterator")


class Reader(BaseReader):
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {"attribute": ("object", "attribute")}
    CALLS: ClassVar[Mapping[str, str]] = {"call": "function"}
    WRAPPERS = ("parenthesized_expression", "await", "type")
    LITERALS = ("string", "concatenated_string", "list", "dictionary", "set", "tuple", "integer", "float")

    def on_import_statement(self, node: Node) -> None:
        for item in children(node):
            if alias := self.text(item, "alias"):
                self.bind(alias, (IMPORT + self.text(item, "name"),))
            else:
                top = self.text(item).partition(".")[0]
                self.bind(top, (IMPORT + top,))

    def on_import_from_statement(self, node: Node) -> None:
        module = IMPORT + self.text(node, "module_name")
        if children(node)[-1].type == "wildcard_import":
            self.scopes[self.here].wildcards.append((module,))
        for item in node.children_by_field_name("name"):
            name = self.text(item, "name") or self.text(item)
            self.bind_import(self.text(item, "alias") or name, (module, name))

    def on_decorated_definition(self, node: Node) -> None:
        *decorators, definition = children(node)
        chains = [self.mark_use(self.wrapper(decorator), "call") for decorator in decorators]
        number = len(self.scopes)
        if definition.type == "function_definition":
            self.on_function_definition(definition, tuple(chain[-1] for chain in chains))
        else:
            self.read(definition)
        number = next(at for at in range(number, len(self.scopes)) if self.scopes[at].name)
        self.scopes[number].line = node.start_point[0] + 1  # with its decorators

    def on_class_definition(self, node: Node) -> None:
        bases = [self.mark_use(self._without_arguments(base), "inherits") for base in children(node, "superclasses")]
        with self.define(node, self.text(node, "name"), "class") as scope:
            scope.bases = [base for base in bases if base != UNKNOWN]
            self.read_field(node, "body")

    def on_function_definition(self, node: Node, decorators: tuple[str, ...] = ()) -> None:
        name, is_method = self.text(node, "name"), self.scopes[self.here].kind == "class"
        is_property = any(word.endswith("property") or word in ("setter", "deleter") for word in decorators)
        with self.define(node, name, "property" if is_property and is_method else "function") as scope:
            receiver = self.this() if is_method and "staticmethod" not in decorators else None
            if receiver and ("classmethod" in decorators or name in ("__new__", "__init_subclass__")):
                receiver = receiver[:1]
            self._parameters(node, receiver)
            declared = self._annotation(node.child_by_field_name("return_type"))
            self.read_field(node, "body")
            scope.results = declared or scope.results

    def on_lambda(self, node: Node) -> None:
        with self.define(node):
            self._parameters(node, None)
            self.add_result(self.read_field(node, "body"))

    def on_return_statement(self, node: Node) -> None:
        self.add_result(self.wrapper(node))

    def on_assignment(self, node: Node) -> Chain:
        value = self.read_field(node, "right")
        for chain in self._annotation(node.child_by_field_name("type")) or [value]:
            self._target(node, node.child_by_field_name("left"), chain)
        return value

    def on_named_expression(self, node: Node) -> Chain:
        value = self.read_field(node, "value")
        self.bind(self.text(node, "name"), value)
        return value

    def on_for_statement(self, node: Node) -> None:
        self._target(None, node.child_by_field_name("left"), (*self.read_field(node, "right"), ELEMENT))
        self.read_others(node, "left", "right")

    on_for_in_clause = on_for_statement

    def on_list_comprehension(self, node: Node) -> Chain:
        with self.define(node):
            self.read_others(node)
        return FOREIGN

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_as_pattern(self, node: Node) -> None:
        value = self.read(children(node)[0])
        is_caught = node.parent is not None and node.parent.type == "except_clause"
        for target in children(node, "alias"):
            self._target(None, target, (*value, INSTANCE) if is_caught else value)

    def on_keyword_argument(self, node: Node) -> None:
        self.read_field(node, "value")

    def on_subscript(self, node: Node) -> Chain:
        value = self.read_field(node, "value")
        self.read_others(node, "value")
        return (*value, ELEMENT)

    def on_boolean_operator(self, node: Node) -> Chain:
        """`given or Default()`: the default says what the value is."""
        self.read_field(node, "left")
        return self.read_field(node, "right")

    def on_conditional_expression(self, node: Node) -> Chain:
        return self.wrapper(node)

    def on_call(self, node: Node) -> Chain:
        chain = self.call(node)
        return self.this(SUPER) if chain[0] == "super" and len(chain) == 2 else chain

    def _parameters(self, node: Node, receiver: Chain | None) -> None:
        for position, parameter in enumerate(children(node, "parameters")):
            default = self.read_field(parameter, "value")
            name = parameter if parameter.type == "identifier" else next(iter(children(parameter)), None)
            declared = self._annotation(parameter.child_by_field_name("type"))
            if name is None or name.type != "identifier":
                self.bind_all(name)
                continue
            if receiver and position == 0:
                declared = [receiver]
            for chain in declared or [default]:
                # In `def f(g=g)` the default is the outer name.
                self.bind(self.text(name), UNKNOWN if chain == (self.text(name),) else chain)

    def _target(self, statement: Node | None, target: Node | None, value: Chain) -> None:
        if target is None:
            return
        if target.type == "identifier" and statement:
            self.assign(statement, self.text(target), value)
        elif target.type == "identifier":
            self.bind(self.text(target), value)
        elif target.type == "attribute":
            owner = self.read_field(target, "object")
            if owner in (("self",), ("cls",)) and (scope := self.enclosing_type()) is not None:
                self.bind(self.text(target, "attribute"), value, scope)
        elif target.type == "subscript":
            self.read(target)
        else:
            for inner in children(target):
                self._target(None, inner, UNKNOWN)

    def _without_arguments(self, base: Node) -> Chain:
        return self.read_field(base, "value") if base.type == "subscript" else self.read(base)

    def _annotation(self, node: Node | None) -> list[Chain]:
        """The values that an annotation allows."""
        if node is None or node.type in ("none", "ellipsis"):
            return []
        if node.type in ("type", "binary_operator", "union_type", "type_parameter"):
            return [chain for part in children(node) for chain in self._annotation(part)]
        if node.type == "string":
            words = self.text(node).strip("\"'").partition("|")[0].strip().split(".")
            return [(*self.use(node, tuple(words)), INSTANCE)] if all(map(str.isidentifier, words)) else []
        if node.type in ("subscript", "generic_type"):
            outer, *arguments = children(node)
            generic = self.read(outer)
            inner = [chain for argument in arguments for chain in self._annotation(argument)]
            if generic[-1] in _TRANSPARENT:
                return inner
            if generic[-1].lower() == "type":
                return [chain[:-1] for chain in inner if chain[-1] == INSTANCE]
            if generic[-1].lower() in _COLLECTIONS:
                return [(*chain, COLLECTION) for chain in inner] or [FOREIGN]
            return [] if generic[-1] in _OPAQUE else [(*generic, INSTANCE)]
        chain = self.read(node)
        if chain[-1] == "Self":
            return [self.this()]
        return [] if chain[-1] in ("Any", "object") else [(*chain, INSTANCE)]
