from pathlib import Path

from typer import Exit

from agentmem_cli.cli import context, output
from agentmem_cli.connections.doctor import Finding, of_machine
from agentmem_cli.errors import AgentmemError, BrokenFileError

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


def command(as_json: context.Json = False) -> None:
    """Check the workspace, the index, each connection and the extras, and name each fix. Exits 1 on an error.

    Example: `agentmem doctor`
    """
    try:
        memory = context.memory()
    except AgentmemError as error:
        fix = "mend that line by hand" if isinstance(error, BrokenFileError) else "agentmem init"
        findings = [Finding("workspace", "error", str(error), fix), *of_machine(Path.cwd())]
    else:
        findings = memory.live.clients.doctor()
    if as_json:
        output.as_json(findings)
    else:
        for finding in findings:
            _print(finding)
    if any(finding.status == "error" for finding in findings):
        raise Exit(1)


def _print(finding: Finding) -> None:
    output.out((f"{finding.status:9}", _STYLES[finding.status]), (f"{finding.check:13}", "cyan"), finding.message)
    if finding.fix:
        output.out((f"{'':22}fix: {finding.fix}", "bold"))
