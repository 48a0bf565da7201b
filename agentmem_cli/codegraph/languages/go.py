import re
from collections.abc import Mapping
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.languages.base import BaseReader, children
from agentmem_cli.codegraph.syntax import BLOCK, COLLECTION, ELEMENT, IMPL, IMPORT, INSTANCE, UNKNOWN, Chain

_VERSION = re.compile(r"[/.]v\d++$")


class Reader(BaseReader):
    NAMES = ("identifier", "type_identifier", "package_identifier")
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {
        "selector_expression": ("operand", "field"),
        "qualified_type": ("package", "name"),
    }
    CALLS: ClassVar[Mapping[str, str]] = {"call_expression": "function"}
    WRAPPERS = ("parenthesized_expression", "unary_expression", "pointer_type", "generic_type", "type_elem")
    LITERALS = ("interpreted_string_literal", "raw_string_literal", "int_literal")

    def on_package_clause(self, node: Node) -> None:
        self.scopes[0].wildcards.append((IMPORT + ".",))

    def on_import_spec(self, node: Node) -> None:
        path = self.text(node, "path")[1:-1]
        name = self.text(node, "name") or _VERSION.sub("", path).rpartition("/")[2].removeprefix("go-")
        if name == ".":
            self.scopes[0].wildcards.append((IMPORT + path,))
        else:
            self.bind(name, (IMPORT + path,))

    def on_type_spec(self, node: Node) -> None:
        definition = children(node)[-1]
        kind = {"struct_type": "struct", "interface_type": "interface"}.get(definition.type, "type")
        with self.define(node, self.text(node, "name"), kind) as scope:
            scope.signature = f"type {scope.signature}"
            embedded = [part for part in children(definition) if part.type == "type_elem"]
            scope.bases += [self.mark_use(self.read(part), "inherits") for part in embedded]
            self.read(definition)

    on_type_alias = on_type_spec

    def on_field_declaration(self, node: Node) -> None:
        if node.child_by_field_name("name"):
            self.on_parameter_declaration(node)
        elif self.scopes[self.here].kind == "struct":
            self.scopes[self.here].bases.append(self.mark_use(self.read_field(node, "type"), "inherits"))

    def on_function_declaration(self, node: Node) -> None:
        name = self.text(node, "name")
        with self.define(node, name, "function" if name else BLOCK) as scope:
            self.read_others(node, "name", "result")
            result = node.child_by_field_name("result")
            if result and result.type == "parameter_list":
                self.read(result)
                result = next((part.child_by_field_name("type") for part in children(result)), None)
            scope.results.append(self._type(result))

    on_func_literal = on_method_elem = on_function_declaration

    def on_method_declaration(self, node: Node) -> None:
        written = "".join(self.text(receiver, "type") for receiver in children(node, "receiver"))
        owner = written.partition("[")[0].strip("*() ")
        with self.define(node, owner, IMPL) as methods:
            methods.bases.append((owner,))
            self.on_function_declaration(node)

    def on_parameter_declaration(self, node: Node) -> None:
        value = self._type(node.child_by_field_name("type"))
        for name in node.children_by_field_name("name"):
            self.bind(self.text(name), (*value, COLLECTION) if node.type.startswith("variadic") else value)

    on_variadic_parameter_declaration = on_parameter_declaration

    def on_var_spec(self, node: Node) -> None:
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        values = [self.read(value) for value in children(node, "value")]
        if declared := node.child_by_field_name("type"):
            values = [self._type(declared)] * len(names)
        self._declare(node, names, values)

    on_const_spec = on_var_spec

    def on_short_var_declaration(self, node: Node) -> None:
        self._declare(node, children(node, "left"), [self.read(value) for value in children(node, "right")])

    def on_range_clause(self, node: Node) -> None:
        self._declare(node, children(node, "left"), [UNKNOWN, (*self.read_field(node, "right"), ELEMENT)])

    def on_composite_literal(self, node: Node) -> Chain:
        self.read_field(node, "body")
        return self._type(node.child_by_field_name("type"))

    def on_keyed_element(self, node: Node) -> None:
        self.read(children(node)[-1])

    def on_type_assertion_expression(self, node: Node) -> Chain:
        self.read_field(node, "operand")
        return self._type(node.child_by_field_name("type"))

    def on_index_expression(self, node: Node) -> Chain:
        self.read_field(node, "index")
        return (*self.read_field(node, "operand"), ELEMENT)

    def _declare(self, node: Node, names: list[Node], values: list[Chain]) -> None:
        for name, value in zip(names, values + [UNKNOWN] * len(names), strict=False):
            self.assign(node, self.text(name), value)

    def _type(self, node: Node | None) -> Chain:
        if node and node.type in ("slice_type", "array_type", "map_type"):
            return (*self._type(children(node)[-1]), COLLECTION)
        return (*self.read(node), INSTANCE)
