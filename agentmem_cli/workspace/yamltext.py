"""YAML as people write it: values keep their spelling, and size, depth and aliases are bounded."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

_PLAIN = re.compile(r"\w[\w./@+#:-]*+(?<!:)(?: [\w(][\w./@+()'-]*)*+")
_OTHER_TYPE = re.compile(r"(?i:yes|no|on|off|true|false|null|0[xob][0-9a-f_]+)|[\d_.:eE+-]+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def load(text: str, path: str, first_line: int = 1) -> dict[str, Any]:
    """Parse a mapping. Only whole numbers, booleans and nulls leave their text, so `1.10` and dates stay as written."""
    from agentmem_cli.workspace.yamlparser import parse  # importing PyYAML would be a tenth of a search's time

    return parse(text, path, first_line)


def inline(value: object) -> str:
    """A value on one line. Lists stay on one line because line-based tools read `tags: [a, b]`."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and (
        _DATE.fullmatch(value) or (_PLAIN.fullmatch(value) and not _OTHER_TYPE.fullmatch(value))
    ):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def dump(fields: Mapping[str, object], indent: str = "") -> str:
    """A line per key, and a block for a nested mapping. Keys whose value is None are left out."""
    return "".join(
        f"{indent}{inline(key)}:\n{dump(value, indent + '  ')}"
        if isinstance(value, Mapping) and value
        else f"{indent}{inline(key)}: {inline(value)}\n"
        for key, value in fields.items()
        if value is not None
    )


def whole_number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None


def lower_keys(mapping: object) -> dict[str, Any]:
    return {_plain_key(key): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}


def _plain_key(key: str) -> str:
    if not key.isascii():  # full-width letters, and spaces that do not show
        key = "".join(c for c in unicodedata.normalize("NFKC", key) if unicodedata.category(c) != "Cf")
    return key.strip().lower()


def as_list(value: object) -> list[str] | None:
    """A list, a single value, or values with commas between them. None if it is none of those."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(item, str | int) for item in items):
        return None
    words = map(str, items) if isinstance(value, list) else re.split("[,;]", "".join(map(str, items)))
    return [word.strip() for word in words if word.strip()]
