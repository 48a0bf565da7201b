"""Parsing source files. A new language needs a `Reader` here, a line in `_GRAMMARS`, and a finder in `Modules`."""

import posixpath
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from agentmem_cli.codegraph.syntax import ParsedFile
from agentmem_cli.errors import needs_extra

if TYPE_CHECKING:
    from tree_sitter import Language

# Suffix to language, and the function of its wheel that gives the grammar.
_GRAMMARS = {
    ".py": ("python", "language"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
    ".java": ("java", "language"),
}
SUFFIXES = tuple(_GRAMMARS)


class UnusableError(Exception):
    """A file that is skipped. The message is the reason."""


def language_of(path: str) -> str:
    return _GRAMMARS.get(posixpath.splitext(path)[1], ("",))[0]


def family_of(path: str) -> str:
    """The languages of one family call each other, and share a reader."""
    return language_of(path).replace("typescript", "javascript")


def parse(path: str, text: str) -> ParsedFile:
    grammar = _grammar(*_GRAMMARS[posixpath.splitext(path)[1]])
    from tree_sitter import Parser  # `_grammar` has checked that the extra is installed

    source = text.encode()
    root = Parser(grammar).parse(source).root_node
    if root.has_error:
        raise UnusableError("syntax error")
    try:
        parsed: ParsedFile = import_module(f"{__name__}.{family_of(path)}").Reader(source).read_file(root)
    except RecursionError:
        raise UnusableError("nested too deeply") from None
    return parsed


def require() -> None:
    """Fail now, with the name of the extra, if the parsers are missing."""
    _grammar(*_GRAMMARS[".py"])


@cache
def _grammar(language: str, function: str) -> "Language":
    with needs_extra("code"):
        from tree_sitter import Language

        return Language(getattr(import_module(f"tree_sitter_{language}"), function)())
