"""Drafting procedures from commands that were hard-won, repeated, or logged as the way to do something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from agentmem_cli.clients.messages import Tool
from agentmem_cli.distill import commands
from agentmem_cli.distill.sentences import sentences
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.workspace import assets, kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.text import one_line, slug

MOST_STEPS, MOST_ISSUES = 8, 3

# The agent lost its way, or its harness stopped it: nothing that the next one will meet.
_SLIP = re.compile(r"(?i)\bcd:|no such file|can't open file|not found: \S*[/:]|permission to use|rejected|timed out")


@dataclass(frozen=True, slots=True)
class Issue:
    command: str
    error: str
    fix: list[str]  # what was run in between; if nothing, the working form of the command is the fix


@dataclass(frozen=True, slots=True)
class Procedure:
    source: Source
    turn: Turn  # the last step
    request: str
    steps: list[str]
    verified_by: str = ""
    issues: list[Issue] = field(default_factory=list)
    must_recur: bool = False  # it went smoothly, so it is worth keeping only if it is done again

    @property
    def id(self) -> str:
        """The same for the same steps, whichever tests or files they were given."""
        asset = self.source.asset
        return assets.new_id(
            "procedure", asset.owner, asset.agent, self.source.project, *map(commands.shape, self.steps)
        )

    @property
    def day(self) -> str:
        return self.source.time_of(self.turn)[:10]


def found_in(source: Source) -> Iterator[Procedure]:
    if source.asset.kind == "daily":
        yield from _logged(source)
        return
    starts = [n for n, turn in enumerate(source.turns) if turn.message.role == "user"] or [0]
    written = {_name(turn.message.target) for turn in source.turns if turn.message.name == Tool.EDIT}
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        work = source.turns[start:end]
        runs = [turn for turn in work if turn.message.name == Tool.RUN and _is_step(turn.message.target, written)]
        if any(turn.new for turn in runs):
            said = sentences(work[0].message.text) if work[0].message.role == "user" else []
            request = said[0].text if said and not said[0].pasted and len(said[0].text.split()) > 2 else ""
            procedure = _hard_won(source, request, runs) or _routine(source, request, runs)
            # Work that is still under way would give a new draft with every step.
            if (
                procedure
                and procedure.turn.new
                and (end or not procedure.must_recur or work[-1].message.role != "tool")
            ):
                yield procedure


def _name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _is_step(command: str, written: set[str]) -> bool:
    """Not if it needs a throwaway file from this conversation. Tests in their own folder are there to stay."""
    names = {_name(word.partition("::")[0]) for word in command.split() if not re.search(r"\btest(?:s|ing)/", word)}
    is_scratch = commands.runs_scratch(command) or any(map(commands.is_scratch, names & written))
    return commands.is_repeatable(command) and not is_scratch


def _hard_won(source: Source, request: str, runs: list[Turn]) -> Procedure | None:
    """The last command that failed and then worked, where what helped was a command and not a change to the code."""
    for end in reversed(range(len(runs))):
        success = runs[end].message
        if not commands.has_worked(success):
            continue
        issues, steps, goal = list[Issue](), list[str](), commands.goal(success.target)
        attempts = [n for n in range(end + 1) if commands.goal(runs[n].message.target) == goal]
        for failed, retried in pairwise(attempts):
            before, after = runs[failed].message, runs[retried].message
            error = commands.error_in(before)
            between = (turn.message for turn in runs[failed + 1 : retried])
            fix = [
                commands.core(m.target) for m in between if commands.has_worked(m) and not commands.is_check(m.target)
            ]
            is_mended = error and error != commands.error_in(after) and not _SLIP.search(error)
            if (
                is_mended
                and (fix or commands.is_variant(before.target, after.target))
                and not commands.is_test_failure(before)
            ):
                issues.append(Issue(commands.core(before.target), one_line(error, 200), fix))
                steps += fix
        steps = list(dict.fromkeys([*steps, commands.core(success.target)]))
        verified_by = _verification(runs[end:], steps[-1])
        unproved = "|" in success.target or commands.is_check(success.target)
        # A success that nothing bears out may be a failure that a pipe has hidden.
        if issues and len(steps) <= MOST_STEPS and (verified_by or not unproved):
            return Procedure(source, runs[end], request, steps, verified_by, issues[-MOST_ISSUES:])
    return None


def _routine(source: Source, request: str, runs: list[Turn]) -> Procedure | None:
    worked = [turn for turn in runs if commands.has_worked(turn.message)]
    steps = {commands.shape(turn.message.target): commands.core(turn.message.target) for turn in worked}
    doing = [step for step in steps.values() if not commands.is_check(step) and " install " not in f"{step} "]
    if len(doing) < 2 or len(steps) > MOST_STEPS:
        return None
    return Procedure(source, worked[-1], request, list(steps.values()), _verification(worked[-1:], ""), must_recur=True)


def _logged(source: Source) -> Iterator[Procedure]:
    how = [turn for turn in source.turns if turn.label == "how"]
    text = "\n".join(turn.message.text for turn in how)
    found = re.findall(r"(?s)(?<!`)```[^\n]*+\n(.*?)\n *+```|`([^`\n]++)`", text)
    lines = [line.strip() for block, span in found for line in (block or span).split("\n")]
    steps = [line for line in lines if " " in line and commands.is_repeatable(line)]
    outcome = next((turn.message.text for turn in source.turns if turn.label == "outcome"), "")
    is_copy = "flush" in source.tags  # of a session, which is read itself
    if 1 < len(steps) <= MOST_STEPS and how[-1].new and not is_copy and not outcome.lower().startswith("fail"):
        yield Procedure(source, how[-1], source.title, steps, one_line(outcome, 200))


def _verification(runs: list[Turn], last_step: str) -> str:
    for message in (turn.message for turn in runs):
        printed, command = commands.passed_in(message), commands.core(message.target)
        is_quiet_check = commands.is_check(command) and not commands.mentions_error(message)
        if commands.has_worked(message) and (printed or is_quiet_check):
            how = "The last step" if command == last_step else f"{code_block(command, 'sh')}\nIt"
            return f"{how} printed:\n{code_block(one_line(printed, 200), 'text')}" if printed else f"{how} succeeded."
    return ""


def as_asset(procedure: Procedure, citations: list[str]) -> Asset:
    source, goal = procedure.source, commands.goal(procedure.steps[-1])
    title = one_line(procedure.request.rstrip(".?!:"), 80) or f"Get `{goal}` to run"
    sections = {
        "Steps": code_block("\n".join(procedure.steps), "sh"),
        "Verification": procedure.verified_by,
        "Common issues": "\n\n".join(dict.fromkeys(map(_issue, procedure.issues))),
    }
    body = "\n\n".join([f"# Procedure: {title}", *(f"## {name}\n{text}" for name, text in sections.items() if text)])
    fields: dict[str, object] = {"id": procedure.id, "kind": "procedure", "owner": source.asset.owner}
    fields |= {"agent": source.asset.agent, "project": source.project, "task": source.task, "version": 1}
    fields |= {"status": "draft", "visibility": "private", "date": procedure.day, "sources": citations}
    fields |= {"description": one_line(f"{title}: {'; '.join(procedure.steps)}", 200), "last_tested": procedure.day}
    path = f"{kinds.FOLDERS['procedure']}/{slug(title)}-{procedure.id.removeprefix('procedure-')}.md"
    return Asset(path, procedure.id, "procedure", source.asset.owner, body, status="draft", fields=fields)


def _issue(issue: Issue) -> str:
    failure = code_block(f"$ {issue.command}\n{issue.error}", "text")
    if issue.fix:
        return f"{failure}\nFirst run:\n{code_block(chr(10).join(issue.fix), 'sh')}"
    return f"{failure}\nUse the form under Steps instead."
