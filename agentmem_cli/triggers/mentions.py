"""The words of a memory that look like the name of a file, a module or a symbol."""

import re
from typing import NamedTuple

MOST_MENTIONS = 40  # of each sort, in one memory
SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".ps1")

_URL = re.compile(r"://\S*+")
_TOKEN = re.compile(r"[\w$./\\~@][\w$./\\:#@-]*+", re.A)
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*+(?:\.[A-Za-z_$][\w$]*+)*+")
_CODE_LIKE = re.compile(r"[_.]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_HAS_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,9}$|^(?:Make|Docker|Gem|Proc|Just|Jenkins)file$")
_MODULE = re.compile(r"(?:\b(\w{1,40}+) )?`?(?<![\w-])(\w[\w-]{0,80}+)`? (?:module|package)\b")
_SYMBOL_NOUN = re.compile(r" (?:class|struct|interface|trait)\b")


class Mentions(NamedTuple):
    paths: list[str]  # files and folders, whole or by their end
    modules: list[str]  # dotted; `old_auth|auth` is the first of these that exists
    symbols: list[str]  # dotted

    def __bool__(self) -> bool:
        return any(self)

    @property
    def scripts(self) -> list[str]:
        return [path for path in self.paths if path.endswith(SCRIPT_SUFFIXES)]


def mentions_in(text: str) -> Mentions:
    """A plain word is no mention unless it is marked as code: by backticks, by `()`, or as in "the auth module"."""
    text = _URL.sub(" ", text)
    paths, modules, symbols = [], [], []
    for found in _TOKEN.finditer(text):
        token = found[0].rstrip(".:-").replace("\\", "/").removeprefix("./")
        first, _, rest = token.replace("#", ":").partition(":")
        is_path = "/" in first.strip(".") or _HAS_SUFFIX.search(first)
        if is_path:
            paths.append(first)
        # In `path.py::Class::name` and `path.py:name`, what follows the path is a symbol.
        name = rest.lstrip(":") if is_path and rest else token
        name = name.replace("::", ".").replace("#", ".")
        if _IDENTIFIER.fullmatch(name) and (rest or _looks_like_code(name, found)):
            symbols.append(name.removeprefix("self.").removeprefix("this."))
            if "." in name or "_" in name:
                modules.append(name)
    if "module" in text or "package" in text:  # spares most texts the slower pattern
        for adjective, name in _MODULE.findall(text):
            modules.append(f"{adjective}_{name}|{name}" if adjective else name)
    return Mentions(*(list(dict.fromkeys(names))[:MOST_MENTIONS] for names in (paths, modules, symbols)))


def _looks_like_code(name: str, found: re.Match[str]) -> bool:
    text, (start, end) = found.string, found.span()
    before, after = text[start - 1 : start], text[end : end + 1]
    if after == "(" or before == after == "`" or _CODE_LIKE.search(name):
        return True
    return name[0].isupper() and bool(_SYMBOL_NOUN.match(text, end))  # "the Session class"
