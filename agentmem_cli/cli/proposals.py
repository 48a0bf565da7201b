"""What the team verbs have in common: their options, and showing and sending a proposal."""

from collections.abc import Sequence
from textwrap import indent
from typing import Annotated

from typer import Option

from agentmem_cli.cli import output
from agentmem_cli.memory import Memory
from agentmem_cli.team.descriptions import condensed
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.findings import Finding
from agentmem_cli.team.propose import Preview

Team = Annotated[str | None, Option("--team", metavar="NAME", help="Which team, if you are in several.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be sent, and send nothing.")]

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}
_COLOURS = {"added": "green", "changed": "yellow", "retired": "red", "removed": "red"}


def show_changes(changes: Sequence[Effect], in_full: bool) -> None:
    for change in changes:
        successor = f"  replaced by {change.replaced_by}" if change.replaced_by else ""
        summary = "" if in_full and change.text else f"  {change.summary}".rstrip()
        head = ((change.action.ljust(8), _COLOURS[change.action]), f"{change.kind} ", (change.id, "cyan"))
        output.out(*head, summary, (successor, "dim"), ("  audience widened" if change.widened else "", "mark"))
        if change.guard:
            output.out((f"    GUARD: it {change.guard}", "mark"))
        if not in_full:
            continue
        if change.diff and not change.widened:
            output.diff(change.diff)
        elif change.text:
            output.out(indent(change.text, "    "))
            if change.diff:
                output.diff(change.diff)
        evidence = [f"evidence: {change.evidence}"] if change.evidence else []
        audience = [f"visible to {change.audience}"] if change.audience else []
        for fact in (*evidence, *change.details, *audience):
            output.out((indent(fact, "    "), "dim"))


def show_findings(findings: Sequence[Finding]) -> None:
    for finding in findings:
        output.out((f"{finding.severity}: ", _SEVERITY_COLOURS[finding.severity]), str(finding))


def show_preview(preview: Preview) -> None:
    for path, text in preview.files.items():
        output.out((f"{preview.team}: {path}", "cyan"), " is removed" if text is None else "")
        output.out(indent(text or "", "    "))
    if preview.generated:
        output.out(("Generated from that:", "cyan"))
        output.out(indent("\n".join(preview.generated), "    "))
    if not preview.work_tree:
        output.out((f"On the branch {preview.branch}, described as:", "cyan"))
        output.out(indent(f"{preview.title}\n{condensed(preview.description)}", "    "))
    show_findings(preview.findings)


def send(memory: Memory, preview: Preview, dry_run: bool, confirmed: bool, as_json: bool) -> None:
    """Show everything that would be sent. Then, unless this is a dry run, ask and send it."""
    if preview.files and not as_json:
        show_preview(preview)
    for note in preview.notes:
        output.note(note)
    outcome = {}
    question = f"Write this into {preview.work_tree}?" if preview.work_tree else f"Propose this to {preview.team}?"
    if not preview.files:
        output.note(f"There is nothing to propose: {preview.team} has all of this as it is.", "")
    elif dry_run or not output.confirm(question, confirmed):
        output.note("Nothing was written." if preview.work_tree else "Nothing was sent.", "")
    elif preview.work_tree:
        output.note(f"Written into {preview.work_tree}. {memory.teams.propose(preview).next_step}", "green")
    else:
        proposed = memory.teams.propose(preview)
        outcome = {"id": proposed.id, "branch": proposed.branch, "url": proposed.url or None}
        output.note(f"Proposed to {proposed.team}, on the branch {proposed.branch}. {proposed.next_step}", "green")
    if as_json:
        output.as_json({"id": None, "url": None} | preview.to_json() | outcome)
