"""Which file or folder an import names. A module is a file's path, or a folder's with a slash at the end."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from agentmem_cli.clients.records import mapping
from agentmem_cli.codegraph.languages import family_of
from agentmem_cli.codegraph.source_files import text_of

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_CRATE_ROOTS = ("lib.rs", "main.rs")
# A string, which is kept, or what tsconfig.json allows beyond JSON: a comment or a trailing comma.
_NOT_JSON = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)|,(?=\s*+[}\]])', re.S)


class Modules:
    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._root, self._paths = root, set(paths)
        self._located: dict[tuple[str, str], list[str]] = {}
        self._manifests: dict[str, str] = {}
        self._finders = {
            "python": self._python,
            "javascript": self._javascript,
            "go": self._go,
            "java": self._java,
            "rust": self._rust,
        }

    def locate(self, importer: str, imported: str) -> list[str]:
        """Nothing, if the module is not in this repository."""
        key = (importer, imported)
        if key not in self._located:
            self._located[key] = self._finders[family_of(importer)](importer, imported)
        return self._located[key]

    def submodule(self, module: str, name: str) -> list[str]:
        """A Python package has the modules in its folder as members, whether or not it imports them."""
        is_package = module.endswith(("/", "__init__.py"))
        return self._python_module(_join(module.rpartition("/")[0], name)) if is_package else []

    def files_with(self, folder: str, name: str) -> list[str]:
        """The files of a Go or Java package that could define a name."""
        own = _join(folder.rstrip("/"), f"{name}.java")
        if own in self._paths:
            return [own]
        return [path for path in self._folders.get(folder.rstrip("/"), ()) if path.endswith(".go")]

    def _python(self, importer: str, imported: str) -> list[str]:
        folder, path = posixpath.dirname(importer), imported.lstrip(".").replace(".", "/")
        if dots := len(imported) - len(imported.lstrip(".")):
            return self._python_module(_join(folder, *[".."] * (dots - 1), path))
        within_root = self._within_root(path)
        if within_root is not None and "__init__.py" in self._paths:  # the folder that was added is itself a package
            return self._python_module(within_root)
        nearby = [above for above in _upward(folder) if _join(above, "__init__.py") not in self._paths]
        found = [self._python_module(_join(root, path)) for root in (*nearby, *self._python_roots)]
        if within_root is not None:
            found.append(self._python_module(within_root))
        # A folder without __init__.py is a package only if nothing else is.
        return min(filter(None, found), key=lambda modules: modules[0].endswith("/"), default=[])

    def _within_root(self, path: str) -> str | None:
        """An import may start above the folder that was added: from /repo/pkg/sub, `pkg/sub/ledger` is `ledger`."""
        parts = tuple(path.split("/"))
        for length in range(len(parts), 0, -1):
            if self._root.parts[-length:] == parts[:length]:
                return "/".join(parts[length:])
        return None

    def _python_module(self, path: str) -> list[str]:
        if found := self._first_existing([_join(path, "__init__.py"), f"{path}.py"]):
            return found
        return [f"{path}/"] if path in self._folders else []

    @cached_property
    def _python_roots(self) -> list[str]:
        """The folders that hold a top-level package."""
        packages = {posixpath.dirname(path) for path in self._paths if posixpath.basename(path) == "__init__.py"}
        tops = {posixpath.dirname(package) for package in packages if packages.isdisjoint(list(_upward(package))[1:])}
        return sorted(tops | {"src"}, key=lambda top: (top.count("/"), top))

    def _javascript(self, importer: str, imported: str) -> list[str]:
        folder = posixpath.dirname(importer)
        bases = [_join(folder, imported)] if imported.startswith(".") else self._mapped(folder, imported)
        for base in bases:
            stem = re.sub(r"\.[cm]?jsx?$", "", base)  # TypeScript imports `./a.js` to get a.ts
            tries = [base, *(start + suffix for start in (stem, _join(base, "index")) for suffix in _SCRIPT_SUFFIXES)]
            if found := self._first_existing(tries):
                return found
        return []

    def _mapped(self, folder: str, imported: str) -> Iterator[str]:
        """Where tsconfig.json, or another package of this repository, puts a module."""
        for above in _upward(folder):
            for name in ("tsconfig.json", "tsconfig.base.json", "jsconfig.json"):
                options = mapping(self._json(_join(above, name)).get("compilerOptions"))
                base = _join(above, str(options.get("baseUrl", "")))
                for pattern, targets in mapping(options.get("paths")).items():
                    start, star, _ = pattern.partition("*")
                    if isinstance(targets, list) and (imported.startswith(start) if star else imported == start):
                        yield from (_join(base, str(target).replace("*", imported[len(start) :])) for target in targets)
                if "baseUrl" in options:
                    yield _join(base, imported)
        for name, package in self._packages.items():
            if f"{imported}/".startswith(f"{name}/"):
                yield from (_join(package, inner, imported[len(name) + 1 :]) for inner in ("src", "", "lib"))

    @cached_property
    def _packages(self) -> dict[str, str]:
        named = ((self._json(_join(folder, "package.json")).get("name"), folder) for folder in sorted(self._folders))
        return {name: folder for name, folder in named if isinstance(name, str)}

    def _go(self, importer: str, imported: str) -> list[str]:
        if imported == ".":
            return [posixpath.dirname(importer) + "/"]
        inside = [(name, top) for name, top in self._go_modules.items() if f"{imported}/".startswith(f"{name}/")]
        folders = [_join(top, imported[len(name) + 1 :]) for name, top in sorted(inside, reverse=True)]
        if not self._go_modules:
            folders = [folder for folder in sorted(self._folders, key=len)[::-1] if imported.endswith(f"/{folder}")]
            if imported.endswith(f"/{self._root.name}"):
                folders.append("")
        return [f"{folder}/" for folder in folders if folder in self._folders][:1]

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        modules = {}
        for folder in sorted(self._folders):
            if found := re.search(r'(?m)^module[ \t"]++([^\s"]++)', self._manifest(_join(folder, "go.mod"))):
                modules[found[1]] = folder
        return modules

    def _java(self, importer: str, imported: str) -> list[str]:
        if imported == ".":
            return [posixpath.dirname(importer) + "/"]
        ending = "/" + imported.replace(".", "/")
        return sorted(f"{folder}/" for folder in self._folders if (self._root / folder).as_posix().endswith(ending))

    def _rust(self, importer: str, imported: str) -> list[str]:
        folder, name = posixpath.split(importer)
        if imported == "crate":
            above = [_join(parent, root) for parent in _upward(folder) for root in _CRATE_ROOTS]
            return self._first_existing([importer] if name in _CRATE_ROOTS else above)
        if not imported.startswith("."):
            return [self._crates[imported]] if imported in self._crates else []
        own = folder if name in ("mod.rs", *_CRATE_ROOTS) else importer.removesuffix(".rs")
        # A file in tests/ or examples/ is a crate's root too, so its modules lie beside it.
        for base in (_join(own, imported), _join(folder, imported)):
            tries = [f"{base}.rs", *(_join(base, inner) for inner in ("mod.rs", *_CRATE_ROOTS))]
            if found := self._first_existing(tries):
                return found
        return []

    @cached_property
    def _crates(self) -> dict[str, str]:
        crates = {}
        for path in self._paths:
            if f"/{path}".endswith("/src/lib.rs"):
                manifest = self._manifest(_join(path, "../../Cargo.toml"))
                if found := re.search(r'(?m)^name *+= *+"([\w-]++)"', manifest):
                    crates[found[1].replace("-", "_")] = path
        return crates

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            folders[posixpath.dirname(path)].append(path)
        return {above: folders.get(above, []) for folder in folders for above in _upward(folder)}

    def _first_existing(self, paths: list[str]) -> list[str]:
        return [path for path in paths if path in self._paths][:1]

    def _manifest(self, path: str) -> str:
        if path not in self._manifests:
            self._manifests[path] = text_of(self._root, path)
        return self._manifests[path]

    def _json(self, path: str) -> dict[str, Any]:
        if text := self._manifest(path):
            with suppress(ValueError, RecursionError):
                for _ in range(2):  # a comment can stand between a trailing comma and its bracket
                    text = _NOT_JSON.sub(lambda found: found[1] or "", text)
                return mapping(json.loads(text))
        return {}


def _join(*parts: str) -> str:
    path = posixpath.normpath("/".join(filter(None, parts)))
    return "" if path == "." else path


def _upward(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""
