"""The library's surface: `Memory`, the errors, and every type that can be reached from them."""

import ast
import contextlib
import dataclasses
import functools
import inspect
import re
import sys
import textwrap
import typing
from importlib import import_module

import agentmem_cli
from agentmem_cli import errors

# Public objects hold these, but a program only passes them on: their names are kept, and their members may change.
OPAQUE = {"Index", "Change", "Base"}


def describe():
    """Each public type by its import path, with a line for each of its members."""
    return {path_of(cls): members_of(cls) for cls in public_types()}


def public_types():
    waiting = [agentmem_cli.Memory, *(value for value in vars(errors).values() if is_ours(value))]
    found = set()
    while waiting:
        cls = waiting.pop()
        if cls in found:
            continue
        found.add(cls)
        for name in member_names(cls):
            for hint in hints_of(cls, name).values():
                waiting += classes_in(hint)
    return sorted(found, key=path_of)


def members_of(cls):
    members = {name: describe_member(cls, name) for name in member_names(cls)}
    bases = [path_of(base) for base in cls.__mro__[1:] if is_ours(base) or base in (tuple, str, Exception)]
    return {"(bases)": bases, **members} if bases else members


def describe_member(cls, name):
    """A method reads `(arguments) -> types`, and an attribute `-> types`. Only our own types are named."""
    function = function_of(cls, name)
    returned = ", ".join(sorted({path_of(found) for found in returned_by(cls, name)}))
    arguments = str(signature_of(function)) if function else "attribute"
    return f"{arguments} -> {returned}" if returned else arguments


def returned_by(cls, name):
    return classes_in(hints_of(cls, name).get("return"))


def member_names(cls):
    if cls.__name__ in OPAQUE:
        return []
    names = {*instance_attributes(cls)}
    for base in filter(is_ours, cls.__mro__):
        names |= {*vars(base), *inspect.get_annotations(base)}
    names = sorted(name for name in names if not name.startswith("_"))
    return ["__init__", *names] if is_built_by_programs(cls) else names


def is_built_by_programs(cls):
    """A part, such as `Memory.teams`, is only ever built by `Memory`."""
    return dataclasses.is_dataclass(cls) or issubclass(cls, tuple) or cls is agentmem_cli.Memory


@functools.cache
def instance_attributes(cls):
    """What the class's methods assign to `self`."""
    source = "".join(inspect.getsource(value) for value in vars(cls).values() if is_written_method(value))
    nodes = ast.walk(ast.parse(textwrap.dedent(source)))
    stored = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {node.attr for node in stored if ast.unparse(node.value) == "self"}


def is_written_method(value):
    is_constructor = inspect.isfunction(value) and value.__name__ in ("__init__", "__post_init__")
    return is_constructor and value.__code__.co_filename.endswith(".py")


def function_of(cls, name):
    """None for an attribute or a property."""
    if name == "__init__":
        return cls
    value = getattr(cls, name, None)
    return value if inspect.isfunction(value) or inspect.ismethod(value) else None


def signature_of(function):
    """Without annotations or `self`. A default that is no plain value reads `...`."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is not parameter.empty and not _is_plain(default):
            default = _Hidden()
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return inspect.Signature(parameters)


def _is_plain(value):
    return type(value) in (type(None), bool, int, float, str) or (type(value) is tuple and not value)


class _Hidden:
    def __repr__(self):
        return "..."


def hints_of(cls, name):
    """By argument, with "return" for what a method or an attribute gives."""
    if (cls, name) == (agentmem_cli.Memory, "workspace"):
        return {"return": load("agentmem_cli.workspace.root.Workspace")}  # it has no annotation
    value = cls.__init__ if name == "__init__" else getattr(cls, name, None)
    value = getattr(value, "fget", None) or getattr(value, "func", None) or value
    if inspect.isfunction(value) or inspect.ismethod(value):
        annotations = inspect.get_annotations(value)
    else:
        annotations = {"return": inspect.get_annotations(cls).get(name)}
    holder = type("Holder", (), {"__annotations__": annotations})
    names = _names_in(cls.__module__)
    return typing.get_type_hints(holder, names, names)


@functools.cache
def _names_in(module_name):
    """A module's names, with those that it imports only for the type checker."""
    module = sys.modules[module_name]
    names = dict(vars(module))
    for block in re.findall(r"(?m)^if TYPE_CHECKING:.*\n((?:    .*\n|\n)+)", inspect.getsource(module)):
        exec(textwrap.dedent(block), names)
    return names


def classes_in(hint):
    inner = hint if isinstance(hint, list) else typing.get_args(hint)
    found = [cls for part in inner for cls in classes_in(part)]
    return [hint, *found] if is_ours(hint) else found


def is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("agentmem_cli.")


def path_of(cls):
    return f"{cls.__module__}.{cls.__qualname__}"


def load(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def breaks(recorded):
    """What would fail today in a program that was written against the recorded library."""
    for path, members in recorded.items():
        try:
            cls = load(path)
        except (ImportError, AttributeError):
            yield f"{path} cannot be imported: list its module in old_paths.py, or keep its old name as an alias"
            continue
        for name, description in members.items():
            yield from (f"{path}.{name}: {problem}" for problem in _member_breaks(cls, name, description))


def _member_breaks(cls, name, description):
    if name == "(bases)":
        yield from (f"no longer has {base}" for base in description if not issubclass(cls, load(base)))
        return
    arguments, _, returned = description.partition(" -> ")
    function = function_of(cls, name)
    if name not in {*member_names(cls), *dir(cls)}:
        yield "is gone"
        return
    if (arguments == "attribute") != (function is None):
        yield f"was {arguments}"
    elif function:
        yield from signature_breaks(_parse_signature(arguments), signature_of(function))
    for path in filter(None, returned.split(", ")):
        with contextlib.suppress(ImportError, AttributeError):  # reported under the type's own path
            if not any(issubclass(found, load(path)) for found in returned_by(cls, name)):
                yield f"no longer gives {path}"


def _parse_signature(arguments):
    return signature_of(eval(f"lambda {arguments[1:-1]}: None"))


def signature_breaks(old, new):
    old_positions, new_positions = _positional(old), _positional(new)
    if new_positions[: len(old_positions)] != old_positions:
        yield f"took {old} by position, and now takes {new}"
    new_kinds = {parameter.kind for parameter in new.parameters.values()}
    for name, before in old.parameters.items():
        after = new.parameters.get(name)
        if before.kind is before.VAR_POSITIONAL:
            if before.kind not in new_kinds or new_positions != old_positions:
                yield f"no longer takes *{name} in the same place"
        elif before.kind is before.VAR_KEYWORD:
            if not new_kinds & {before.VAR_KEYWORD, before.KEYWORD_ONLY}:
                yield f"no longer takes **{name}"
        elif after is None:
            yield f"no longer takes `{name}`"
        elif before.default is not before.empty and repr(after.default) != repr(before.default):
            yield f"the default of `{name}` was {before.default!r}"
    for name, after in new.parameters.items():
        is_variadic = after.kind in (after.VAR_POSITIONAL, after.VAR_KEYWORD)
        if name not in old.parameters and after.default is after.empty and not is_variadic:
            yield f"the new argument `{name}` needs a default"


def _positional(signature):
    return [name for name, it in signature.parameters.items() if it.kind is it.POSITIONAL_OR_KEYWORD]
