"""Which graphs there are, and which folder each one is built from.

`code/NAME.md` names a repository, and may have come from anyone. Only the user's own state says where a repository is
checked out or fetched from, so no registration can make us read a folder or reach an address.
"""

import os
import re
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from agentmem_cli.codegraph.graph import Graph
from agentmem_cli.codegraph.store import Progress, Store
from agentmem_cli.errors import AgentmemError, MissingExtraError, NotFoundError, UsageError
from agentmem_cli.search.view import EVERYTHING, Scope, View
from agentmem_cli.workspace import assets, background, frontmatter, layout, projects
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import BusyError, locked, read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest, slug

T = TypeVar("T")
MOST_IN_A_HURRY = 25  # changed files; more are left to a background process
FETCH_EVERY = 24 * 3600  # seconds
_URL = re.compile(r"(?:https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+")


class Graphs:
    """The graphs that a view may use, each brought up to date when it is first asked for."""

    def __init__(self, view: View, hurried: bool = False, here: Path | None = None) -> None:
        self.view, self.hurried, self.here = view, hurried, here or Path.cwd()
        self._stores: list[Store] = []
        self._open: dict[str, Graph | None] = {}

    def run(self, work: Callable[["Graphs"], T]) -> T:
        """A damaged cache is thrown away, and the work is done again."""
        try:
            return work(self)
        except sqlite3.DatabaseError:
            for store in self._stores:
                store.discard()
            self._open.clear()
            return work(self)
        finally:
            for store in self._stores:
                store.close()

    def registered(self, name: str | None = None, all_projects: bool = False) -> list[Asset]:
        """This project's come first."""
        if name:
            found = self.view.assets(Scope(["code"], all_projects=True))
            if named := [asset for asset in found if name in (asset.name, asset.id, asset.path)]:
                return sorted(named, key=lambda asset: bool(asset.team))[:1]
            raise NotFoundError(f"no code graph is called {name!r}: `agentmem code list` shows them")
        found = self.view.assets(Scope(["code"], all_projects=all_projects))
        return sorted(
            found, key=lambda asset: (repository_of(asset) != self.view.project, bool(asset.team), asset.path)
        )

    def usable(self, name: str | None = None) -> list[Graph]:
        registered = self.registered(name)
        graphs = {graph.root: graph for asset in reversed(registered) if (graph := self.open(asset))}
        if not graphs:
            whose = f" on your clone of {repository_of(registered[0])}" if registered else ""
            raise NotFoundError(f"there is no code graph here yet: run `agentmem code add DIR`{whose}")
        return list(graphs.values())[::-1]

    def root_of(self, asset: Asset) -> Path | None:
        """Where the user has this code. In another clone or worktree of it, that is the one at hand."""
        added = _added(self.view.workspace).get(_key(asset))
        if added is None:
            return None
        here = projects.checkout_of(self.here)
        if here and projects.project_of(here) == repository_of(asset):
            inner = (here / _folder_of(asset)).resolve()
            if inner.is_dir() and inner.is_relative_to(here.resolve()):
                return inner
        return Path(added["root"]) if Path(added["root"]).is_dir() or "url" in added else None

    def open(self, asset: Asset, progress: Progress | None = None, fetch: bool = False) -> Graph | None:
        """In a hurry, a graph that is far behind is used as it is, and one never built is None."""
        if asset.path not in self._open:
            root, added = self.root_of(asset), _added(self.view.workspace).get(_key(asset), {})
            if root and str(root) == added["root"] and (url := added.get("url")):
                if fetch or not (root.is_dir() or self.hurried):
                    _fetch(url, root)
                elif not root.is_dir() or time.time() - root.stat().st_mtime > FETCH_EVERY:
                    self.refresh_later(asset, root)
            self._open[asset.path] = self._caught_up(asset, root, progress) if root and root.is_dir() else None
        return self._open[asset.path]

    def _caught_up(self, asset: Asset, root: Path, progress: Progress | None) -> Graph | None:
        self._stores.append(store := Store(self.view.workspace.cache, root))
        behind = store.outdated()
        if self.hurried and len(behind) > MOST_IN_A_HURRY:
            self.refresh_later(asset, root)
        elif behind:
            try:
                store.update(behind, progress, wait=0 if self.hurried else 600)
            except (BusyError, MissingExtraError):
                if not self.hurried:
                    raise
        return Graph(store, asset.name) if store.recall("revision") or not self.hurried else None

    def refresh_later(self, asset: Asset, root: Path) -> None:
        mark = self.view.workspace.cache / "code" / f"{digest(str(root))}.started"
        if not mark.exists() or time.time() - mark.stat().st_mtime > 300:
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
            background.start(self.view.actor, "code", "refresh", f"--graph={asset.path}", f"--checkout={self.here}")


