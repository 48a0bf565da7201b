"""A command line, split into its simple commands as a shell would split it. Nothing is expanded or run.

`shlex` knows no here-documents and no `$(...)`, which is how agents write most commit messages.
"""

import os
import re
from itertools import pairwise

DEEPEST = 20  # levels of `$(...)` and `sh -c`; what is nested deeper is passed over
LONGEST_PATH = 4096  # no system opens a longer one, and a line of nothing but `cd` stays quick to read
MOST_PUSHED = 50

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_PIPES = ("|", "|&")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}")
# Programs that run the command that follows them, each with its options that take a value.
_LAUNCHERS = {
    "sudo": "-u -g -C -D -p --user --group",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "nohup": "",
    "exec": "-a",
    "command": "",
    "xargs": "-I -n -P -L -d -a -E -s",
    "watch": "-n",
    "npx": "-p --package",
    "bunx": "-p --package",
    "uvx": "--from --with --python",
    "npm exec": "-w --workspace --package",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn dlx": "",
    "uv run": "--with --python -p --project --directory --group --extra --package --env-file",
    "poetry run": "",
    "pipenv run": "",
    "bundle exec": "",
    "python -m": "",
}

_OPERATOR = re.compile(r"&>>?|\d*(?:<<<|<<-?|[<>]&|>[>|]?|<)(?!\()|&&|\|\||\|&?|[;&()\n]")
_PLAIN = re.compile(r"""[^\s;&|()<>\\'"`$]+""")
_PLAIN_IN_QUOTES = re.compile(r'[^\\"`$]+')
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class Command:
    """One program with its arguments. Quotes are removed, and redirections are kept apart."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []  # the files that `>` and `>>` write
        self.is_piped = False  # whether it reads what the command before it prints
        self.shell_folder = ""  # where its shell is by then: absolute, or from where the line starts

    def forms(self) -> list[list[str]]:
        """Its words, and then what is left as each variable or launcher is taken off: `sudo npm ci`, `npm ci`."""
        forms: list[list[str]] = []
        words = self.words
        while words and len(forms) < DEEPEST:
            forms.append(words)
            words = _launched(words)
        return forms

    @property
    def core(self) -> list[str]:
        """The program that does the work, with its arguments."""
        return self.forms()[-1] if self.words else []

    @property
    def folder(self) -> str:
        """Where its program runs, which `env -C` makes another folder than the shell's."""
        folder = self.shell_folder
        for words, launched in pairwise(self.forms()):
            if program_name(words[0]) == "env":
                folder = folder_chosen_by(folder, words[: -len(launched)])
        return folder


