"""Which folder a command runs in, after the `cd`, `pushd` and `popd` that came before it."""

import os
from itertools import pairwise

LONGEST_PATH = 4096  # no system opens a longer one, and a line of nothing but `cd` stays quick to read
MOST_PUSHED = 50


class WorkingFolder:
    """It is never changed, so a subshell's moves are undone by keeping the one from before it.

    Paths are absolute, or from the folder where the line starts.
    """

    def __init__(self, path: str = "", previous: str = "", pushed: tuple[str, ...] = ()) -> None:
        self.path, self._previous, self._pushed = path, previous, pushed

    def after(self, words: list[str]) -> "WorkingFolder":
        """Once this command has run. It is taken to succeed, as the line may make the folder first."""
        if not words or words[0] not in ("cd", "pushd", "popd"):
            return self
        operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
        if words[0] == "cd":
            return self._moved(self._path_to(operands[-1] if operands else "~"), self._pushed)
        if words[0] == "pushd" and operands:
            return self._moved(self._path_to(operands[-1]), (self.path, *self._pushed[:MOST_PUSHED]))
        if not self._pushed:
            return self
        latest, earlier = self._pushed[0], self._pushed[1:]
        if words[0] == "pushd":  # alone, it swaps the two latest folders
            return self._moved(latest, (self.path, *earlier))
        return self._moved(latest, earlier)

    def _path_to(self, operand: str) -> str:
        return self._previous if operand == "-" else joined(self.path, operand)

    def _moved(self, path: str, pushed: tuple[str, ...]) -> "WorkingFolder":
        return WorkingFolder(path, self.path, pushed)


def chosen_by(folder: str, options: list[str]) -> str:
    """Where `git` or `env` works, given the options before its command."""
    for option, value in pairwise([*options, ""]):
        if option in ("-C", "--chdir"):
            folder = joined(folder, value)
        elif option.startswith("--chdir="):
            folder = joined(folder, option.partition("=")[2])
    return folder


def joined(folder: str, path: str) -> str:
    if "\0" in path:
        return folder
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))[:LONGEST_PATH]
