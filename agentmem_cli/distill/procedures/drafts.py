"""Procedures as drafts in the workspace. One that exists gains a source, and a routine waits for its second time."""

from agentmem_cli.distill.edits import Edit, new_asset
from agentmem_cli.distill.procedures.find import Issue, Procedure
from agentmem_cli.index.view import View
from agentmem_cli.workspace import kinds, ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.markdown import code_block
from agentmem_cli.workspace.text import one_line, slug

MOST_ROUTINES = 5000


def edits_for(view: View, found: list[Procedure], dry_run: bool) -> list[Edit]:
    if not found:
        return []
    forgotten = ledger.forgotten(view.workspace.root)
    routines_file = view.workspace.state / "routines.json"
    first_seen = read_state(routines_file)  # a citation for each routine
    edits: dict[str, Edit] = {}
    for procedure in sorted(found, key=lambda procedure: procedure.day):
        citation = procedure.source.cite(procedure.turn)
        if procedure.id not in edits and (known := view.find(procedure.id)):
            edits[procedure.id] = Edit(known)
        if procedure.id in edits:
            _note_use(edits[procedure.id], citation, procedure.day)
        elif ledger.fingerprint(procedure.id) in forgotten:
            continue
        elif not procedure.must_recur:
            edits[procedure.id] = Edit(_as_asset(procedure, [citation]), is_new=True)
        else:
            first = first_seen.setdefault(procedure.id, citation)
            if first.partition("#")[0] != procedure.source.asset.path:
                edits[procedure.id] = Edit(_as_asset(procedure, [first, citation]), is_new=True)
    if not dry_run:
        write_state(routines_file, dict(list(first_seen.items())[-MOST_ROUTINES:]))
    return list(edits.values())


def _note_use(edit: Edit, citation: str, day: str) -> None:
    """Its text, which a person may have changed, stays."""
    if edit.asset.team or edit.asset.problem:
        return
    edit.add_source(citation)
    if day > str(edit.field("last_tested") or ""):
        edit.changes["last_tested"] = day


def _as_asset(procedure: Procedure, citations: list[str]) -> Asset:
    sections = {
        "Steps": code_block("\n".join(procedure.steps), "sh"),
        "Verification": procedure.verified_by,
        "Common issues": "\n\n".join(dict.fromkeys(map(_describe, procedure.issues))),
    }
    written = [f"## {name}\n{text}" for name, text in sections.items() if text]
    source = procedure.source
    fields = {
        "id": procedure.id,
        "kind": "procedure",
        "owner": source.asset.owner,
        "agent": source.asset.agent,
        "project": source.project,
        "task": source.task,
        "version": 1,
        "status": "draft",
        "visibility": "private",
        "date": procedure.day,
        "sources": citations,
        "description": one_line(f"{procedure.title}: {'; '.join(procedure.steps)}", 200),
        "last_tested": procedure.day,
        "extractor": "builtin",
    }
    name = f"{slug(procedure.title)}-{procedure.id.removeprefix('procedure-')}"
    body = "\n\n".join([f"# Procedure: {procedure.title}", *written])
    return new_asset(f"{kinds.FOLDERS['procedure']}/{name}.md", fields, body)


def _describe(issue: Issue) -> str:
    failure = code_block(f"$ {issue.command}\n{issue.error}", "text")
    if not issue.fix:
        return f"{failure}\nUse the form under Steps instead."
    fix = code_block("\n".join(issue.fix), "sh")
    return f"{failure}\nFirst run:\n{fix}"
