"""What a shell command is for: looking around, checking, or getting something done."""

import re
from typing import NamedTuple

from agentmem_cli.triggers import shell

LONGEST_COMMAND = 300

_EXPLORING = re.compile(
    r"(?:ls|ll|cat|head|tail|less|find|fd|[ef]?grep|rg|ag|pwd|cd|echo|printf|which|whereis|type|wc|tree|stat|file|du|"
    r"df|ps|env|printenv|diff|sed|awk|sort|uniq|cut|jq|xargs|tee|test|\[|true|sleep|date|whoami|uname|man|mkdir|rm|cp|"
    r"mv|touch|od|xxd|nl|tr|for|do|done|if|then|else|fi|dir|Get-\w++|git|gh|agentmem|"
    r"(?:\S++ -m )?(?:pip3?|npm|pnpm|brew|conda|docker|kubectl|helm) (?:list|ls|show|info|view|freeze|ps|images|get|"
    r"describe|logs|env list)|\S++ version|.* (?:--version|--help|-V|-h)$)(?:\s|$)"
)
_INLINE_SCRIPT = re.compile(r"<<|\b(?:python[\d.]*+|node|ruby|perl|bash|sh) -[ce]\b|\n|\[… |\[forgotten\]")
_SCRATCH_SCRIPT = re.compile(r"(?:python[\d.]*+|node|bash|sh) (?:\S*/)?(?:test_|repro|debug|verify|check_|tmp)|/tmp/")
_LAUNCHER = re.compile(
    r"(?:\w++=\S*+ |sudo |time |timeout \d++ |npx |bunx |(?:uv|poetry|pipenv) run |bundle exec |"
    r"(?:\S*/)?(?:python[\d.]*+|node|bash|sh) (?:-m )?)*+"
)
_OUTPUT_FILTER = re.compile(r"(?: 2>&1| 2>/dev/null)?(?: ?\| ?(?:head|tail|grep)\b(?:\"[^\"]*+\"|[^|;&])*+)*+\s*+$")
_VERBOSITY = re.compile(r"-[xvsq]++|--(?:verbos|quiet|tb).*")


class Purpose(NamedTuple):
    title: str
    words: str  # a pattern for the words of a command that has this purpose
    is_check: bool = False


# The first that matches counts.
PURPOSES = (
    Purpose("Install the dependencies", "install|npm ci"),
    Purpose("Deploy", "deploy"),
    Purpose("Publish a release", "release|publish"),
    Purpose("Run the migrations", "migrate"),
    Purpose("Run the end-to-end tests", "e2e|playwright|cypress", is_check=True),
    Purpose("Run the integration tests", "integration|itests?", is_check=True),
    Purpose("Run the tests", "(?:py|unit|run|doc|c)?tests?|tox|nox|jest|vitest|rspec", is_check=True),
    Purpose("Check the types", "mypy|tsc|typecheck", is_check=True),
    Purpose("Run the linter", "(?:es)?lint|clippy|vet", is_check=True),
    Purpose("Run the checks", "check|verify", is_check=True),
    Purpose("Generate the code", "generate|codegen"),
    Purpose("Build", "build|compile"),
    Purpose("Start the application", "serve|runserver|dev|start"),
)


class _Parts(NamedTuple):
    launcher: str  # such as `TZ=UTC python3 -m`
    program: str
    flags: frozenset[str]
    operands: list[str]


def core(command: str) -> str:
    """Without how its output is trimmed, nor a `cd` to a folder that only one machine has."""
    return _OUTPUT_FILTER.sub("", re.sub(r"^cd [/~]\S++ && ", "", command.strip())).strip()


def is_repeatable(command: str) -> bool:
    """Whether it does something, and could be typed again in a later conversation."""
    if len(command) > LONGEST_COMMAND or _INLINE_SCRIPT.search(command) or _SCRATCH_SCRIPT.search(command):
        return False
    return bool(_last_action(command))


def purpose_of(command: str) -> Purpose | None:
    parts = _parts(command)
    words = " ".join([parts.program, *(word for word in parts.operands[:2] if "/" not in word)])
    return next((known for known in PURPOSES if re.search(rf"(?i)(?<![a-z])(?:{known.words})(?![a-z])", words)), None)


def is_check(command: str) -> bool:
    purpose = purpose_of(command)
    return purpose is not None and purpose.is_check


def goal(command: str) -> str:
    """What is run, however it is launched: `pytest` for `TZ=UTC python3 -m pytest -x tests/`."""
    parts = _parts(command)
    if is_check(parts.program):
        return parts.program
    count = 2 if parts.operands[:1] == ["run"] else 1
    verbs = [word for word in parts.operands[:count] if re.fullmatch(r"[a-z][a-z0-9:-]++", word)]
    return " ".join([parts.program, *verbs])


def shape(command: str) -> str:
    """The command without its folder and flags, nor, if it is a check, the tests that it selects."""
    parts = _parts(command)
    operands = [] if is_check(command) else parts.operands
    return " ".join([parts.launcher, goal(command), *operands]).strip()


def is_variant(failed: str, retried: str) -> bool:
    """Whether the same thing was tried in another way: by another launcher, or with other variables or flags."""
    before, after = _parts(failed), _parts(retried)
    is_launched_otherwise = (before.launcher, before.flags) != (after.launcher, after.flags)
    return is_launched_otherwise and before.operands == after.operands


def _last_action(command: str) -> str:
    """The last simple command in a line that does more than look around, or ""."""
    steps = [step.words for step in shell.split(command) if not step.is_piped]
    simple = [" ".join(word if len(word.split()) == 1 else "''" for word in words) for words in steps]
    return next((piece for piece in reversed(simple) if piece and not _EXPLORING.match(piece)), "")


def _parts(command: str) -> _Parts:
    action = _last_action(command)
    launched = _LAUNCHER.sub("", action, count=1)
    program, *words = launched.split() or [""]
    return _Parts(
        launcher=action.removesuffix(launched).strip(),
        program=re.split(r"[/\\]", program)[-1].rstrip("3"),
        flags=frozenset(word for word in words if word[0] == "-" and not _VERBOSITY.fullmatch(word)),
        operands=[word.removeprefix("./") for word in words if word[0] != "-"],
    )
