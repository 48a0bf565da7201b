"""Which files of a workspace are memory, and a stamp for each that moves whenever the file does."""

import os
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from agentmem_cli.workspace import kinds, layout, ledger, merged
from agentmem_cli.workspace.walking import Entries, is_clutter, walk

# Git ignores these two on purpose, and they are memory all the same.
_OWN_FOLDERS = (kinds.FOLDERS["session"] + "/", layout.TEAMS + "/")
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")


def scan(root: Path, only: Collection[str] | None = None) -> dict[str, int]:
    """Every markdown file by its relative path, or `only` these. Links and dot folders are never followed."""
    if only is not None and not only:
        return {}
    on_the_way = {str(folder) for path in only or () for folder in PurePosixPath(path).parents}

    def skip(folder: str) -> bool:
        return is_clutter(folder) or (only is not None and folder not in on_the_way)

    stamps: dict[str, int] = {}
    inherited: dict[str, int] = {}  # by folder: the stamps of other files that decide how its own are read
    for folder, entries in walk(root, skip, ignore_files=True, despite_git=_OWN_FOLDERS):
        parent = folder[: folder.rfind("/", 0, -1) + 1]
        basis = _synced(f"{root}/{folder}") if parent == f"{layout.TEAMS}/" else inherited.get(parent, 0)
        if "SKILL.md" in entries:  # its other pages take their access from it
            with suppress(OSError):
                basis += entries["SKILL.md"].stat().st_ctime_ns + entries["SKILL.md"].stat().st_mtime_ns
        inherited[folder] = basis
        if only is not None:
            entries = {name: entry for name, entry in entries.items() if folder + name in only}
        with suppress(FileNotFoundError):
            _add_stamps(stamps, root, folder, entries, basis)
    return stamps


def _add_stamps(stamps: dict[str, int], root: Path, folder: str, entries: Entries, basis: int) -> None:
    """This runs for every file before every search. Asking through the open folder saves a third of the time."""
    descriptor = os.open(f"{root}/{folder}", os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    try:
        for name, entry in entries.items():
            if name[0] != "." and name.endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                try:
                    status = entry.stat() if descriptor is None else os.lstat(name, dir_fd=descriptor)
                except OSError:
                    continue
                path = folder + name
                place = zlib.crc32(path.encode(errors="replace"))  # so that moving a file or its folder counts too
                stamps[path] = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, basis, place))
    finally:
        if descriptor is not None:
            os.close(descriptor)


def is_markdown(path: str) -> bool:
    return path.endswith(_SUFFIXES)


def affects_others(path: str, is_folder: bool = False) -> bool:
    """Whether a change at this path can add, remove or restamp other files."""
    *folders, name = path.split("/")
    if layout.team_of(path)[1] == merged.MANIFEST:
        return True
    if any(map(is_clutter, folders)):
        return False
    if is_folder:
        return not is_clutter(name)
    return name in ("SKILL.md", ".gitignore", ".agentmemignore")


def _synced(clone: str) -> int:
    """A sync changes how a team's files are read, even those that it leaves as they were."""
    with suppress(OSError):
        return os.stat(f"{clone}/{merged.MANIFEST}").st_mtime_ns
    return 0


def forgotten_stamp(root: Path) -> str:
    """Moves whenever something is forgotten, here or in a clone that was pulled."""
    with suppress(OSError), os.scandir(root / ledger.FORGOTTEN) as listing:
        return str(sum(hash((entry.stat().st_mtime_ns, entry.stat().st_size)) for entry in listing))
    return "0"
