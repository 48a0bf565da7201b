from collections.abc import Mapping
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.languages.base import BaseReader, children
from agentmem_cli.codegraph.syntax import CALL, COLLECTION, ELEMENT, IMPORT, INSTANCE, OUTWARD, SUPER, Chain

_COLLECTIONS = ("List", "ArrayList", "Set", "Collection", "Iterable")
_HERITAGE = ("superclass", "super_interfaces", "extends_interfaces")


class Reader(BaseReader):
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {"field_access": ("object", "field")}
    WRAPPERS = ("parenthesized_expression", "generic_type")
    LITERALS = ("string_literal", "decimal_integer_literal", "integral_type", "boolean_type", "void_type")

    def on_package_declaration(self, node: Node) -> None:
        self.scopes[0].wildcards.append((IMPORT + self.text(children(node)[-1]),))

    def on_program(self, node: Node) -> None:
        self.scopes[0].wildcards.append((IMPORT + ".",))
        self.read_others(node)

    def on_import_declaration(self, node: Node) -> None:
        words = self.text(children(node)[0]).split(".")
        first_type = next((at for at, word in enumerate(words) if word[:1].isupper()), len(words))
        chain = (IMPORT + ".".join(words[:first_type]), *words[first_type:])
        if children(node)[-1].type == "asterisk":
            self.scopes[0].wildcards.append(chain)
        else:
            self.bind(words[-1], chain)

    def on_class_declaration(self, node: Node) -> None:
        listed = [part for clause in children(node) if clause.type in _HERITAGE for part in children(clause)]
        named = [base for part in listed for base in (children(part) if part.type == "type_list" else [part])]
        bases = [self.mark_use(self.read(base), "inherits") for base in named]
        kind = {"interface_declaration": "interface", "enum_declaration": "enum"}.get(node.type, "class")
        with self.define(node, self.text(node, "name"), kind) as scope:
            scope.bases = bases
            self.read_others(node, "name", "superclass", "interfaces")

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def on_method_declaration(self, node: Node) -> None:
        with self.define(node, self.text(node, "name"), "function") as scope:
            scope.results.append(self._type(node.child_by_field_name("type")))
            self.read_others(node, "name", "type")

    def on_constructor_declaration(self, node: Node) -> None:
        with self.define(node, "<init>", "function"):  # under its own name it would hide its class
            self.read_others(node, "name")

    def on_lambda_expression(self, node: Node) -> None:
        with self.define(node):
            for parameters in node.children_by_field_name("parameters"):
                if parameters.type == "formal_parameters":
                    self.read(parameters)
                else:
                    self.bind_all(parameters)
            self.read_field(node, "body")

    def on_field_declaration(self, node: Node) -> None:
        declared = self._type(node.child_by_field_name("type"))
        for variable in node.children_by_field_name("declarator") or [node]:
            value = self.read_field(variable, "value")
            if node.type == "enhanced_for_statement":
                value = (*value, ELEMENT)
            self.bind(self.text(variable, "name"), value if self.text(node, "type") == "var" else declared)
        self.read_field(node, "body")

    on_local_variable_declaration = on_constant_declaration = on_formal_parameter = on_field_declaration
    on_enhanced_for_statement = on_resource = on_field_declaration

    def on_this(self, node: Node) -> Chain:
        return self.this()

    def on_field_access(self, node: Node) -> Chain:
        return (*self.read_field(node, "object"), INSTANCE) if self.text(node, "field") == "this" else self.member(node)

    def on_super(self, node: Node) -> Chain:
        return self.this(SUPER)

    def on_method_invocation(self, node: Node) -> Chain:
        owner, name = node.child_by_field_name("object"), node.child_by_field_name("name")
        receiver = self.read(owner) if owner else self._implicit_receiver()
        chain = self.use(name or node, (*receiver, self.text(name)), "call")
        self.read_field(node, "arguments")
        return (*chain, CALL)

    def _implicit_receiver(self) -> Chain:
        """A call with no object is looked up outside the method, since a variable never hides a method."""
        return (f"{OUTWARD}{self.enclosing_type() or 0}",)

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        self.use(node, (*self.read_field(node, "constructor"), "<init>"), "call")
        self.read_field(node, "arguments")

    def on_object_creation_expression(self, node: Node) -> Chain:
        created = self.mark_use(self.read_field(node, "type"), "call")
        self.read_field(node, "arguments")
        body = children(node)[-1]
        if body.type == "class_body":
            with self.define(body, "", "class") as anonymous:
                anonymous.bases.append(created)
                self.read(body)
        return (*created, INSTANCE)

    def on_method_reference(self, node: Node) -> Chain:
        owner, *rest = children(node)
        chain = self.read(owner)
        return self.use(node, (*chain, self.text(rest[-1]))) if rest else chain

    on_scoped_type_identifier = on_method_reference

    def on_cast_expression(self, node: Node) -> Chain:
        self.read_field(node, "value")
        return self._type(node.child_by_field_name("type"))

    def on_array_access(self, node: Node) -> Chain:
        return (*self.wrapper(node), ELEMENT)

    def _type(self, node: Node | None) -> Chain:
        if node and node.type == "array_type":
            return (*self._type(children(node)[0]), COLLECTION)
        if node and node.type == "generic_type" and self.text(children(node)[0]) in _COLLECTIONS:
            return (*self._type(next(iter(children(children(node)[-1])), None)), COLLECTION)
        return (*self.read(node), INSTANCE)
