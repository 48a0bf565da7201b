"""Finding procedures in a conversation or a log entry. One whose purpose cannot be named is not made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from agentmem_cli.capture.command_output import failure_line, success_line
from agentmem_cli.clients.messages import Message, Tool
from agentmem_cli.distill.exchanges import Exchange, exchanges_of
from agentmem_cli.distill.procedures import commands
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.workspace import assets, markdown
from agentmem_cli.workspace.text import one_line

MOST_STEPS, MOST_ISSUES = 8, 3

# The agent lost its way, or its harness stopped it: nothing that the next one will meet.
_SLIP = re.compile(r"(?i)\bcd:|no such file|can't open file|not found: \S*[/:]|permission to use|reject|timed out")
# The tests ran and found a fault: that is the work itself, and no obstacle to it.
_FAILED_TESTS = re.compile(r"\b[1-9]\d*+ fail|AssertionError|failures=|FAIL")


@dataclass(frozen=True, slots=True)
class Issue:
    command: str
    error: str
    fix: list[str]  # what was run in between; if nothing, the working form of the command is the fix


@dataclass(frozen=True, slots=True)
class Procedure:
    source: Source
    turn: Turn  # the last step
    title: str
    steps: list[str]
    verified_by: str = ""
    issues: list[Issue] = field(default_factory=list)
    must_recur: bool = False  # it went smoothly, so it is worth keeping only if it is done again

    @property
    def id(self) -> str:
        """The same for the same steps, whichever tests or files they were given. One fix is one procedure."""
        asset = self.source.asset
        fixes = [command for issue in self.issues for command in issue.fix]
        shapes = map(commands.shape, dict.fromkeys(fixes) or self.steps)
        return assets.new_id("procedure", asset.owner, asset.agent, self.source.project, *shapes)

    @property
    def day(self) -> str:
        return self.source.day_of(self.turn)


def procedures_in(source: Source) -> Iterator[Procedure]:
    if source.asset.kind == "daily":
        yield from _logged(source)
        return
    for exchange in exchanges_of(source):
        runs = [turn for turn in exchange.runs if commands.is_repeatable(turn.message.target)]
        # Work that is still under way would give a new draft with every step.
        routine = _routine(source, runs) if exchange.report else None
        procedure = _hard_won(source, exchange, runs) or routine
        if procedure and procedure.turn.new:
            yield procedure


def _title(command: str) -> str:
    purpose = commands.purpose_of(command)
    return f"{purpose.title} with `{commands.goal(command)}`" if purpose else ""


def _has_worked(message: Message) -> bool:
    if failure_line(message) or re.search(r"(?i)running in (?:the )?background", message.text):
        return False
    is_exit_code_hidden = commands.is_check(message.target) and "|" in message.target
    return bool(success_line(message)) or not is_exit_code_hidden


def _hard_won(source: Source, exchange: Exchange, runs: list[Turn]) -> Procedure | None:
    """The last command that failed and then worked, where what helped was a command and not a change to the code."""
    for end in reversed(range(len(runs))):
        success = runs[end].message
        if not _has_worked(success) or not _title(success.target):
            continue
        goal = commands.goal(success.target)
        attempts = [turn for turn in runs[: end + 1] if commands.goal(turn.message.target) == goal]
        issues = [issue for pair in pairwise(attempts) if (issue := _issue(exchange, *pair))]
        fixes = [command for issue in issues for command in issue.fix]
        steps = list(dict.fromkeys([*fixes, commands.core(success.target)]))
        if issues and len(steps) <= MOST_STEPS:
            verified_by = _verification(runs[end:], steps[-1])
            return Procedure(source, runs[end], _title(success.target), steps, verified_by, issues[-MOST_ISSUES:])
    return None


def _issue(exchange: Exchange, failed: Turn, retried: Turn) -> Issue | None:
    error = failure_line(failed.message)
    if not error or error == failure_line(retried.message):
        return None
    if _SLIP.search(error) or _FAILED_TESTS.search(failed.message.text):
        return None
    between = [
        turn.message for turn in exchange.turns[exchange.turns.index(failed) + 1 : exchange.turns.index(retried)]
    ]
    if any(message.name == Tool.EDIT for message in between):
        return None
    ran = [message for message in between if message.name == Tool.RUN and commands.is_repeatable(message.target)]
    fix = [commands.core(run.target) for run in ran if _has_worked(run) and not commands.is_check(run.target)]
    if not fix and not commands.is_variant(failed.message.target, retried.message.target):
        return None
    return Issue(commands.core(failed.message.target), one_line(error, 200), fix)


def _routine(source: Source, runs: list[Turn]) -> Procedure | None:
    """Two or more steps that end in shipping something. Building and testing, every agent does unprompted."""
    worked = [turn for turn in runs if _has_worked(turn.message)]
    by_shape = {commands.shape(turn.message.target): commands.core(turn.message.target) for turn in worked}
    if not 1 < len(by_shape) <= MOST_STEPS:
        return None
    title = _title(worked[-1].message.target)
    if not title.startswith(("Deploy", "Publish", "Run the migrations")):
        return None
    return Procedure(source, worked[-1], title, list(by_shape.values()), must_recur=True)


def _logged(entry: Source) -> Iterator[Procedure]:
    how = [turn for turn in entry.turns if turn.label == "how"]
    text = "\n".join(turn.message.text for turn in how)
    code = re.finditer(f"{markdown.FENCE.pattern}|{markdown.CODE_SPAN.pattern}", text, re.M)
    lines = [line.strip() for found in code for line in (found["content"] or found["code"] or "").split("\n")]
    steps = [line for line in lines if " " in line and commands.is_repeatable(line)]
    outcome = next((turn.message.text for turn in entry.turns if turn.label == "outcome"), "")
    if "flush" in entry.tags or outcome.lower().startswith("fail"):  # a flush copies its session, which is read itself
        return
    if 1 < len(steps) <= MOST_STEPS and how[-1].new and (title := entry.title or _title(steps[-1])):
        yield Procedure(entry, how[-1], one_line(title.rstrip(".?!:"), 80), steps, one_line(outcome, 200))


def _verification(runs: list[Turn], last_step: str) -> str:
    for turn in runs:
        printed, command = success_line(turn.message), commands.core(turn.message.target)
        if printed:
            subject = "The last step" if command == last_step else f"{markdown.code_block(command, 'sh')}\nIt"
            return f"{subject} printed:\n{markdown.code_block(one_line(printed, 200), 'text')}"
    return ""
