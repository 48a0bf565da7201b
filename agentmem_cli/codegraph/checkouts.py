"""A checkout's files and definitions, as they are now or as they were at some moment.

Searches and hooks come here, so git is run directly: GitPython takes too long to import.
"""

import posixpath
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.codegraph import languages, source_files
from agentmem_cli.codegraph.answers import is_test_path
from agentmem_cli.codegraph.graph import CodeGraph, is_named, module_name
from agentmem_cli.codegraph.languages import UnusableError
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.errors import MissingExtraError
from agentmem_cli.triggers.mentions import Mentions
from agentmem_cli.workspace.git import Git, literal
from agentmem_cli.workspace.text import digest
from agentmem_cli.workspace.walking import files_under

MOST_DEFINITIONS = 3  # a name with more than this does not say which is meant
MOST_PARSED = 40  # files, to find one name without a graph
_SUFFIXES = ("py", "js", "ts", "go", "rs", "java", "md", "sh", "json", "yaml", "toml")  # `auth.py` is no symbol


class Anchor(NamedTuple):
    path: str  # a folder's ends in a slash
    symbol: str = ""

    def covers(self, path: str) -> bool:
        return path == self.path or (self.path.endswith("/") and path.startswith(self.path))


class Checkout:
    def __init__(self, root: Path, repository: str, graph: Callable[[], CodeGraph | None] = lambda: None) -> None:
        """A graph of the whole checkout makes finding a symbol quicker. Without one, git finds it."""
        self.root = root
        self.repository = repository
        self._graph = graph
        self.git = Git(root) if (root / ".git").exists() else None
        self._definitions: dict[str, dict[str, str] | None] = {}
        self._candidates: dict[str, list[str]] = {}
        self._differing: dict[str, list[str]] = {}

    @cached_property
    def paths(self) -> set[str]:
        return set(files_under(self.root))

    def text(self, path: str) -> str | None:
        """None if the file is gone, and "" if it cannot be read."""
        return source_files.text_of(self.root, path) if (self.root / path).exists() else None

    def definitions(self, path: str) -> dict[str, str] | None:
        """The fingerprint of each symbol in a file, or None if it does not parse."""
        if path not in self._definitions:
            self._definitions[path] = _definitions(path, self.text(path) or "")
        return self._definitions[path]

    def candidate_files(self, written: str) -> list[str]:
        """The files that may define a symbol."""
        if written not in self._candidates:
            if graph := self._graph():
                self._candidates[written] = sorted({symbol.path for symbol in graph.named(written)})
            else:
                self._candidates[written] = self.grep(written)
        return self._candidates[written]

    def grep(self, written: str, commit: str = "", paths: list[str] | None = None) -> list[str]:
        """The source files, or those among `paths`, that hold a symbol's name as a word."""
        among = [f"*{suffix}" for suffix in languages.SUFFIXES] if paths is None else map(literal, paths)
        qualifier, _, name = written.rpartition(".")
        words = [name]
        if last_name(qualifier)[:1].isupper():  # a method's file names its class, but need not name its module
            words.append(last_name(qualifier))
        options = ("grep", "-lzwIF", "--all-match", "--no-textconv", "--no-color", *(f"-e{word}" for word in words))
        found = self.git and self.git.attempt(*options, commit or "--untracked", "--", *among)
        return [path.removeprefix(f"{commit}:") for path in (found or "").split("\0") if path]

    def at(self, moment: float) -> "Checkout":
        commit = self.git and self.git.attempt("rev-list", "-1", "--first-parent", f"--before=@{int(moment)}", "HEAD")
        return self.as_committed(commit, moment) if commit else self

    def as_committed(self, commit: str, moment: float = -1) -> "Checkout":
        """With a moment, the files that have not been touched since then stay as they are."""
        if self.git is None:
            return self
        if commit not in self._differing:
            names = self.git.attempt("diff", "--name-only", "--no-renames", "--diff-filter=a", "-z", commit) or ""
            self._differing[commit] = list(filter(None, names.split("\0")))
        return PastCheckout(
            self, commit, {path for path in self._differing[commit] if self._is_modified_since(path, moment)}
        )

    def _is_modified_since(self, path: str, moment: float) -> bool:
        try:
            return (self.root / path).lstat().st_mtime > moment
        except OSError:
            return True

    def anchors(self, mentions: Mentions) -> list[Anchor]:
        """What the mentions name here. One that could be many things names nothing."""
        named = [*map(self._named_path, mentions.paths), *map(self._named_module, mentions.modules)]
        files = list(filter(None, named))
        symbols = [found for name in mentions.symbols for found in self._named_symbols(name, files)]
        return list(dict.fromkeys(symbols + files))

    def _named_path(self, written: str) -> Anchor | None:
        written = written.removeprefix(f"{self.root.as_posix()}/").rstrip("/")
        found = [
            entry
            for entry in self._by_last_name.get(posixpath.basename(written), ())
            if _path_ends_with(entry, written)
        ]
        return _only([entry for entry in found if entry.rstrip("/") == written] or found)

    def _named_module(self, written: str) -> Anchor | None:
        for spelling in written.split("|"):
            entries = self._by_last_name.get(last_name(spelling), ())
            code = [entry for entry in entries if languages.language_of(entry) or entry in self._packages]
            found = [entry for entry in code if f".{module_name(entry.rstrip('/'))}".endswith(f".{spelling}")]
            if found:
                return _only(found)
        return None

    def _named_symbols(self, written: str, files: list[Anchor]) -> list[Anchor]:
        def defined_in(paths: Iterable[str]) -> list[Anchor]:
            names = ((path, name) for path in paths for name in self.definitions(path) or ())
            found = (Anchor(path, name) for path, name in names if is_named(path, name, written))
            return list(islice(found, MOST_DEFINITIONS + 1))

        if last_name(written) in _SUFFIXES:
            return []
        if beside := defined_in(file.path for file in files if not file.path.endswith("/")):
            return beside
        holders = self.candidate_files(written)
        code = [path for path in holders if not is_test_path(path)]
        if len(code) > MOST_PARSED:
            return []
        found = defined_in(code) or defined_in(list(filter(is_test_path, holders))[:MOST_PARSED])
        return found if len(found) <= MOST_DEFINITIONS else []

    @cached_property
    def _packages(self) -> set[str]:
        return {posixpath.dirname(path) + "/" for path in self.paths if languages.language_of(path)}

    @cached_property
    def _by_last_name(self) -> dict[str, set[str]]:
        """Files by name and by stem, and folders by name."""
        entries: dict[str, set[str]] = {}
        for path in self.paths:
            folder, _, name = path.rpartition("/")
            for key in (name, name.rpartition(".")[0]):
                entries.setdefault(key, set()).add(path)
            while folder and f"{folder}/" not in entries.setdefault(folder.rpartition("/")[2], set()):
                entries[folder.rpartition("/")[2]].add(f"{folder}/")
                folder = folder.rpartition("/")[0]
        return entries


