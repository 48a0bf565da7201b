"""An everyday search, without Typer: agents run it all the time, and loading Typer takes longer than the search."""

import re
from typing import Any, NamedTuple

from agentmem_cli.cli.hits import print_hits
from agentmem_cli.memory import Memory

_IDENTITY = {"--workspace": "path", "-w": "path", "--user": "user", "--agent": "agent", "--project": "project"}
_SWITCHES = {
    "--json": "json",
    "--all": "all",
    "--all-projects": "all_projects",
    "--exact": "exact",
    "--strict": "strict",
}
_LISTS = {"--kind": "kinds", "--tag": "tags"}
_NUMBERS = {"--limit": "limit", "-n": "limit", "--budget": "budget"}
_TEXTS = {"--since": "since", "--until": "until", "--as-of": "as_of", "--branch": "branch", "--file": "file"}


class Search(NamedTuple):
    query: str
    identity: dict[str, Any]  # the arguments of `Memory.open`
    options: dict[str, Any]  # the arguments of `Memory.search`, and `json`

    def run(self) -> None:
        memory = Memory.open(**self.identity)
        as_json = self.options.pop("json", False)
        print_hits(memory, self.query, memory.search(self.query, **self.options), as_json)


def parse(arguments: list[str]) -> Search | None:
    """None for any other command line, mistakes included: those are left to Typer."""
    words: list[str] = []
    identity: dict[str, Any] = {}
    options: dict[str, Any] = {}
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            words.append(argument)
            continue
        if argument not in _IDENTITY and not words:  # a search's own options come after its name
            return None
        if argument in _SWITCHES:
            options[_SWITCHES[argument]] = True
            continue
        value = next(remaining, "")
        if not value:
            return None
        if argument in _IDENTITY:
            identity[_IDENTITY[argument]] = value
        elif argument in _LISTS:
            options.setdefault(_LISTS[argument], []).append(value)
        elif argument in _TEXTS:
            options[_TEXTS[argument]] = value
        elif argument in _NUMBERS and re.fullmatch("[1-9][0-9]{0,8}", value):
            options[_NUMBERS[argument]] = int(value)
        else:
            return None
    if len(words) < 2 or words[0] != "search":
        return None
    return Search(" ".join(words[1:]), identity, options)
