"""Remotes that other people read, and that a backup therefore never goes to."""

from collections.abc import Iterator
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.view import View
from agentmem_cli.team import clones, remote
from agentmem_cli.workspace import projects, registry, renames
from agentmem_cli.workspace.git import Git


def check(view: View, url: str) -> None:
    """By its address alone, so that an empty repository is caught too."""
    workspace, shown = view.workspace, remote.without_credentials(url)
    name = _name_of(url)
    for clone in clones.find_all(workspace.root):
        if name == _name_of(clone.url):
            raise AgentmemError(f"{shown} is the team {clone.name}'s repository, and private memory never goes there")
    if name in map(_name_of, _code_remotes(view)):
        raise AgentmemError(
            f"{shown} is a project's repository, and private memory never goes there: make a new private one"
        )
    if Path(url).is_absolute() and (Path(url) / ".git").exists():
        raise AgentmemError(f"{shown} is a checkout: make a repository for the backup with `git init --bare`")


def _code_remotes(view: View) -> Iterator[str]:
    workspace = view.workspace
    yield from registry.connected_projects()
    yield from renames.read(workspace.root)
    yield from (group.project for group in view.groups.values() if group.project)
    around = projects.checkout_of(workspace.root)
    for checkout in {workspace.checkout, around if around != workspace.root else None}:
        if checkout:
            listed = Git(checkout).attempt("config", "--get-regexp", r"^remote\..*\.(push)?url$") or ""
            for address in (line.partition(" ")[2] for line in listed.split("\n") if line):
                yield str(checkout / address) if address.startswith(".") else address


def _name_of(url: str) -> str:
    path = Path(url.removeprefix("file://"))
    return projects.normal_remote(str(path.resolve()) if path.is_absolute() else url)
