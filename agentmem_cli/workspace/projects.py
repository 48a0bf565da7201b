"""Which code repository a folder belongs to. It reads git's files itself: a search cannot afford to start git."""

import re
from pathlib import Path
from typing import NamedTuple

_REMOTE = re.compile(r'^[ \t]*+\[remote "([^"\n]++)"\][^\[]*?^[ \t]*+url[ \t]*+=[ \t]*+"?([^"\n]++)', re.M | re.I)
_URL = re.compile(r"\w[\w+]*://(?:[^/]*@)?(?P<host>[^/:]*)(?::\d*)?(?P<path>/.*)")
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]{2,}):(?P<path>.*)")  # one letter would be a Windows drive


class Remote(NamedTuple):
    name: str
    url: str


def checkout_of(folder: Path) -> Path | None:
    """The top of the work tree that holds this folder."""
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def git_folder(checkout: Path) -> Path:
    """The repository's own folder, which a worktree shares with its main checkout."""
    folder = checkout / ".git"
    if folder.is_file():
        folder = checkout / folder.read_text(encoding="utf-8", errors="replace").removeprefix("gitdir:").strip()
    if (folder / "commondir").is_file():
        folder /= (folder / "commondir").read_text(encoding="utf-8", errors="replace").strip()
    return folder.resolve()


def project_of(folder: Path) -> str:
    """The normalised remote, else the main checkout's path; "" outside any repository."""
    checkout = checkout_of(folder.resolve())
    return "" if checkout is None else project_of_repository(git_folder(checkout))


def project_of_repository(shared: Path) -> str:
    """`shared` is what `git_folder` gives."""
    if remote := main_remote(shared):
        return normal_remote(remote.url)
    return (shared.parent if shared.name == ".git" else shared).as_posix()


def config_of(shared: Path) -> str:
    config = shared / "config"
    return config.read_text(encoding="utf-8", errors="replace") if config.is_file() else ""


def main_remote(shared: Path) -> Remote | None:
    """`origin`, else the first by name."""
    remotes = dict(_REMOTE.findall(config_of(shared)))
    if not remotes:
        return None
    name = "origin" if "origin" in remotes else min(remotes)
    return Remote(name, remotes[name])


def normal_remote(url: str) -> str:
    """`host/owner/name`, whichever protocol, port or credentials the URL has."""
    url = url.strip()
    if parts := _URL.fullmatch(url[:2000]) or _SCP_ADDRESS.fullmatch(url[:2000]):
        host, path = parts["host"], parts["path"]
        url = f"{host}/{path.strip('/')}".lower() if host else path
    return url.rstrip("/").removesuffix(".git").rstrip("/")