class PastCheckout(Checkout):
    """A checkout in which the files that have changed since a commit are read from that commit."""

    def __init__(self, now: Checkout, commit: str, changed: set[str]) -> None:
        super().__init__(now.root, now.repository)
        self._now = now
        self._commit = commit
        self._changed = changed

    @cached_property
    def paths(self) -> set[str]:
        return self._now.paths.union(self._changed)

    @cached_property
    def _by_last_name(self) -> dict[str, set[str]]:
        return self._now._by_last_name if self._now.paths.issuperset(self._changed) else super()._by_last_name

    def text(self, path: str) -> str | None:
        data = self.git.file_at(self._commit, path) if self.git and path in self._changed else None
        if data is None:
            return self._now.text(path)
        try:
            return source_files.decoded(data)
        except UnusableError:
            return ""

    def definitions(self, path: str) -> dict[str, str] | None:
        return super().definitions(path) if path in self._changed else self._now.definitions(path)

    def candidate_files(self, written: str) -> list[str]:
        code = [path for path in self._changed if languages.language_of(path)]
        paths = code if len(code) <= 200 else None  # more would make the command line too long
        before = self.grep(written, self._commit, paths) if code else []
        return sorted({*self._now.candidate_files(written), *before})


def fingerprint(text: str) -> str:
    """A hash that ignores white space, so that reformatting is no change."""
    return digest("".join(text.split()))


def _definitions(path: str, text: str) -> dict[str, str] | None:
    if not languages.language_of(path) or source_files.is_minified(path, text):
        return None
    try:
        scopes = languages.parse(path, text).scopes
    except (UnusableError, MissingExtraError):
        return None
    lines = text.split("\n")
    found: dict[str, str] = {}
    for scope in scopes:
        if scope.is_symbol:
            found[scope.name] = fingerprint(found.get(scope.name, "") + "".join(lines[scope.line - 1 : scope.end_line]))
    return found


def _path_ends_with(entry: str, written: str) -> bool:
    whole = f"/{entry.rstrip('/')}"
    return whole.endswith(f"/{written}") or ("/" in written and posixpath.splitext(whole)[0].endswith(f"/{written}"))


def _only(entries: list[str]) -> Anchor | None:
    """The one entry, or else the one that is no test."""
    entries = [entry for entry in entries if not is_test_path(entry)] or entries
    return Anchor(entries[0]) if len(entries) == 1 else None