def fetched_or_found(workspace: Workspace, source: str) -> dict[str, str]:
    """The `root` of what the user gave, with its `repository`, its `folder` within that, and any `url`."""
    if _URL.fullmatch(source):
        repository = projects.normal_remote(source)
        root = workspace.cache.resolve() / "code" / "clones" / digest(repository)
        _fetch(source, root)
        return {"root": str(root), "repository": repository, "folder": "", "url": source}
    if not source or not os.path.isdir(Path(source).expanduser()):
        raise UsageError(f"{source!r} is neither a folder nor a git URL")
    root = Path(source).expanduser().resolve()
    top = projects.checkout_of(root) or root
    folder = "/".join(root.relative_to(top).parts)
    return {"root": str(root), "repository": projects.project_of(root) or root.as_posix(), "folder": folder}


def register(view: View, found: dict[str, str], name: str | None) -> str:
    """Trust the folder, and give the path of its registration, which is made unless there is one."""
    workspace, repository, folder = view.workspace, found["repository"], found["folder"]
    key = f"{repository}#{folder}"
    known = [asset for asset in view.assets(EVERYTHING, ["kind:code"]) if _key(asset) == key]
    known = [asset for asset in known if not (asset.team and asset.status != "active")]
    if known and name in (None, known[0].name):
        path = min(known, key=lambda asset: asset.status != "active").path
    else:
        path = _write_registration(view, repository, folder, name)
    with locked(workspace.state / "code.lock"):
        trusted = {field: found[field] for field in ("root", "url") if field in found}
        write_state(workspace.state / "code.json", _added(workspace) | {key: trusted})
    return path


def _write_registration(view: View, repository: str, folder: str, name: str | None) -> str:
    title = "/".join(filter(None, (repository.rpartition("/")[2], folder)))
    with view.workspace.change("") as change:
        default = slug(title) or "code"
        options = [name] if name else [default, f"{default}-{digest(repository, folder, length=6)}"]
        free = [path for option in options if change.read_bytes(path := layout.path_for("code", option)) is None]
        if not free:
            raise AgentmemError(f"code/{options[-1]}.md exists already: choose another --name")
        # Another repository's code, such as a library's, is of use in every project.
        project = repository if repository == view.project else ""
        fields = view.actor.new_fields(assets.new_id("code"), "code", project=project)
        fields |= {"repository": repository} | ({"folder": folder} if folder else {})
        body = f"# Code graph of {title}\n\nAsk it with `agentmem code search|show|callers|callees|impact SYMBOL`."
        change.message = f"Add the code graph of {title}"
        change.write(free[0], frontmatter.compose(fields, body))
    return free[0]


def repository_of(asset: Asset) -> str:
    return str(asset.fields.get("repository") or asset.project)


def _folder_of(asset: Asset) -> str:
    return str(asset.fields.get("folder") or "")


def _key(asset: Asset) -> str:
    return f"{repository_of(asset)}#{_folder_of(asset)}"


def _added(workspace: Workspace) -> dict[str, dict[str, str]]:
    return read_state(workspace.state / "code.json")


def _fetch(url: str, root: Path) -> None:
    from agentmem_cli.workspace.git import Git

    with locked(root.with_suffix(".lock"), 900):
        if root.is_dir():
            Git(root)("fetch", "--quiet", "--", url, "HEAD", timeout=900)
            Git(root)("reset", "--quiet", "--hard", "FETCH_HEAD")
        else:
            unfinished = root.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            Git(root.parent)("clone", "--quiet", "--depth=1", "--", url, unfinished.name, timeout=900)
            unfinished.replace(root)
        os.utime(root)
