"""A skill's resource files: which names are allowed, how large they may be, and reading and writing them."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.workspace import limits, walking
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import Encoding

MAIN = "SKILL.md"
MOST_FILES, MOST_BYTES = 500, 50 * limits.MIB
MOST_BYTES_EACH = 5 * limits.MIB  # of a file that an agent writes

_LONGEST_PART = 255  # bytes, on most file systems
_NOT_PORTABLE = re.compile(r'[\x00-\x1f\x7f\\<>:"|?*]|[. ]$')


class TooLargeError(UsageError):
    pass


@dataclass(frozen=True, slots=True)
class SkillFile:
    path: str  # relative to the skill's folder
    data: bytes
    is_executable: bool = False
    mime_type: str = ""  # only if its writer gave one


def is_part_of_skill(name: str) -> bool:
    """Dot files hold settings and secrets, and a package manager's folders can be filled again."""
    return not any(map(walking.is_clutter, name.split("/")))


def names_in(folder: Path) -> list[str]:
    """SKILL.md among them. Links may lead anywhere, and are left out."""
    found = sorted(islice(filter(is_part_of_skill, walking.list_files(folder)), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise AgentmemError(f"{folder} holds more than {MOST_FILES} files, which is too many for a skill")
    return found


def is_executable(file: Path) -> bool:
    return bool(file.stat().st_mode & stat.S_IXUSR)


def without_secrets(file: SkillFile) -> SkillFile:
    """Text keeps its encoding and line ends. A binary file stays as it is, since a change would break it."""
    has_utf16_mark = file.data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if b"\0" in file.data[:8000] and not has_utf16_mark and file.path != MAIN:
        return file
    encoding = Encoding.of(file.data)
    text = file.data.removeprefix(encoding.bom).decode(encoding.codec, "replace")
    redacted = redact(text)
    return file if redacted == text else replace(file, data=encoding.encode(redacted))


def checked(files: Sequence[SkillFile]) -> list[SkillFile]:
    """Files from an agent, as they may be stored."""
    for file in files:
        _check_name(file.path)
        if len(file.data) > MOST_BYTES_EACH:
            raise TooLargeError(f"{file.path} is larger than {MOST_BYTES_EACH // limits.MIB} MiB")
    _check_apart(file.path for file in files)
    _check_total([len(file.data) for file in files])
    return list(map(without_secrets, files))


def check_room(folder: Path, files: Sequence[SkillFile]) -> None:
    """That these can join the files in a skill's folder, or replace them."""
    sizes = {name: (folder / name).stat().st_size for name in names_in(folder)}
    sizes |= {file.path: len(file.data) for file in files}
    _check_apart(sizes)
    _check_total(sizes.values())
    for file in files:
        target = folder.resolve() / file.path
        if target.resolve() != target or target.is_dir():
            raise UsageError(f"{file.path!r} cannot be written: a link or a folder is in its place")


def write(change: Change, folder: str, files: Sequence[SkillFile]) -> None:
    root = change.workspace.root / folder
    # A file whose mode changes is written anew, so that the commit has the mode and a rollback restores it.
    for file in files:
        if (root / file.path).is_file() and is_executable(root / file.path) != file.is_executable:
            change.delete(folder + file.path)
    change.save()
    for file in files:
        change.write(folder + file.path, file.data)
    change.save()
    for file in files:
        if file.is_executable:
            (root / file.path).chmod((root / file.path).stat().st_mode | stat.S_IXUSR)


def remove(change: Change, folder: str, names: Collection[str]) -> None:
    for name in names:
        change.delete(folder + name)
    change.save()
    for name in names:
        with suppress(OSError):  # it stops at the first folder that is not empty, which the skill's own never is
            os.removedirs((change.workspace.root / folder / name).parent)


def _check_name(name: str) -> None:
    parts = name.split("/")
    if redact(name) != name:
        raise UsageError("a file's path holds what looks like a secret")
    if "" in parts or ".." in parts or any(map(_NOT_PORTABLE.search, parts)):
        raise UsageError(f"{name!r} must be a relative path that every system allows, without `..` or backslashes")
    if any(len(part.encode()) > _LONGEST_PART for part in parts):
        raise UsageError(f"{name!r} has a part of more than {_LONGEST_PART} bytes")
    if not is_part_of_skill(name):
        raise UsageError(f"{name!r} cannot be part of a skill: dot files and installed packages are not")
    if parts[-1].casefold() == MAIN.casefold():
        raise UsageError(f"{name!r} cannot name a resource: a skill has one {MAIN}, which is its content")


def _check_apart(names: Iterable[str]) -> None:
    """Letter case does not tell files apart on macOS or Windows, where a teammate may check the skill out."""
    files: set[PurePosixPath] = set()
    folders: set[PurePosixPath] = set()
    for name in names:
        path = PurePosixPath(name.casefold())
        if path in files or path in folders or not files.isdisjoint(path.parents):
            raise UsageError(f"{name!r} clashes with another file or folder of the skill")
        files.add(path)
        folders.update(path.parents)


def _check_total(sizes: Collection[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        raise TooLargeError(f"a skill holds at most {MOST_FILES} files and {MOST_BYTES // limits.MIB} MiB")
