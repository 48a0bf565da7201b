"""Taking back a run. The journal holds paths, hashes and a few fields, and never the text of a memory."""

import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agentmem_cli.distill import summaries
from agentmem_cli.distill.pending import undone_mark
from agentmem_cli.distill.report import Report
from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.view import View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest

KEPT_RUNS = 20


@dataclass
class Journal:
    """What one run did, in however many commits."""

    created: list[str] = field(default_factory=list)
    fields: dict[str, dict[str, object]] = field(default_factory=dict)  # by path, as they were before the run
    marks: dict[str, list[str]] = field(default_factory=dict)  # added to the ledger, by source
    states: dict[str, str] = field(default_factory=dict)  # a hash of each file as the run left it
    run: str = field(default_factory=lambda: os.urandom(8).hex())

    def save(self, view: View, change: Change) -> None:
        touched = [*self.created, *self.fields]
        self.states |= {path: _state(change, path) for path in change.paths if path in touched}
        if touched:
            others = [run for run in _runs(view) if run.get("run") != self.run]
            write_state(_file(view), {"runs": [*others, asdict(self)][-KEPT_RUNS:]})


def undo(view: View) -> Report:
    """Remove what the last run made, put back what it changed, and leave its input for a person to distill again."""
    runs = _runs(view)
    if not runs:
        raise AgentmemError("there is no distill run to undo")
    journal, report = Journal(**runs.pop()), Report()
    with view.workspace.change("Undo the last distill") as change:
        for path, state in sorted(journal.states.items()):
            if change.read_bytes(path) is None:
                continue
            if _state(change, path) != state:
                report.problems.append(f"{path} has changed since, and stays")
            elif path in journal.created:
                change.delete(path)
                report.removed.append(path)
            else:
                change.edit(path, journal.fields[path])
                report.restored.append(path)
        for source, marks in journal.marks.items():
            path = ledger.path_of(ledger.DISTILLED, source)
            kept = set((change.read(path) or "").split()).difference(marks)
            change.write(path, "".join(f"{mark}\n" for mark in sorted(kept.union(map(undone_mark, marks)))))
        report.sources = len(journal.marks)
        report.summaries = summaries.refresh(view, own_only=True)
        change.save()
        write_state(_file(view), {"runs": runs})
    return report


def _state(change: Change, path: str) -> str:
    """The file but for its version, which undoing a later run has raised."""
    return digest(re.sub(r"(?m)^version: .*$", "", change.read(path) or ""))


def _runs(view: View) -> list[dict[str, Any]]:
    return list(read_state(_file(view)).get("runs", []))


def _file(view: View) -> Path:
    # A person can undo what the default agent's background runs did, since both write to the same memory.
    return view.workspace.state / f"distill-runs-{digest(view.viewer.user, view.viewer.named_agent)}.json"
