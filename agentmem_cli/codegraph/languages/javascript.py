"""JavaScript and TypeScript, with ES modules and CommonJS."""

from collections.abc import Mapping
from typing import ClassVar

from tree_sitter import Node

from agentmem_cli.codegraph.languages.base import BaseReader, children
from agentmem_cli.codegraph.syntax import (
    BLOCK,
    COLLECTION,
    ELEMENT,
    FOREIGN,
    IMPL,
    IMPORT,
    INSTANCE,
    OBJECT,
    SCOPE,
    SUPER,
    UNKNOWN,
    Chain,
)
from agentmem_cli.workspace.text import one_line

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_TRANSPARENT = ("Promise", "Readonly", "Partial", "Required", "NonNullable")
_COLLECTIONS = ("Array", "ReadonlyArray", "Set", "Iterable")
_TEST_CALLS = ("it", "test", "it.only", "test.only")


class Reader(BaseReader):
    NAMES = ("identifier", "type_identifier", "shorthand_property_identifier")
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]] = {
        "member_expression": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
    }
    CALLS: ClassVar[Mapping[str, str]] = {
        "call_expression": "function",
        "new_expression": "constructor",
        "jsx_opening_element": "name",
        "jsx_self_closing_element": "name",
    }
    WRAPPERS = ("parenthesized_expression", "await_expression", "non_null_expression", "satisfies_expression")
    LITERALS = ("string", "template_string", "number", "array", "regex")

    # Modules

    def on_import_statement(self, node: Node) -> None:
        for clause in children(node):
            if clause.type == "import_require_clause":
                self.bind(self.text(children(clause)[0]), self._module(clause))
            if clause.type != "import_clause":
                continue
            for item in children(clause):
                if item.type == "identifier":
                    self.bind_import(self.text(item), (*self._module(node), "default"))
                elif item.type == "namespace_import":
                    self.bind(self.text(children(item)[0]), self._module(node))
                else:
                    self._specifiers(item, self._module(node))

    def on_export_statement(self, node: Node) -> None:
        module = self._module(node) if node.child_by_field_name("source") else ()
        clause = next((part for part in children(node) if part.type in ("export_clause", "namespace_export")), None)
        if clause and clause.type == "namespace_export":
            self.bind(self.text(clause).split()[-1], module)
        elif clause:
            self._specifiers(clause, module)
        elif module:
            self.scopes[0].wildcards.append(module)
        elif any(child.type in ("default", "=") for child in node.children):
            self._export(children(node)[-1], "default")
        else:
            self.read_others(node)

    def _module(self, node: Node) -> Chain:
        return (IMPORT + self.text(node, "source")[1:-1],)

    def _specifiers(self, clause: Node, module: Chain) -> None:
        for item in children(clause):
            name, alias = self.text(item, "name"), self.text(item, "alias")
            if module or alias:
                self.bind_import(alias or name, (*module, name))
            if alias:
                self.parsed.aliases.add((name, alias))

    def _export(self, value: Node, name: str) -> None:
        if value.type in (*_FUNCTIONS, "class") and not (name == "default" and self.text(value, "name")):
            self._named(value, value, name)
            return
        own = self.text(value, "name") or (self.text(value) if value.type == "identifier" else "")
        chain = self._named(value, value, own) if value.type in (*_FUNCTIONS, "class") else self.read(value)
        if own != name:
            self.bind(name, (own,) if own else chain)
            if own:
                self.parsed.aliases.add((own, name))

    # Definitions

    def on_function_declaration(self, node: Node) -> Chain:
        return self._function(node, node, self.text(node, "name"))

    on_generator_function_declaration = on_function_signature = on_function_declaration
    on_method_signature = on_abstract_method_signature = on_function_declaration

    def on_method_definition(self, node: Node) -> None:
        is_accessor = any(child.type in ("get", "set") for child in node.children)
        self._function(node, node, self.text(node, "name"), "property" if is_accessor else "function")

    def on_arrow_function(self, node: Node) -> Chain:
        return self._function(node, node, "", BLOCK)

    on_function_expression = on_generator_function = on_function_type = on_arrow_function

    def on_class_declaration(self, node: Node, name: str = "") -> Chain:
        clauses = [part for part in children(node) if part.type in ("class_heritage", "extends_type_clause")]
        named = [base for clause in clauses for part in children(clause) for base in _bases_in(part)]
        bases = [self.mark_use(self.read(base), "inherits") for base in named]
        for decorator in node.children_by_field_name("decorator"):
            self.read(decorator)
        kind = {"interface_declaration": "interface", "enum_declaration": "enum"}.get(node.type, "class")
        with self.define(node, name or self.text(node, "name"), kind) as scope:
            scope.bases = bases
            self.read_field(node, "body")
            return (f"{SCOPE}{self.here}",)

    on_class = on_abstract_class_declaration = on_class_declaration
    on_interface_declaration = on_enum_declaration = on_class_declaration

    def on_type_alias_declaration(self, node: Node) -> None:
        with self.define(node, self.text(node, "name"), "type"):
            self.read_field(node, "value")

    def on_internal_module(self, node: Node) -> None:
        with self.define(node, self.text(node, "name"), "module"):
            self.read_field(node, "body")

    def on_object(self, node: Node) -> Chain:
        with self.define(node):
            for part in children(node):
                key, value = self.text(part, "key"), part.child_by_field_name("value")
                if value and value.type in _FUNCTIONS and key.isidentifier():
                    self._named(part, value, key)
                elif part.type == "pair" and key.isidentifier():
                    self.bind(key, self.read(value))
                elif part.type == "shorthand_property_identifier":
                    self.bind(self.text(part), self.read(part))
                else:
                    self.read(part)
            self.scopes[self.here].kind = OBJECT
            return (f"{SCOPE}{self.here}", INSTANCE)

    def on_variable_declarator(self, node: Node) -> None:
        target = node.child_by_field_name("name") or node.child_by_field_name("property")
        value = node.child_by_field_name("value")
        if value and value.type in (*_FUNCTIONS, "class"):
            self.read_field(node, "type")
            self._named(node, value, self.text(target))
        else:
            self.read_others(node, "name", "property", "value", "type")
            chain = self.read(value)
            self._pattern(target, self._type(node.child_by_field_name("type")) or chain, node)

    on_public_field_definition = on_field_definition = on_property_signature = on_variable_declarator

    def on_assignment_expression(self, node: Node) -> None:
        left, right = children(node)[0], children(node)[-1]
        owner, name = self.text(left, "object"), self.text(left, "property")
        if self.text(left) == "module.exports":
            self._export(right, "default")
            self.scopes[0].wildcards.append(("default",))
        elif owner in ("exports", "module.exports") and name:
            self._export(right, name)
        elif owner == "this" and name and (scope := self.enclosing_type()) is not None:
            self.bind(name, self.read(right), scope)
        elif left.type == "identifier":
            holder = next((at for at in self.outward() if self.text(left) in self.scopes[at].names), None)
            self.bind(self.text(left), self.read(right), holder)
        elif owner.endswith(".prototype") and name and right.type in _FUNCTIONS:
            with self.define(node, owner.removesuffix(".prototype"), IMPL) as methods:
                methods.bases.append((owner.removesuffix(".prototype"),))
                self._named(node, right, name)
        else:
            self.read_others(node)

    def on_for_in_statement(self, node: Node) -> None:
        self._pattern(node.child_by_field_name("left"), (*self.read_field(node, "right"), ELEMENT))
        self.read_field(node, "body")

    def _named(self, statement: Node, value: Node, name: str) -> Chain:
        if value.type == "class":
            return self.on_class_declaration(value, name)
        return self._function(statement, value, name)

    def _function(self, statement: Node, node: Node, name: str, kind: str = "function") -> Chain:
        body = node.child_by_field_name("body")
        with self.define(statement, name, kind, body) as scope:
            self.bind_all(node.child_by_field_name("parameter"))
            for parameter in children(node, "parameters"):
                target = parameter.child_by_field_name("pattern") or parameter
                default = self.read_field(parameter, "value")
                value = self._type(parameter.child_by_field_name("type")) or default
                self._pattern(target, value)
                if any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children):
                    self.bind(self.text(target), value, scope.parent)
            declared = self._type(node.child_by_field_name("return_type"))
            self.add_result(self.read(body))
            scope.results = [declared] if declared else scope.results
            return (f"{SCOPE}{self.here}",)

    def _pattern(self, target: Node | None, value: Chain, statement: Node | None = None) -> None:
        if target is None:
            return
        if target.type == "object_pattern":
            for part in children(target):
                name = self.text(part, "key") or self.text(part, "left") or self.text(part)
                inner = part.child_by_field_name("value") or part.child_by_field_name("left") or part
                self._pattern(inner, (*value, name) if name.isidentifier() else UNKNOWN)
        elif target.type == "assignment_pattern":
            self._pattern(children(target)[0], self.read_field(target, "right"))
        elif target.named_child_count:
            self.bind_all(target)
        elif value[0][0] == IMPORT:
            self.bind_import(self.text(target), value)
            if len(value) == 1:
                self.parsed.aliases.add(("default", self.text(target)))
        elif statement:
            self.assign(statement, self.text(target), value)
        else:
            self.bind(self.text(target), value)

    # Expressions

    def on_this(self, node: Node) -> Chain:
        return self.this()

    def on_super(self, node: Node) -> Chain:
        return self.this(SUPER)

    def on_call_expression(self, node: Node) -> Chain:
        callee, arguments = node.child_by_field_name("function"), children(node, "arguments")
        name = self.text(callee) if callee and callee.end_byte - callee.start_byte < 10 else ""
        literal = self.text(arguments[0])[1:-1] if arguments and arguments[0].type.endswith("string") else ""
        if name in ("require", "import") and literal:
            return (IMPORT + literal,)
        if name in _TEST_CALLS and literal and arguments[-1].type in _FUNCTIONS:
            return self._function(node, arguments[-1], one_line(literal, 100), "test")
        if name == "super":
            self.use(node, self.this(SUPER, "constructor"), "call")
        return self.call(node)

    def on_jsx_closing_element(self, node: Node) -> None:
        """Skipped: the opening tag was already counted as the use."""

    def on_return_statement(self, node: Node) -> None:
        self.add_result(self.wrapper(node))

    def on_subscript_expression(self, node: Node) -> Chain:
        self.read_field(node, "index")
        return (*self.read_field(node, "object"), ELEMENT)

    def on_as_expression(self, node: Node) -> Chain:
        value, *declared = children(node)
        chain = self.read(value)
        return self._type(next(iter(declared), None)) or chain

    def on_generic_type(self, node: Node) -> Chain:
        self.read_field(node, "type_arguments")
        return self.read_field(node, "name")

    def _type(self, node: Node | None) -> Chain | None:
        if node is None or self.text(node) in ("any", "unknown", "null", "undefined", "void"):
            return None
        if node.type in ("type_annotation", "union_type", "parenthesized_type", "readonly_type"):
            return next(filter(None, [self._type(part) for part in children(node)]), None)
        generic = self.text(node, "name") if node.type == "generic_type" else ""
        if node.type == "array_type" or generic in (*_TRANSPARENT, *_COLLECTIONS):
            inner = self._type(next(iter(children(node, "type_arguments") or children(node)), None))
            return inner if generic in _TRANSPARENT else (*(inner or UNKNOWN), COLLECTION)
        if node.type == "this_type":
            return self.this()
        return FOREIGN if node.type == "predefined_type" else (*self.read(node), INSTANCE)


def _bases_in(node: Node) -> list[Node]:
    inner = children(node) if node.type in ("extends_clause", "implements_clause") else [node]
    return [base for base in inner if base.type != "type_arguments"]
