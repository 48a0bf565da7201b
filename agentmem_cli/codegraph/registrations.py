"""Registering a repository, and what a registration says.

`code/NAME.md` names a repository, and may have come from anyone. Only the user's own state says where a repository is
checked out or fetched from, so no registration can make us read a folder or reach an address.
"""

import os
import re
import shutil
from pathlib import Path

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, layout, projects
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import locked, read_state, write_state
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest, slug

_URL = re.compile(r"(?:https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+")


def fetched_or_found(workspace: Workspace, source: str) -> dict[str, str]:
    """The `root` of what the user gave, with its `repository`, its `folder` within that, and any `url`."""
    if _URL.fullmatch(source):
        repository = projects.normal_remote(source)
        root = workspace.cache.resolve() / "code" / "clones" / digest(repository)
        update_clone(source, root)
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
    known = [asset for asset in view.assets(Scope.everything(), ["kind:code"]) if key_of(asset) == key]
    known = [asset for asset in known if not (asset.team and asset.status != "active")]
    if known and name in (None, known[0].name):
        path = min(known, key=lambda asset: asset.status != "active").path
    else:
        path = _write_registration(view, repository, folder, name)
    with locked(workspace.state / "code.lock"):
        place = {field: found[field] for field in ("root", "url") if field in found}
        write_state(workspace.state / "code.json", trusted(workspace) | {key: place})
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


def folder_of(asset: Asset) -> str:
    return str(asset.fields.get("folder") or "")


def key_of(asset: Asset) -> str:
    return f"{repository_of(asset)}#{folder_of(asset)}"


def trusted(workspace: Workspace) -> dict[str, dict[str, str]]:
    """By key: the `root` that the user added, and any `url` that it is fetched from."""
    return read_state(workspace.state / "code.json")


def update_clone(url: str, root: Path) -> None:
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
