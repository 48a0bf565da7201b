import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from agentmem_cli.cli import context, output, proposals
from agentmem_cli.errors import UsageError
from agentmem_cli.team import checks
from agentmem_cli.team.findings import Finding, errors


def command(
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="A checkout of a team's repository, if you are not in it.")
    ] = None,
    base: Annotated[str | None, Option(metavar="REF", help="Judge the changes since this git revision.")] = None,
    staged: Annotated[bool, Option("--staged", help="Check what is about to be committed.")] = False,
    author: Annotated[
        str | None, Option(metavar="LOGIN", help="Who proposes it, as the git host knows. For CI.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    as_json: context.Json = False,
) -> None:
    """Check the team's repository that you are in, or else your workspace. It exits 1 if it finds an error.

    Example: `agentmem check --base origin/main`
    """
    place = folder or Path(context.chosen.get("workspace", "."))
    findings: Sequence[Finding]
    if top := checks.team_checkout(place, base):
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
    output.note(f"{output.counted(faults, 'error')}, {output.counted(len(findings) - faults, 'warning')}.")
    if faults or (strict and findings):
        raise Exit(1)


def _annotation(finding: Finding) -> str:
    path = finding.path.replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    message = finding.message.replace("%", "%25")
    return f"::{finding.severity} file={path},line={finding.line},title={finding.rule}::{message}"
