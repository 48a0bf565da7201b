"""The one way to walk a folder. A link is listed and never followed, so a loop is harmless."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from agentmem_cli.workspace import ignoring
from agentmem_cli.workspace.projects import checkout_of

Entries = dict[str, os.DirEntry[str]]  # by name
_INSTALLED = ("node_modules", "__pycache__", "site-packages")


def is_clutter(folder: str) -> bool:
    """Whether this is a dot folder, or one that a package manager or an interpreter fills."""
    name = folder.rpartition("/")[2]
    return name.startswith(".") or name in _INSTALLED


def walk(
    root: Path, skip: Callable[[str], bool] = is_clutter, ignore_files: bool = False, despite_git: tuple[str, ...] = ()
) -> Iterator[tuple[str, Entries]]:
    """Each readable folder ("" or "a/b/"), parents first, with its files and links.

    A folder is not entered if `skip` is true of its relative path ("a/b"). With `ignore_files`, what `.gitignore` and
    `.agentmemignore` exclude is left out, but `.gitignore` cannot hide the folders in `despite_git`.
    """
    pending: list[tuple[str, ignoring.Rules]] = [("", [])]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        if ignore_files:
            rules = rules + ignoring.rules_in(folder, entries, use_gitignore=folder not in despite_git)
        for name in [name for name, entry in entries.items() if entry.is_dir(follow_symlinks=False)]:
            del entries[name]
            child = f"{folder}{name}/"
            inherited = ignoring.without_gitignore(rules) if child in despite_git else rules
            if not skip(folder + name) and not ignoring.is_ignored(child, inherited):
                pending.append((child, inherited))
        if rules:
            entries = {name: entry for name, entry in entries.items() if not ignoring.is_ignored(folder + name, rules)}
        yield folder, entries


def list_files(root: Path, skip: Callable[[str], bool] = is_clutter, links: bool = False) -> Iterator[str]:
    """The relative path of each regular file, and with `links` of each symbolic link too, in no order."""
    for folder, entries in walk(root, skip):
        for name, entry in entries.items():
            if entry.is_file(follow_symlinks=False) or (links and entry.is_symlink()):
                yield folder + name


def files_under(root: Path) -> list[str]:
    """The sorted relative paths of a checkout's, or any folder's, files and links, less what .gitignore excludes."""
    paths = _as_git_lists(root) if checkout_of(root) else []
    if not paths:  # git lists nothing in a folder that it ignores as a whole, such as a virtual environment
        paths = [folder + name for folder, entries in walk(root, ignore_files=True) for name in entries]
    return sorted(set(paths))


def _as_git_lists(root: Path) -> list[str]:
    from agentmem_cli.workspace.git import Git, GitError  # a search walks too, and needs no subprocess

    try:
        listing = Git(root).output("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except GitError:
        return []
    return [path for path in os.fsdecode(listing).split("\0") if path and "node_modules/" not in path]
