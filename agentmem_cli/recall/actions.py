"""The memories that bear on a tool call, or on the error that it ended in."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.index import analysis, triggers
from agentmem_cli.index.view import Scope, View
from agentmem_cli.recall.removed_files import removed_files
from agentmem_cli.triggers import commands, paths, table
from agentmem_cli.triggers.action import Action
from agentmem_cli.workspace import kinds, projects
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.importance import importance

ERROR = "quotes the error"
CANDIDATES = 20  # for an error
SHARED_RUN = 3  # words in a row, without stop words, that a memory must share with an error

# What names one error and no other: `ECONNREFUSED`, `APP_ENV`, `TS2307`.
_ERROR_NAME = re.compile(r"\b(?:[A-Z]{2,}+(?:_[A-Z\d]++)++|E(?!RROR|XIT|XPECT)[A-Z]{4,}+|[A-Z]{1,4}+\d{3,5}+)\b")
# Most errors have these words, so a run of nothing else says little.
_EVERY_ERRORS_WORDS = "error errors fail failed failure test tests exit exited code status command found run build file"


class Match(NamedTuple):
    asset: Asset
    why: str  # such as `command npm install*`
    is_stated: bool = False  # by the memory's own `when`
    guard: str = ""  # `deny` or `ask`, if it is to stop this call


def for_action(view: View, action: Action) -> list[Match]:
    """What a `when` names comes first, and then the more important."""
    candidates = set()
    for file, pattern in triggers.filed_under(view, Scope(), table.COMMAND, table.command_keys(action)):
        if any(commands.matches(pattern, words) for words in action.commands):
            candidates.add(file)
    names = [name for file in action.files for name in action.names_of(file)]
    if names:
        for file, regex in triggers.filed_under(view, Scope(), table.PATH, table.path_keys(names)):
            if any(re.search(regex, name) for name in names):
                candidates.add(file)
    matches = list(filter(None, (_match(asset, action) for asset in view.load(candidates).values())))
    if action.removed:
        stops = {match.asset.path: match for match in _guards_of_removed_files(view, action)}
        matches = [match for match in matches if match.asset.path not in stops] + list(stops.values())
    return sorted(matches, key=lambda match: (match.is_stated, importance(match.asset)), reverse=True)


def for_error(view: View, lines: list[str]) -> list[Match]:
    """The memories that quote these lines of a failed command, those that quote the most first."""
    scope = Scope(kinds.having(kinds.Trait.ADVICE))
    runs = {run for line in lines for run in _runs(line)}
    names = set(_ERROR_NAME.findall("\n".join(lines)))
    scored = []
    for asset in view.similar("\n".join(lines), scope, CANDIDATES):
        said = f"{asset.text}\n{asset.evidence}"
        shared = len(runs & _runs(said)) + len(names.intersection(_ERROR_NAME.findall(said)))
        if shared:
            scored.append((shared, importance(asset), asset))
    scored.sort(key=lambda item: item[:2], reverse=True)
    return [Match(asset, ERROR) for _, _, asset in scored]


def _match(asset: Asset, action: Action) -> Match | None:
    when, is_stated, guard = triggers.when_of(asset), bool(triggers.stated_when(asset)), triggers.guard_of(asset)
    for pattern in when.commands:
        if any(commands.matches(pattern, words) for words in action.commands):
            return Match(asset, f"command {pattern}", is_stated, guard)
    for file in action.files:  # those that it changes come first
        glob = paths.first_match(when.paths, action.names_of(file))
        if glob and _holds_for(asset, action, glob, file):
            return Match(asset, f"path {glob}", is_stated, guard if file in action.changed else "")
    return None


def _guards_of_removed_files(view: View, action: Action) -> Iterator[Match]:
    """Only a guard is worth the look into a folder."""
    files_below = cache(partial(removed_files, action))
    for asset in triggers.path_guards(view, Scope()):
        globs = triggers.stated_when(asset).paths
        for files in map(files_below, paths.fixed_starts(globs)):
            glob, name = paths.first_matching_name(globs, files)
            if glob and _holds_for(asset, action, glob, files[name]):
                yield Match(asset, f"path {glob}", is_stated=True, guard=triggers.guard_of(asset))
                break


def _holds_for(asset: Asset, action: Action, glob: str, file: str) -> bool:
    """A project's memory is about that project's files, in any of its checkouts, unless its glob starts at home."""
    if not asset.project or glob.startswith("~/"):
        return True
    return action.is_in_project(file) or projects.project_of(Path(file).parent) == asset.project


def _runs(text: str) -> set[tuple[str, ...]]:
    """Paths are left out, and a name counts as one word: an error and a memory that share one are seldom alike."""
    terms = []
    for word in text.split():
        found = [] if "/" in word else [term for term in analysis.terms(word) if not term.isdigit()]
        terms += found[:1] if word.isascii() else found  # some scripts put no spaces between their words
    usual = set(analysis.terms(_EVERY_ERRORS_WORDS))
    runs = (tuple(terms[at : at + SHARED_RUN]) for at in range(len(terms) - SHARED_RUN + 1))
    return {run for run in runs if not usual.issuperset(run)}
