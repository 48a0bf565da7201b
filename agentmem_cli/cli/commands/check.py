import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from agentmem_cli.cli import context, output, proposals
from agentmem_cli.errors import UsageError
from agentmem_cli.team import checks
from agentmem_cli.team.findings import WARNING, Finding, errors
from agentmem_cli.team.in_repo import checks as in_repo_checks
from agentmem_cli.team.in_repo.repository import SETTINGS, CodeRepository


def command(
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="A checkout with a team's memory, if you are not in it.")
    ] = None,
    base: Annotated[str | None, Option(metavar="REF", help="Judge the changes since this git revision.")] = None,
    staged: Annotated[bool, Option("--staged", help="Check what is about to be committed.")] = False,
    author: Annotated[
        str | None, Option(metavar="LOGIN", help="Who proposes it, as the git host knows. For CI.")
    ] = None,
    fix: Annotated[
        bool, Option("--fix", help="First make AGENTS.md, the skills and the rule files match .agentmem/.")
    ] = False,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    as_json: context.Json = False,
) -> None:
    """Check the team's memory in this repository, or else your workspace. It exits 1 if it finds an error.

    Example: `agentmem check --base origin/main`
    """
    place = folder or Path(context.chosen.get("workspace", "."))
    findings: Sequence[Finding]
    repository = CodeRepository.holding(place)
    if repository and repository.has_team and (folder or "workspace" not in context.chosen):
        for path in in_repo_checks.fix(repository) if fix else ():
            output.note(f"Updated {path}.", "green")
        findings = in_repo_checks.of_repository(repository, base, staged)
    elif fix:
        raise UsageError(f"--fix is for a code repository with a team in it, and there is no {SETTINGS} here")
    elif top := checks.team_checkout(place, base):
        findings = checks.of_checkout(top, base, author, staged)
    elif folder or staged or author:
        raise UsageError(f"{place.resolve()} is not in a team's repository: there is no team.yaml")
    else:
        findings = context.memory().teams.check(base)
    if as_json:
        output.as_json(findings)
    elif os.environ.get("GITHUB_ACTIONS") == "true":
        for finding in findings:
            output.out(_annotation(finding))
    else:
        proposals.show_findings(findings)
    faults = len(errors(findings))
    warnings = sum(finding.severity == WARNING for finding in findings)
    output.note(f"{output.counted(faults, 'error')}, {output.counted(warnings, 'warning')}.")
    if faults or (strict and warnings):
        raise Exit(1)


def _annotation(finding: Finding) -> str:
    path = finding.path.replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    message = finding.message.replace("%", "%25")
    return f"::{finding.severity} file={path},line={finding.line},title={finding.rule}::{message}"
