"""Fitting drafted procedures to those that exist, and noticing a routine the second time it is done."""

from agentmem_cli.distill import procedures
from agentmem_cli.distill.procedures import Procedure
from agentmem_cli.distill.reconciling import MOST_SOURCES, Record
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.files import read_state, write_state

MOST_REMEMBERED = 5000


def reconciled(view: View, found: list[Procedure], forgotten: set[str], dry_run: bool) -> list[Record]:
    """One that exists gains a source and a later `last_tested`. Its text, which may have been edited, stays."""
    if not found:
        return []
    known = view.assets(Scope.everything("procedure"))
    records = {asset.id: Record(asset) for asset in known if not asset.team}
    sightings_path = view.workspace.state / "routines.json"
    sightings = read_state(sightings_path)  # where each routine was first seen
    for procedure in sorted(found, key=lambda procedure: procedure.day):
        citation = procedure.source.cite(procedure.turn)
        if record := records.get(procedure.id):
            if len(record.listed("sources")) < MOST_SOURCES and not record.asset.problem:
                record.add("sources", citation)
            if procedure.day > str(record.asset.fields.get("last_tested", "")) and not record.asset.problem:
                record.changes["last_tested"] = procedure.day
        elif ledger.fingerprint(procedure.id) not in forgotten:
            first = sightings.setdefault(procedure.id, citation) if procedure.must_recur else citation
            if not procedure.must_recur or first.partition("#")[0] != procedure.source.asset.path:
                asset = procedures.as_asset(procedure, list(dict.fromkeys([first, citation])))
                records[procedure.id] = Record(asset, is_new=True)
    if not dry_run:
        write_state(sightings_path, dict(list(sightings.items())[-MOST_REMEMBERED:]))
    return list(records.values())
