"""What `check` reports. A finding says where to look, and never quotes a secret or a text that some may not read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import line_at, one_line

ERROR, WARNING = "error", "warning"
NOTICE = "notice"  # for a reviewer to see. It is no fault, so not even `--strict` fails on it.


@dataclass(frozen=True, slots=True, order=True)
class Finding:
    path: str
    line: int
    rule: str
    message: str
    severity: str = ERROR

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message} [{self.rule}]"


def for_report(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted, without duplicates, and redacted: even a file's name may hold a secret."""
    clean = (replace(one, path=one_line(redact(one.path)), message=one_line(redact(one.message))) for one in findings)
    return sorted(set(clean))


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == ERROR]


def line_of(text: str, field: str) -> int:
    found = re.search(rf"(?im)^[ \t]*+{field}[ \t]*+:", text)
    return line_at(text, found.start()) if found else 1
