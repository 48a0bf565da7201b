"""The team's memories that a change to the code bears on, each reported at the line that the change touches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from agentmem_cli.codegraph import anchors, baselines
from agentmem_cli.codegraph.checkouts import Checkout
from agentmem_cli.codegraph.syntax import last_name
from agentmem_cli.distill.neighbours import MOST_COMPARED, WordIndex
from agentmem_cli.distill.reconcile import contradicts
from agentmem_cli.index.triggers import stated_when
from agentmem_cli.team import contradictions
from agentmem_cli.team.findings import NOTICE, WARNING, Finding
from agentmem_cli.team.in_repo import generated
from agentmem_cli.team.in_repo.instructions import RULE_FORMATS
from agentmem_cli.team.in_repo.repository import CodeRepository
from agentmem_cli.team.trees import is_markdown, repo_path
from agentmem_cli.triggers import commands, shell
from agentmem_cli.triggers.fields import guard_in
from agentmem_cli.triggers.mentions import Mentions, mentions_in
from agentmem_cli.triggers.paths import first_match
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.layout import IN_REPO
from agentmem_cli.workspace.marked_blocks import GENERATED

_WORD = re.compile(r"[\w$]++")
_NUMBER = re.compile(r"(?<![\w.])\d++(?:\.\d++)*+")
# What stands before a command in a CI job, a Dockerfile, a Makefile or a README.
_BEFORE_COMMAND = re.compile(r"^\s*+(?:- )?(?:run: |RUN |\$ |@)?")


class ChangedFile(NamedTuple):
    path: str
    added: dict[int, str]  # the lines that are new, by their number
    removed: list[str]
    words_before: set[str]

    def line_with(self, word: str = "") -> int:
        """The first new line that holds this word, else the first new line."""
        holding = [number for number, line in self.added.items() if word and word in line]
        return min(holding or self.added or [1])


def findings(repository: CodeRepository, fork: str, memories: Sequence[Asset]) -> list[Finding]:
    """For the change from the commit `fork` to the work tree. A memory gets one finding: the surest."""
    memories = [asset for asset in memories if asset.kind in anchors.KINDS]
    if not memories:
        return []
    now = Checkout(repository.top, "")
    then = now.as_committed(fork)
    old_paths = repository.history.tree(fork)
    changed = {path: _changed_file(path, then, now, path not in old_paths) for path in _changed_paths(repository, fork)}
    found = dict(_against_prose(changed, memories))
    for memory in memories:
        candidates = [*_against_guard(changed, memory), *_against_numbers(changed, memory)]
        candidates += [*_by_anchor(changed, memory, then, now), *_by_paths(changed, memory)]
        if candidates and memory.path not in found:
            found[memory.path] = min(candidates, key=lambda finding: finding.severity != WARNING)
    return list(found.values())


def _changed_paths(repository: CodeRepository, fork: str) -> list[str]:
    listing = repository.git("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", fork, "--")
    listing += repository.git("ls-files", "-z", "--others", "--exclude-standard")
    folders = [IN_REPO, *generated.SKILL_FOLDERS, *(rule_format.folder for rule_format in RULE_FORMATS.values())]
    ours = tuple(f"{folder}/" for folder in folders)
    return sorted(path for path in listing.split("\0") if path and not path.startswith(ours))


def _changed_file(path: str, then: Checkout, now: Checkout, is_new: bool) -> ChangedFile:
    def lines(text: str | None) -> list[str]:
        """Generated blocks are blanked, so that no rule is compared with its own copy."""
        return GENERATED.sub(lambda block: "\n" * block[0].count("\n"), text or "").split("\n")

    before, after = lines(None if is_new else then.text(path)), lines(now.text(path))
    old, new = set(before), set(after)
    added = {number: line for number, line in enumerate(after, 1) if line not in old}
    removed = [line for line in before if line not in new]
    return ChangedFile(path, added, removed, set(_WORD.findall("\n".join(before))))


def _contradiction(path: str, line: int, reason: str, memory: Asset) -> Finding:
    return Finding(path, line, "contradiction", f"{reason}, but the team holds: {_cited(memory)}", WARNING)


def _touch(path: str, line: int, reason: str, memory: Asset) -> Finding:
    return Finding(path, line, "touches-memory", f"{reason}, and the team holds: {_cited(memory)}", NOTICE)


def _cited(memory: Asset) -> str:
    return f'"{memory.summary}" ({IN_REPO}/{repo_path(memory)})'


def _by_anchor(changed: dict[str, ChangedFile], memory: Asset, then: Checkout, now: Checkout) -> Iterator[Finding]:
    """The files, folders and symbols that its text names."""
    paths, modules, symbols = mentions_in(memory.text)
    # Looking a symbol up runs git, so only those that a changed file held are looked up.
    symbols = [name for name in symbols if any(last_name(name) in file.words_before for file in changed.values())]
    marks = list(baselines.marks_of(then, Mentions(paths, modules, symbols)))
    about_a_symbol = {mark.path for mark in marks if mark.symbol}
    for mark in marks:
        if mark.path.endswith("/"):
            for file in changed.values():
                if file.path.startswith(mark.path):
                    yield _touch(file.path, file.line_with(), f"this changes a file in {mark.path}", memory)
        elif mark.path in changed and (mark.symbol or mark.path not in about_a_symbol):
            line = changed[mark.path].line_with(last_name(mark.symbol))
            for reason in baselines.changes_since(now, [mark]):
                report = _contradiction if reason.kind == "gone" else _touch
                yield report(mark.path, line, reason.text, memory)


def _by_paths(changed: dict[str, ChangedFile], memory: Asset) -> Iterator[Finding]:
    """The paths in its `when`."""
    globs = stated_when(memory).paths
    if not globs:
        return
    for file in changed.values():
        if not first_match(globs, [file.path]):
            continue
        if guard_in(memory.fields) == "deny":
            yield _contradiction(file.path, file.line_with(), "this edits a guarded file", memory)
        else:
            yield _touch(file.path, file.line_with(), "a rule applies to this file", memory)
        return


def _against_guard(changed: dict[str, ChangedFile], memory: Asset) -> Iterator[Finding]:
    """A new line that runs a command which it forbids."""
    if guard_in(memory.fields) != "deny":
        return
    for pattern in stated_when(memory).commands:
        program = commands.program_of(pattern)
        for file in changed.values():
            for number, line in file.added.items():
                may_run_it = program in line or program == commands.ANY_PROGRAM
                if may_run_it and any(commands.matches(pattern, words) for words in _commands_in(line)):
                    yield _contradiction(file.path, number, "this runs a guarded command", memory)


def _commands_in(line: str) -> list[list[str]]:
    """Backticks are dropped with what they hold: in prose they name a command, often to forbid it."""
    script = re.sub(r"`[^`]*+`", "", _BEFORE_COMMAND.sub("", line))
    return [words for command in shell.split(script) for words in command.forms()]


def _against_numbers(changed: dict[str, ChangedFile], memory: Asset) -> Iterator[Finding]:
    """A line that gave one of its names the number that it states, and now gives another."""
    stated = set(_NUMBER.findall(memory.text))
    names = [last_name(symbol) for symbol in mentions_in(memory.text).symbols] if stated else []
    for file in changed.values():
        for name in sorted(file.words_before.intersection(names)):
            was, now = _numbers_beside(name, file.removed), _numbers_beside(name, list(file.added.values()))
            dropped = stated & (was - now)
            if now and dropped:
                yield _contradiction(file.path, file.line_with(name), f"{name} is no longer {min(dropped)}", memory)


def _numbers_beside(name: str, lines: list[str]) -> set[str]:
    return {number for line in lines if name in _WORD.findall(line) for number in _NUMBER.findall(line)}


def _against_prose(changed: dict[str, ChangedFile], memories: Sequence[Asset]) -> Iterator[tuple[str, Finding]]:
    """New lines of documentation, each compared as if it were an atom. Each finding comes with the memory's path."""
    by_words = WordIndex(contradictions.current_atoms(memories))
    for file in changed.values():
        if not is_markdown(file.path):
            continue
        for number, line in file.added.items():
            sentence = replace(memories[0], path=file.path, text=line.lstrip("-*> \t"), evidence="", tags=[])
            for memory in by_words.near(sentence.text)[:MOST_COMPARED]:
                if contradicts(sentence, memory):
                    yield memory.path, _contradiction(file.path, number, "this may say otherwise", memory)
