"""Whether a command worked. A pipe such as `| tail` hides the exit code, so what it printed counts too."""

import re
from dataclasses import replace

from agentmem_cli.clients.dialogs import is_refusal
from agentmem_cli.clients.messages import Message

_FAILURE = re.compile(
    r"^(?:E +|\S+:\S+: )?(?:[\w.]*(?:Error|Exception)(?::|$)|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?:|"
    r"npm (?:ERR!|error)|"
    r"(?:--- )?FAIL(?:ED|URE)?\b|BUILD FAIL|g?make(?:\[\d+\])?: \*\*\*|(?i:exit (?:code|status):?) [1-9]|\S+: error\b)|"
    r"command not found|: No such file or directory|No module named|: [Pp]ermission denied|[Cc]onnection refused|"
    r"\b[1-9]\d{0,5} (?:failed|failing|failures?|fail|errors?)\b|exited with (?:code|status) [1-9]|"
    r"is not recognized as (?:the|an?) "
)
_FAILED_TESTS = re.compile(r"\b[1-9]\d{0,5} (?:failed|failing|failures?|fail|errors?)\b|\bFAIL")
_SUCCESS = re.compile(
    r"\b[1-9]\d{0,5} pass(?:ed|ing)?\b|^OK\b|^ok\s|(?i:\ball\b.{0,30}\bpass(?:ed)?\b)|\bPASS(?:ED)?\b"
)
_HIDES_EXIT_CODE = re.compile(r"[|;\n]")
# These print files and logs, in which an error is no failure of the command's own.
_PRINTS_TEXT = re.compile(
    r"(?:cd \S+ && )?(?:cat|[ef]?grep|rg|head|tail|sed|awk|find|ls|git (?:diff|log|show|grep|blame)|journalctl|"
    r"(?:docker|kubectl) logs|gh (?:api|\w+ view))\b[^&;\n]*$"
)


def failure_line(message: Message) -> str:
    """The line that says why a command failed, or "" if it worked, or was refused and never ran."""
    if is_refusal(message):
        return ""
    lines = [line.strip() for line in message.text.splitlines() if line.strip()]
    errors = [line for line in lines if _FAILURE.search(line)]
    if message.failed:
        return (errors or lines or ["it failed"])[-1]
    command = message.target.replace("2>&1", "")
    if command and (not _HIDES_EXIT_CODE.search(command) or _PRINTS_TEXT.match(command)):
        return ""
    return errors[-1] if errors and not success_line(message) else ""


def has_failed(message: Message) -> bool:
    """By its exit code or by its output. A call that was refused did not work either."""
    return message.failed or bool(failure_line(message))


def seems_failed(message: Message) -> bool:
    """For a source that gives no exit code at all, so that only the output can tell."""
    prints_text = _PRINTS_TEXT.match(message.target.replace("2>&1", ""))
    return not prints_text and bool(failure_line(replace(message, target="")))


def success_line(message: Message) -> str:
    """The line that reports success, if there is one and nothing reports a failure."""
    if message.failed or _FAILED_TESTS.search(message.text):
        return ""
    lines = [line for line in message.text.splitlines() if _SUCCESS.search(line)]
    return lines[-1].strip(" =") if lines else ""
