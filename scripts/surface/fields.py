"""The fields of a JSON answer, as a flat list of paths such as `[].sources[].line`."""

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
# The keys of these objects are values, such as paths, and not the names of fields.
_KEYED_BY_DATA = ("diffs", "files", "counts", "skipped", "signals", "passed_over")


def fields_of(answer):
    """The type of each field. One that is null wherever it appears has the type "any"."""
    fields = {}
    for path, value in _walk("", answer):
        if fields.get(path, "any") == "any":
            fields[path] = _TYPES.get(type(value), "any")
    return fields


def _walk(path, value):
    yield path or "(answer)", value
    if isinstance(value, list):
        for item in value:
            yield from _walk(f"{path}[]", item)
    elif isinstance(value, dict) and not path.endswith(_KEYED_BY_DATA):
        for name, item in value.items():
            yield from _walk(f"{path}.{name}" if path else name, item)


def field_breaks(recorded, today):
    """Both are fields by the request that they answer."""
    for request, fields in recorded.items():
        for path, before in fields.items():
            after = today[request].get(path)
            if after is None:
                yield f"{request}: {path} is gone"
            elif before != after and "any" not in (before, after):
                yield f"{request}: {path} was a {before}, and is now a {after}"
