"""Reading shell commands and their output: what explores, what does something, what checks, and what failed."""

import re

from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.distill.sources import Turn

LONGEST_COMMAND = 300

_EXPLORING = re.compile(
    r"(?:ls|ll|cat|head|tail|less|find|fd|[ef]?grep|rg|ag|pwd|cd|echo|printf|which|whereis|type|wc|tree|stat|file|du|"
    r"df|ps|env|printenv|diff|sed|awk|sort|uniq|cut|jq|xargs|tee|test|\[|true|sleep|date|whoami|uname|man|mkdir|rm|cp|"
    r"mv|touch|od|xxd|nl|tr|for|do|done|if|then|else|fi|dir|Get-\w++|git(?: -C \S++)? (?:status|log|diff|show|branch|"
    r"blame|grep|ls-\w++|rev-\w++|remote|add|stash|reset|restore|checkout|clone|fetch|merge-base|describe|tag$|config|"
    r"init|apply|commit|clean|rm|cat-file)|(?:\S++ -m )?(?:pip3?|npm|pnpm|brew|conda|docker|kubectl|helm) (?:list|ls|"
    r"show|info|freeze|ps|images|get|describe|logs|env list)|agentmem|.* (?:--version|--help|-V|-h)$)(?:\s|$)"
)
_INLINE = re.compile(r"<<|\b(?:python[\d.]*+|node|ruby|perl|bash|sh) -[ce]\b|\n|git stash|\[… |\[forgotten\]")
_SCRATCH = re.compile(
    r"(?i)(?:^|[/_.\\-])(?:tests?|spec|repro\w*|debug|verify|check|tmp|scratch|demo)(?:[/_.\\-]|$)|\.(?:json|md|patch|"
    r"diff|txt)$"
)
_CHECKING = re.compile(
    r"(?i)(?<![a-z])(?:(?:py|unit|run|doc|c)?tests?|tox|nox|jest|vitest|rspec|check|verify|lint|mypy|tsc|smoke|"
    r"health\w*|repro\w*|status)(?![a-z])"
)
_ERROR = re.compile(
    r"(?m)^(?:E +)?(?:[\w.]*(?:Error|Exception)\b.*|(?i:error|fatal|npm err!?)\b.*|FAILED\b.*|.*(?:command not found|"
    r"No such file|No module named|[Pp]ermission denied|[Cc]onnection refused|\b[1-9]\d* (?:failed|errors?)\b).*)"
)
_PASSED = re.compile(
    r"(?m)^.*(?:\b[1-9]\d*+ pass(?:ed|ing)\b|^OK\b|^ok\s|(?i:\ball\b.{0,30}\bpass(?:ed)?\b)|\bPASS(?:ED)?\b).*"
)
_LAUNCHER = re.compile(
    r"^(?:\w++=\S*+ |sudo |time |timeout \d++ |npx |(?:uv|poetry|pipenv) run |bundle exec |"
    r"(?:\S*/)?(?:python[\d.]*+|node|bash|sh) (?:-m )?)++"
)
_PLUMBING = re.compile(r"(?: 2>&1| 2>/dev/null)?(?: ?\| ?(?:head|tail|grep)\b(?:\"[^\"]*+\"|[^|;&])*+)*+\s*+$")


def parts(command: str) -> list[str]:
    """The simple commands in a line, without what only filters their output."""
    unquoted = re.sub(r"\"[^\"]*+\"|'[^']*+'", "''", command.replace(" 2>&1", ""))
    return [piece.partition("|")[0].strip() for piece in re.split(r"&&|\|\||[;\n]", unquoted) if piece.strip()]


def core(command: str) -> str:
    """Without how its output is trimmed, nor a `cd` to a folder that only one machine has."""
    return _PLUMBING.sub("", re.sub(r"^cd [/~]\S++ && ", "", command.strip())).strip()


def is_repeatable(command: str) -> bool:
    """Whether it does something, and could be typed again: it is no look around and no inline script."""
    if len(command) > LONGEST_COMMAND or _INLINE.search(command):
        return False
    return any(not _EXPLORING.match(part) for part in parts(command))


def is_check(command: str) -> bool:
    return any(
        _CHECKING.search(part) and not _EXPLORING.match(part) and " install " not in part for part in parts(command)
    )


