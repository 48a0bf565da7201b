"""The words of a memory that look like the name of a file, a module or a symbol."""

import re
from typing import NamedTuple

MOST = 40  # of each sort, in one memory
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
        if "/" in first.strip(".") or _HAS_SUFFIX.search(first):
            paths.append(first)
        # In `path.py::Class::name` and `path.py:name`, what follows the path is a symbol.
        name = (rest.lstrip(":") if paths[-1:] == [first] and rest else token).replace("::", ".").replace("#", ".")
        if _IDENTIFIER.fullmatch(name):
            before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
            is_marked = after == "(" or before == after == "`" or bool(rest)
            if is_marked or _CODE_LIKE.search(name) or (name[0].isupper() and _SYMBOL_NOUN.match(text, found.end())):
                symbols.append(name.removeprefix("self.").removeprefix("this."))
                modules += [name] if "." in name or "_" in name else []
    for adjective, name in _MODULE.findall(text) if "module" in text or "package" in text else ():
        modules += [f"{adjective}_{name}|{name}" if adjective else name]
    return Mentions(*(list(dict.fromkeys(names))[:MOST] for names in (paths, modules, symbols)))
