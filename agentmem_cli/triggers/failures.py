"""The lines of a command's output that say what went wrong."""

import re

from agentmem_cli.triggers.action import Action

MOST_LINES = 8
LONGEST_LINE = 300
SEARCHED_CHARACTERS = 8000  # at each end of the output

_ONLY_PRINT = ("cd", "ls", "cat", "sed", "awk", "head", "tail", "nl", "grep", "rg", "find", "echo", "wc", "agentmem")
_GIT_PRINTS = [["git", verb] for verb in ("diff", "log", "show", "grep", "status")]
# A hook searches for these after many commands, and plain strings need no compiling.
_SIGNS = (
    *("error:", "error[", "error ts", "err!", "npm error", "exception:", "fatal:", "panic:", "fail:", "failed"),
    *("not found", "no such file", "denied", "refused", "cannot ", "could not ", "unable to ", "timed out"),
)


def errors_of(action: Action, output: str, has_failed: bool | None) -> list[str]:
    """Where the exit code is not known, or is that of `| tail`, the output has to tell whether a command failed."""
    workers = [step for step in action.steps if step.core and not step.is_piped and step.core[0] not in _ONLY_PRINT]
    workers = [step for step in workers if step.core[:2] not in _GIT_PRINTS]
    if not workers:  # `grep` fails when it finds nothing, and `cat` may print another day's errors
        return []
    if has_failed is False and not any(step.is_piped for step in action.steps):
        return []
    return error_lines(output, bool(has_failed))


def error_lines(output: str, has_failed: bool) -> list[str]:
    """Of a command that is known to have failed, the last lines count too."""
    if len(output) > 2 * SEARCHED_CHARACTERS:
        output = f"{output[:SEARCHED_CHARACTERS]}\n{output[-SEARCHED_CHARACTERS:]}"
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)
    lines = [line.strip()[:LONGEST_LINE] for line in output.splitlines()]
    lines = [line for line in dict.fromkeys(lines) if line and not line.lower().startswith("exit code")]
    errors = [line for line in lines if _is_error(line.lower())]
    if has_failed:
        errors += lines[-3:]
    errors = list(dict.fromkeys(errors))
    half = MOST_LINES // 2
    return errors if len(errors) <= MOST_LINES else errors[:half] + errors[-half:]


def _is_error(line: str) -> bool:
    return any(sign in line for sign in _SIGNS) and " 0 failed" not in line