class WorkingFolder:
    """Where a shell is after `cd`, `pushd` and `popd`: an absolute path, or one from where the line starts.

    It is never changed, so a subshell's moves are undone by keeping the one from before it.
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
        return self._previous if operand == "-" else _joined(self.path, operand)

    def _moved(self, path: str, pushed: tuple[str, ...]) -> "WorkingFolder":
        return WorkingFolder(path, self.path, pushed)


def split(line: str) -> list[Command]:
    """Every simple command, in the order in which they start. A quote that is never closed runs to the end."""
    reader = _Reader(line.replace("\r\n", "\n"), 0, [], WorkingFolder())
    reader.read_commands()
    return reader.commands


def program_name(word: str) -> str:
    """`python` for `/usr/bin/python3.12`."""
    name = word.rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pip") else name


def folder_chosen_by(folder: str, options: list[str]) -> str:
    """Where `git` or `env` works, given the options before its command."""
    for option, value in pairwise([*options, ""]):
        if option in ("-C", "--chdir"):
            folder = _joined(folder, value)
        elif option.startswith("--chdir="):
            folder = _joined(folder, option.partition("=")[2])
    return folder


def _joined(folder: str, path: str) -> str:
    if "\0" in path:
        return folder
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))[:LONGEST_PATH]


def _launched(words: list[str]) -> list[str]:
    """The command that these words launch, or none."""
    if _ASSIGNMENT.match(words[0]):
        return words[1:]
    if program_name(words[0]) in _SHELLS and words[1:] and not words[1].startswith("-"):
        return words[1:]  # a script
    launcher = " ".join([program_name(words[0]), *words[1:2]])
    if launcher not in _LAUNCHERS:
        launcher = program_name(words[0])
    if launcher not in _LAUNCHERS or words[:2] in (["command", "-v"], ["command", "-V"]):
        return []
    at = len(launcher.split())
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _LAUNCHERS[launcher].split() else 1
    if launcher == "timeout":
        at += 1  # the duration
    return words[at:]


def _inline_script(words: list[str]) -> str:
    """What `sh -c` is given to run."""
    if words and program_name(words[0]) in _SHELLS:
        for option, script in pairwise(words[1:]):
            if option.startswith("-") and not option.startswith("--") and "c" in option:
                return script
    return ""


class _Reader:
    def __init__(self, text: str, depth: int, commands: list[Command], folder: WorkingFolder) -> None:
        self.commands, self.folder = commands, folder
        self._text, self._at, self._depth = text, 0, depth
        self._documents: list[tuple[str, Command]] = []  # here-documents that begin on the next line, by their end

    def read_commands(self, is_inside: bool = False) -> None:
        """Up to the end of the text, or if `is_inside` a `$(`, up to its `)`."""
        command = Command()
        list_start = self.folder  # from before the commands that `&&`, `||` and `|` join
        outside: list[tuple[WorkingFolder, WorkingFolder]] = []  # for each open `(`: the folder and `list_start`
        while self._skip_blanks():
            found = _OPERATOR.match(self._text, self._at)
            if not found:
                self._add_word(command)
                continue
            operator, self._at = found[0], found.end()
            if "<" in operator or ">" in operator:
                self._redirect(command, operator.lstrip("0123456789"))
                continue
            if operator == ")" and is_inside and not outside:
                break
            before = self.folder
            self._finish(command)
            # A `cd` ends with its subshell: a part of a pipeline, a job in the background, or brackets.
            if command.is_piped or operator in _PIPES:
                self.folder = before
            if operator == "&":
                self.folder = list_start
            elif operator == "(":
                outside.append((self.folder, list_start))
            elif operator == ")" and outside:
                self.folder, list_start = outside.pop()
            is_line_end = operator == "\n" and not self._continues_after(found.start())
            if operator in (";", "(") or is_line_end:
                list_start = self.folder
            command = Command()
            command.is_piped = operator in _PIPES
            if operator == "\n":
                self._read_documents()
        self._finish(command)

    def _continues_after(self, line_break: int) -> bool:
        line = self._text[self._text.rfind("\n", 0, line_break) + 1 : line_break]
        return line.rstrip().endswith(("&&", "|"))

    def _skip_blanks(self) -> bool:
        """And comments. False at the end of the text."""
        while self._at < len(self._text):
            character = self._text[self._at]
            if character == "#":
                self._at = self._find("\n")
            elif self._text.startswith("\\\n", self._at):
                self._at += 2
            elif character.isspace() and character != "\n":
                self._at += 1
            else:
                return True
        return False

    def _add_word(self, command: Command) -> None:
        word = self._read_word()
        if command.words or word not in _KEYWORDS:
            command.words.append(word)

    def _redirect(self, command: Command, operator: str) -> None:
        self._skip_blanks()
        target = self._read_word()
        if operator in ("<<", "<<-"):
            self._documents.append((target, command))
        elif ">" in operator and not operator.endswith("&"):
            command.outputs.append(target)

    def _finish(self, command: Command) -> None:
        if command.words or command.outputs:
            self.commands.append(command)
            command.shell_folder = self.folder.path
            core = command.core
            if core[:1] == ["eval"]:  # it runs in this very shell
                self.folder = self._read_script(" ".join(core[1:]), self.folder)
            elif script := _inline_script(core):
                self._read_script(script, WorkingFolder(command.folder))
            else:
                self.folder = self.folder.after(core)

    def _read_documents(self) -> None:
        """A here-document is data, unless a shell reads it."""
        for end, command in self._documents:
            lines = []
            while self._at < len(self._text):
                line = self._read_up_to("\n")
                if line.strip() == end:
                    break
                lines.append(line)
            program, *arguments = command.core or [""]
            if program_name(program) in _SHELLS and all(word.startswith("-") for word in arguments):
                self._read_script("\n".join(lines), WorkingFolder(command.folder))
        self._documents = []

    def _read_script(self, script: str, folder: WorkingFolder) -> WorkingFolder:
        """Gives the folder that the script ends in."""
        reader = _Reader(script, self._depth + 1, self.commands, folder)
        if self._depth < DEEPEST:
            reader.read_commands()
        return reader.folder

    def _read_word(self) -> str:
        pieces = []
        is_quoted = False
        while self._at < len(self._text):
            if plain := (_PLAIN_IN_QUOTES if is_quoted else _PLAIN).match(self._text, self._at):
                pieces.append(plain[0])
                self._at = plain.end()
                continue
            character, following = self._text[self._at], self._text[self._at + 1 : self._at + 2]
            opens_command = character in "$<>" and following == "("
            if character not in "\\'\"`$" and not opens_command:
                break
            self._at += 1
            if character == '"':
                is_quoted = not is_quoted
            elif character == "'":
                pieces.append(self._read_up_to("'"))
            elif character == "\\":
                pieces.append(self._read_escaped(is_quoted))
            elif character == "`":
                self._read_script(self._read_up_to("`"), self.folder)
                pieces.append("$()")
            elif opens_command:
                self._read_substitution()
                pieces.append("$()")
            else:
                pieces.append(character)
        return "".join(pieces)

    def _read_escaped(self, is_quoted: bool) -> str:
        character = self._text[self._at : self._at + 1]
        self._at += 1
        if character == "\n":
            return ""
        return "\\" + character if is_quoted and character not in '\\"`$' else character

    def _read_substitution(self) -> None:
        self._at += 1
        if self._depth < DEEPEST:
            self._depth += 1
            before = self.folder
            self.read_commands(is_inside=True)
            self.folder = before
            self._depth -= 1

    def _read_up_to(self, end: str) -> str:
        start, stop = self._at, self._find(end)
        self._at = stop + len(end)
        return self._text[start:stop]

    def _find(self, string: str) -> int:
        found = self._text.find(string, self._at)
        return found if found >= 0 else len(self._text)
