"""Registering a repository, and what a registration says.

`code/NAME.md` names a repository, and may have come from anyone. Only the user's own state says where a repository is
checked out or fetched from, so no registration can make us read a folder or reach an address.
"""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, git_locks, layout, projects, renames
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import locked, read_state, write_state
from agentmem_cli.workspace.git_history import guarded_git
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest, slug

FETCH_SECONDS = 900
_URL = re.compile(r"(?:https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+")


class Location(NamedTuple):
    root: Path
    repository: str
    folder: str = ""  # within the repository
    url: str = ""


def locate(workspace: Workspace, source: str) -> Location:
    """`source` is a folder, or a URL, which is cloned."""
    if _URL.fullmatch(source):
        repository = workspace.present_name(projects.normal_remote(source))
        root = workspace.cache.resolve() / "code" / "clones" / digest(repository)
        update_clone(source, root)
        return Location(root, repository, url=source)
    if not source or not os.path.isdir(Path(source).expanduser()):
        raise UsageError(f"{source!r} is neither a folder nor a git URL")
    root = Path(source).expanduser().resolve()
    top = projects.checkout_of(root) or root
    folder = "/".join(root.relative_to(top).parts)
    return Location(root, renames.name_of(workspace, root) or root.as_posix(), folder)


def register(view: View, found: Location, name: str | None) -> str:
    """Note the folder in the user's state, and give the path of its registration, which is made if there is none."""
    key = f"{found.repository}#{found.folder}"
    known = [asset for asset in view.assets(Scope.everything(), ["kind:code"]) if key_of(asset) == key]
    known = [asset for asset in known if not (asset.team and asset.status != "active")]
    if known and name in (None, known[0].name):
        path = min(known, key=lambda asset: asset.status != "active").path
    else:
        path = _write_registration(view, found.repository, found.folder, name)
    added = {"root": str(found.root)}
    if found.url:
        added["url"] = found.url
    with locked(view.workspace.state / "code.lock"):
        write_state(view.workspace.state / "code.json", added_checkouts(view.workspace) | {key: added})
    return path


def _write_registration(view: View, repository: str, folder: str, name: str | None) -> str:
    title = "/".join(filter(None, (repository.rpartition("/")[2], folder)))
    with view.workspace.change("") as change:
        default = slug(title) or "code"
        options = [name] if name else [default, f"{default}-{digest(repository, folder, length=6)}"]
        paths = [layout.path_for("code", option) for option in options]
        free = [path for path in paths if change.read_bytes(path) is None]
        if not free:
            raise AgentmemError(f"code/{options[-1]}.md exists already: choose another --name")
        # Another repository's code, such as a library's, is of use in every project.
        project = repository if repository == view.project else ""
        fields = view.actor.new_fields(assets.new_id("code"), "code", project=project)
        fields["repository"] = repository
        if folder:
            fields["folder"] = folder
        body = f"# Code graph of {title}\n\nAsk it with `agentmem code search|show|callers|callees|impact SYMBOL`."
        change.message = f"Add the code graph of {title}"
        change.write(free[0], frontmatter.compose(fields, body))
    return free[0]


def repository_of(asset: Asset) -> str:
    return str(asset.fields.get("repository") or asset.project)


def folder_of(asset: Asset) -> str:
    return str(asset.fields.get("folder") or "")


def key_of(asset: Asset) -> str:
    return f"{repository_of(asset)}#{folder_of(asset)}"


def added_checkouts(workspace: Workspace) -> dict[str, dict[str, str]]:
    """By key: the `root` that the user added, and any `url` that it is fetched from."""
    added = {}
    for key, checkout in read_state(workspace.state / "code.json").items():
        repository, _, folder = key.partition("#")
        added[f"{workspace.present_name(repository)}#{folder}"] = checkout
    return added


def update_clone(url: str, root: Path) -> None:
    with locked(root.with_suffix(".lock"), FETCH_SECONDS):
        if root.is_dir():
            git_locks.clear_stale(root)
            git = guarded_git(root)
            git.fetch("--quiet", "--", url, "HEAD", kill_after_timeout=FETCH_SECONDS)
            git.reset("--quiet", "--hard", "FETCH_HEAD")
        else:
            unfinished = root.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            git = guarded_git(root.parent)
            git.clone("--quiet", "--depth=1", "--", url, unfinished.name, kill_after_timeout=FETCH_SECONDS)
            unfinished.replace(root)
        os.utime(root)
