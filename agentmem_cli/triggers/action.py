"""What a tool call is about to do: the commands that it runs, and the files that it changes or reads."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import pairwise

from agentmem_cli.triggers import shell

ANY_FILE = "*"
MOST_READ = 10

_READERS = ("cat", "sed", "head", "tail", "nl", "less", "bat", "type", "Get-Content")
_WRITERS = ("rm", "mv", "tee", "touch", "truncate", "unlink", "git rm", "git mv")
_EDITORS = ("sed", "perl")  # with `-i`
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")


class Action:
    def __init__(
        self,
        folder: os.PathLike[str] | str,
        line: str = "",
        *,
        changed: Iterable[str] = (),
        read: Iterable[str] = (),
        start: str = "",
    ) -> None:
        """`folder` is the conversation's, and `start` where the call runs if that is elsewhere.

        `line` is a command line. The files that it plainly changes or reads are added to those that are named.
        """
        self.folder = os.path.abspath(folder)
        here = os.path.join(self.folder, start)
        self.steps = shell.split(line)
        self.commands = [words for command in self.steps for words in command.forms()]
        self.changed = _absolute(here, changed)
        self.read = _absolute(here, read)
        self.removed: list[str] = []  # folders that it deletes or moves whole; `*` and `?` are not expanded
        for command in self.steps:
            self._add_files_of(command, here)
        self.changed = [file for file in dict.fromkeys(self.changed) if not _is_device(file)]
        self.read = list(dict.fromkeys(self.read))[:MOST_READ]

    def _add_files_of(self, command: shell.Command, start: str) -> None:
        self.changed += _absolute(os.path.join(start, command.shell_folder), command.outputs)
        program, *arguments = command.core or [""]
        program, folder = shell.program_name(program), os.path.join(start, command.folder)
        if program == "git":
            options, verb, arguments = _split_git(arguments)
            program, folder = f"git {verb}", shell.folder_chosen_by(folder, options)
        self.changed += _absolute(folder, _written_by(program, arguments))
        for path in _absolute(folder, _removed_by(program, arguments)):
            if has_wildcard(path) or os.path.isdir(path):
                parent, name = os.path.split(path)
                self.removed.append(os.path.join(os.path.realpath(parent), name))  # a link goes without its target
        if program in _READERS:
            self.read += filter(os.path.isfile, _absolute(folder, arguments))

    def __bool__(self) -> bool:
        return bool(self.commands or self.changed or self.read)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(self.changed + self.read))

    def names_of(self, file: str) -> list[str]:
        """What a glob may know a file as: its path from the top of the project, or of a checkout that is nearer."""
        names = []
        for path in dict.fromkeys((file, os.path.realpath(file))):
            tops = [top for top in (self.top, top_of(os.path.dirname(path))) if top and _is_in(path, top)]
            names += [os.path.relpath(path, top) for top in tops]
        if not names:
            home = os.path.expanduser("~")
            names.append(os.path.join("~", os.path.relpath(file, home)) if _is_in(file, home) else file.lstrip("/"))
        ending = "/" if os.path.isdir(file) else ""
        return [name.replace(os.sep, "/") + ending for name in dict.fromkeys(names)]

    def places_losing_files(self, fixed_start: str) -> list[str]:
        """Where a glob's fixed start, such as `db/migrations`, is on the disk, if the call may remove files there."""
        places = []
        for removed in self.removed:
            for top in filter(None, (self.top, top_of(os.path.dirname(removed)))):
                place = os.path.realpath(os.path.join(top, os.path.expanduser(fixed_start)))
                if _overlaps(place, removed):
                    places.append(place)
        return list(dict.fromkeys(places))

    def is_in_project(self, file: str) -> bool:
        return _is_in(file, self.top) or _is_in(os.path.realpath(file), os.path.realpath(self.top))

    @property
    def top(self) -> str:
        return top_of(self.folder) or self.folder


def top_of(folder: str) -> str:
    """The nearest checkout or workspace at or above a folder, or ""."""
    while not any(os.path.exists(os.path.join(folder, mark)) for mark in (".git", "agentmem.yaml")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


def has_wildcard(path: str) -> bool:
    return "*" in path or "?" in path


def as_shell_glob(path: str) -> str:
    """A `[` is far more often part of a name, as in `app/[id]`, than a wildcard."""
    return path.replace("[", "[[]")


def _overlaps(place: str, removed: str) -> bool:
    """Whether one of the two is in the other, or they are the same."""
    pairs = zip(place.rstrip(os.sep).split(os.sep), removed.rstrip(os.sep).split(os.sep), strict=False)
    for name, typed in pairs:
        is_alike = fnmatchcase(name, as_shell_glob(typed)) if has_wildcard(typed) else name == typed
        if not is_alike:
            return False
    return True


def _split_git(arguments: list[str]) -> tuple[list[str], str, list[str]]:
    """Git's own options, its verb, and the verb's arguments."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _GIT_OPTIONS_WITH_A_VALUE else 1
    verb, *rest = arguments[at:] or [""]
    return arguments[:at], verb, rest


def _written_by(program: str, arguments: list[str]) -> list[str]:
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _WRITERS:
        return operands
    if program == "cp":
        return operands[-1:]
    if program in _EDITORS and any(word.startswith(("-i", "-pi", "-Ei", "--in-place")) for word in arguments):
        return list(filter(None, operands))[1:]  # the first is the script
    return []


def _removed_by(program: str, arguments: list[str]) -> list[str]:
    """The operands that go with all that they hold."""
    operands = [word for word in arguments if not word.startswith("-")]
    if program in ("rm", "git rm"):
        letters = "".join(word for word in arguments if word.startswith("-") and not word.startswith("--"))
        is_recursive = "r" in letters.lower() or "--recursive" in arguments
        return operands if is_recursive and "--cached" not in arguments else []
    if program not in ("mv", "git mv"):
        return []
    for option, target in pairwise(arguments):
        if option in ("-t", "--target-directory"):
            return [word for word in operands if word != target]
    has_target = any(word.startswith("--target-directory=") for word in arguments)
    return operands if has_target else operands[:-1]


def _absolute(folder: str, paths: Iterable[str]) -> list[str]:
    usable = [path for path in paths if path and "\0" not in path]
    return [os.path.normpath(os.path.join(folder, os.path.expanduser(path))) for path in usable]


def _is_in(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _is_device(file: str) -> bool:
    return file.startswith("/dev/") and not file.startswith("/dev/shm/")  # that one holds ordinary files
