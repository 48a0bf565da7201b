"""The files of a folder outside the workspace, such as a checkout, less what .gitignore excludes."""

import os
from collections.abc import Iterator
from pathlib import Path

from agentmem_cli.workspace.ignoring import Rules, is_ignored, rules_in
from agentmem_cli.workspace.projects import checkout_of

_NEVER_OURS = ("node_modules", "__pycache__", "site-packages")


def files_under(root: Path) -> list[str]:
    """Relative paths, sorted. A link is listed and never followed, so a loop is harmless."""
    listed = _as_git_lists(root) if checkout_of(root) else []
    # Git lists nothing in a folder that it ignores as a whole, such as a virtual environment.
    return sorted(set(listed or _walk(root)))


def _as_git_lists(root: Path) -> list[str]:
    from agentmem_cli.workspace.git import Git, GitError

    try:
        listing = Git(root).output("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except GitError:
        return []
    return [path for path in os.fsdecode(listing).split("\0") if path and "node_modules/" not in path]


def _walk(root: Path) -> Iterator[str]:
    pending: list[tuple[str, Rules]] = [("", [])]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(root / folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        rules = rules_in(folder, entries, rules)
        for name, entry in entries.items():
            if not entry.is_dir(follow_symlinks=False):
                if not is_ignored(folder + name, rules):
                    yield folder + name
            elif name[0] != "." and name not in _NEVER_OURS and not is_ignored(f"{folder}{name}/", rules):
                pending.append((f"{folder}{name}/", rules))
