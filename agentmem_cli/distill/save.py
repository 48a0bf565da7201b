"""Writing what a run has decided: its edits, the ledger and the summaries, as one commit."""

from collections.abc import Iterable, Mapping

from agentmem_cli.distill import summaries
from agentmem_cli.distill.edits import Edit
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.undo import Journal
from agentmem_cli.index.view import View
from agentmem_cli.workspace import assets, frontmatter, ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.text import counted


def save(view: View, change: Change, edits: Iterable[Edit], marks: Mapping[str, list[str]], journal: Journal) -> Report:
    """`marks` are those of the turns that were read, by source. In a dry run the report holds the diff instead."""
    report = Report()
    for edit in edits:
        if edit.is_new or edit.changes:
            _count(report, edit, _write(change, journal, edit))
    for source, read in marks.items():
        added = set(read) - ledger.distilled(view.workspace.root, source)
        ledger.record(change, ledger.DISTILLED, source, added)
        journal.marks.setdefault(source, []).extend(added)
    report.summaries = summaries.refresh(view, own_only=True)
    change.message = _subject(report)
    if change.dry_run:
        report.diff = change.diff()
    else:
        change.save()
        journal.save(view, change)
    return report


def _write(change: Change, journal: Journal, edit: Edit) -> Asset:
    asset = edit.asset
    if edit.is_new:
        fields = {name: value for name, value in (asset.fields | edit.changes).items() if value}
        change.write(asset.path, frontmatter.compose(fields, asset.text))
        journal.created.append(asset.path)
    else:
        change.edit(asset.path, edit.changes)
        before = {name: asset.fields.get(name) for name in edit.changes}
        journal.fields[asset.path] = before | journal.fields.get(asset.path, {})
    return assets.parse(asset.path, change.read(asset.path) or "", change.workspace.owner)


def _count(report: Report, edit: Edit, written: Asset) -> None:
    if not edit.is_new and written.status == edit.asset.status:
        return
    if written.status == "archived":
        report.archived.append(written)
    elif written.kind == "procedure":
        report.procedures.append(written)
    elif written.status == "draft":
        report.drafts.append(written)
    elif written.status == "superseded":
        report.superseded.append(written)
    else:
        report.atoms.append(written)


def _subject(report: Report) -> str:
    made = {"atom": report.atoms, "draft": report.drafts, "procedure": report.procedures}
    counts = [counted(len(found), noun) for noun, found in made.items() if found]
    if report.archived:
        counts.append(f"{len(report.archived):,} archived")
    return f"Distill: {', '.join(counts) or 'no new atoms'}"
