"""The files that a call takes away by deleting or moving a folder that holds them."""

import os
from collections.abc import Iterator
from glob import iglob
from itertools import islice
from pathlib import Path

from agentmem_cli.triggers.action import Action, as_shell_glob
from agentmem_cli.workspace import walking

MOST_FILES = 10_000  # a hook that runs out of time lets the call pass, whatever other guards say


def removed_files(action: Action, fixed_start: str) -> dict[str, str]:
    """Those at or below the fixed start of a glob: each one's name for that glob, and its path."""
    found = {}
    for place in action.places_losing_files(fixed_start):
        for file in islice(_removed_at(action, Path(place)), MOST_FILES):
            name = fixed_start + file.removeprefix(place).replace(os.sep, "/")
            found[name.lstrip("/")] = file
    return found


def _removed_at(action: Action, place: Path) -> Iterator[str]:
    for typed in action.removed:
        for removed in map(Path, iglob(as_shell_glob(typed))):
            if place.is_relative_to(removed):
                yield from _files_at(place)
            elif removed.is_relative_to(place) and not _is_in_clutter(removed, place):
                yield from _files_at(removed)


def _is_in_clutter(path: Path, place: Path) -> bool:
    """A guard on `package.json` is not about those in `node_modules`. A glob that starts in such a folder still is."""
    folder = path if path.is_dir() else path.parent
    return path != place and any(map(walking.is_clutter, folder.relative_to(place).parts))


def _files_at(path: Path) -> Iterator[str]:
    if path.is_symlink() or path.is_file():
        yield str(path)
    else:
        for file in walking.list_files(path, links=True):
            yield os.path.join(path, file)