def is_scratch(path: str) -> bool:
    """A test, a throwaway script or a report, as opposed to the code that was mended."""
    return bool(_SCRATCH.search("/".join(path.replace("\\", "/").split("/")[-2:])))


def error_in(message: Message) -> str:
    """The line that says what went wrong, or "" if it worked. A pipe hides the exit code, so the output counts too."""
    hidden = "|" in message.target or not message.target
    if not message.failed and not hidden:
        return ""
    if lines := _ERROR.findall(message.text):
        return "" if not message.failed and passed_in(message) else str(lines[-1]).strip()
    return (message.text.strip().rpartition("\n")[2] or "it failed") if message.failed else ""


def passed_in(message: Message) -> str:
    """The line that reports success, if there is one and nothing reports a failure."""
    if message.failed or re.search(r"\b[1-9]\d*+ (?:failed|errors?)\b|\bFAIL", message.text):
        return ""
    lines = _PASSED.findall(message.text)
    return str(lines[-1]).strip(" =") if lines else ""


def proof_in(work: list[Turn]) -> Turn | None:
    """The check that passed after the last change to the code."""
    edits = [n for n, turn in enumerate(work) if turn.message.name == Tool.EDIT and not is_scratch(turn.message.target)]
    runs = [turn for turn in work[edits[-1] if edits else 0 :] if turn.message.name == Tool.RUN]
    checks = [turn for turn in runs if is_check(turn.message.target) or passed_in(turn.message)]
    return next((turn for turn in reversed(checks) if _is_clean(turn.message)), None)


def _is_clean(check: Message) -> bool:
    return not error_in(check) and bool(passed_in(check) or not _ERROR.search(check.text))


def has_worked(message: Message) -> bool:
    if error_in(message) or re.search(r"(?i)running in (?:the )?background", message.text):
        return False
    if is_check(message.target) and ("|" in message.target or _ERROR.search(message.text)):
        return bool(passed_in(message))
    return True


def mentions_error(message: Message) -> bool:
    return bool(re.search(r"(?i)error|traceback|fail|characters left out", message.text))


def runs_scratch(command: str) -> bool:
    """Whether it runs a throwaway script, which the next conversation will not have."""
    return bool(
        re.search(r"(?:python[\d.]*+|node|bash|sh) (?:\S*/)?(?:test_|repro|debug|verify|check_|tmp)|/tmp/", command)
    )


def is_test_failure(message: Message) -> bool:
    """The tests ran and found a fault: that is the work itself, and no obstacle to it."""
    return bool(re.search(r"\b[1-9]\d*+ failed\b|AssertionError|failures=|FAILED ", message.text))


def goal(command: str) -> str:
    """What is being run, however it is launched: `pytest` for `TZ=UTC python3 -m pytest -x tests/`."""
    doing = [part for part in parts(command) if not _EXPLORING.match(part)]
    words = _LAUNCHER.sub("", doing[-1] if doing else command).split() or [""]
    program = re.split(r"[/\\]", words[0])[-1].rstrip("3")
    verb = words[1] if len(words) > 1 and re.fullmatch(r"[a-z][a-z:-]++", words[1]) and not is_check(program) else ""
    return f"{program} {verb}".strip()


def shape(command: str) -> str:
    """The command without its folder and flags, nor, if it is a check, the tests that it selects."""
    launcher, _, operands = _anatomy(command)
    return " ".join([launcher, goal(command), *([] if is_check(command) else operands)]).strip()


def is_variant(failed: str, retried: str) -> bool:
    """Whether the same thing was tried in another way: by another launcher, or with other variables or flags."""
    before, after = _anatomy(failed), _anatomy(retried)
    return before[:2] != after[:2] and (before[2] == after[2] or is_check(retried))


def _anatomy(command: str) -> tuple[str, set[str], list[str]]:
    """Its launcher, its flags but those for how much it prints, and its operands."""
    line = core(command).rpartition("&& ")[2]
    launcher = found[0] if (found := _LAUNCHER.match(line)) else ""
    words = line[len(launcher) :].split()[1:]
    flags = {word for word in words if word[0] == "-" and not re.fullmatch(r"-[xvsq]++|--(?:verbos|quiet|tb).*", word)}
    return launcher.strip(), flags, [word.removeprefix("./") for word in words if word[0] != "-"]
