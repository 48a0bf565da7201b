"""Taking back a run. The journal holds paths, hashes and a few fields, and never the text of a memory."""

import re
from pathlib import Path
from typing import Any

from agentmem_cli.distill import summaries
from agentmem_cli.distill.report import Report
from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest

KEPT_RUNS = 20


class Journal:
    """What one run did."""

    def __init__(self) -> None:
        self.created: list[str] = []
        self.fields: dict[str, dict[str, object]] = {}  # by path, as they were
        self.marks: dict[str, list[str]] = {}  # by source

    def save(self, view: View, change: Change) -> None:
        if self.created or self.fields:
            states = {path: _state(change, path) for path in [*self.created, *self.fields]}
            run = {"created": self.created, "fields": self.fields, "marks": self.marks, "states": states}
            write_state(_file(view), {"runs": [*_runs(view), run][-KEPT_RUNS:]})


def undo(handle: WorkspaceHandle) -> Report:
    """Remove what the last run made, put back what it changed, and leave its input pending again."""
    return handle.write(_undo)


def _undo(view: View) -> Report:
    if not (runs := _runs(view)):
        raise AgentmemError("there is no distill run to undo")
    run, report = runs.pop(), Report()
    with view.workspace.change("Undo the last distill") as change:
        intact = {path for path, state in run["states"].items() if _state(change, path) == state}
        report.problems = [
            f"{path} has changed since, and stays"
            for path in run["states"]
            if path not in intact and change.read_bytes(path) is not None
        ]
        for path in sorted(intact):
            if path in run["created"]:
                change.delete(path)
                report.removed.append(path)
            else:
                change.edit(path, run["fields"][path])
                report.restored.append(path)
        for source, marks in run["marks"].items():
            path, undone = ledger.path_of(ledger.DISTILLED, source), set(marks)
            if left := [mark for mark in (change.read(path) or "").split() if mark not in undone]:
                change.write(path, "".join(f"{mark}\n" for mark in left))
            else:
                change.delete(path)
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
