"""An everyday search, without Typer: agents run it all the time, and loading Typer takes longer than the search."""

from typing import Any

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
_DATES = {"--since": "since", "--until": "until", "--as-of": "as_of"}


def search(arguments: list[str]) -> bool:
    """Run the search and give True, or give False for Typer to deal with anything else, mistakes included."""
    words, identity, options = [], {}, dict[str, Any]()
    rest = iter(arguments)
    for argument in rest:
        if not argument.startswith("-"):
            words.append(argument)
        elif argument in _IDENTITY and (value := next(rest, "")):
            identity[_IDENTITY[argument]] = value
        elif words[:1] != ["search"]:
            return False
        elif argument in _SWITCHES:
            options[_SWITCHES[argument]] = True
        elif argument in _LISTS and (value := next(rest, "")):
            options.setdefault(_LISTS[argument], []).append(value)
        elif argument in _DATES and (value := next(rest, "")):
            options[_DATES[argument]] = value
        elif argument in _NUMBERS and (value := next(rest, "")[:20]).isdecimal() and int(value) > 0:
            options[_NUMBERS[argument]] = int(value)
        else:
            return False
    if words[:1] != ["search"] or len(words) < 2:
        return False

    from agentmem_cli.cli.hits import answer
    from agentmem_cli.memory import Memory

    memory, query, as_json = Memory.open(**identity), " ".join(words[1:]), options.pop("json", False)
    answer(memory, query, memory.search(query, **options), as_json)
    return True
