"""Judging again what the first release distilled, which on real conversations was mostly junk. Nothing is deleted."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from agentmem_cli.capture import prompt_templates
from agentmem_cli.clients.messages import Message
from agentmem_cli.distill.builtin import extractor
from agentmem_cli.distill.builtin.habits import Habits
from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.edits import Edit, is_unreviewed
from agentmem_cli.distill.pending import sources_in
from agentmem_cli.distill.procedures.find import procedures_in
from agentmem_cli.distill.report import Report
from agentmem_cli.distill.save import save
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.distill.undo import Journal
from agentmem_cli.index import analysis
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.text import digest

REASON = "judged again by `distill --recheck`"


def recheck(handle: WorkspaceHandle, dry_run: bool = False) -> Report:
    handle.actor().require_person("recheck memory")
    with handle.workspace.change("", dry_run) as change:
        report = handle.read(lambda view: save(view, change, _edits(view), {}, Journal()))
    _due_file(handle).unlink(missing_ok=True)
    return report


def is_due(handle: WorkspaceHandle) -> bool:
    """Whether a recheck has anything to judge. Every distill asks, so the answer is kept until the next recheck."""
    if handle.agent:
        return False
    state = read_state(_due_file(handle))
    if not state:
        state = {"due": bool(handle.read(lambda view: next(_unchecked(view), None)))}
        write_state(_due_file(handle), state)
    return bool(state["due"])


def unchecked(view: View) -> list[Asset]:
    """The atoms and procedures that the first release distilled, and that no person has touched."""
    return list(_unchecked(view))


def _unchecked(view: View) -> Iterator[Asset]:
    touched = None
    for asset in view.derived_without(Scope.everything("atom", "procedure"), "extractor"):
        if _is_unchecked(view, asset):
            if touched is None:
                touched = _touched_by_a_person(view)
            if asset.path not in touched and asset.id not in touched:
                yield asset


def _due_file(handle: WorkspaceHandle) -> Path:
    return handle.workspace.state / f"recheck-{digest(handle.user)}.json"


def _is_unchecked(view: View, asset: Asset) -> bool:
    if asset.fields.get("extractor") or asset.owner != view.viewer.user:
        return False
    if asset.kind == "atom":
        return asset.status in ("active", "draft", "superseded") and is_unreviewed(asset)
    # Only a person makes a procedure current.
    return asset.status == "draft" and bool(asset.sources) and "last_tested" in asset.fields and not asset.team


def _touched_by_a_person(view: View) -> set[str]:
    """Paths and ids. The first release left no field on approving or restoring, so the history has to tell."""
    touched = {name for loadout in view.assets(Scope.everything("loadout")) for name in loadout.list_field("equip")}
    touched.update(view.uses())
    if view.workspace.commits:
        by_a_person = ("--invert-grep", "--grep=^Distill:", "--grep=^Undo the last distill", "--diff-filter=M")
        changes = History(view.workspace.root).changes(
            *by_a_person, paths=[kinds.FOLDERS["atom"], kinds.FOLDERS["procedure"]]
        )
        touched.update(change.path for change in changes)
    return touched


def _edits(view: View) -> list[Edit]:
    edits = {asset.id: Edit(asset) for asset in unchecked(view)}
    candidates, titles = _distill_again(view, [edit.asset for edit in edits.values()])
    for edit in edits.values():
        edit.changes["extractor"] = extractor.NAME
    junk: dict[str, Edit] = {}
    for edit in sorted(edits.values(), key=lambda edit: edit.last_said):
        # An order such as "Set it to 500" is worth keeping only if what it replaced was.
        replaced_a_fact = any(older not in junk for older in edit.asset.supersedes)
        if not _holds_up(edit.asset, candidates, titles, replaced_a_fact):
            junk[edit.asset.id] = edit
    for edit in junk.values():
        edit.archive(REASON)
    for edit in junk.values():
        if edit.asset.status == "active":
            _restore_predecessors(view, edit.asset, edits)
    return list(edits.values())


def _restore_predecessors(view: View, junk: Asset, edits: dict[str, Edit]) -> None:
    """What a junk atom pushed out is current again, unless that is junk too."""
    for older in filter(None, map(view.find, junk.supersedes)):
        edit = edits.setdefault(older.id, Edit(older))
        if edit.status == "superseded" and not older.team and len(view.successors(older)) == 1:
            edit.changes["status"] = "active"


def _distill_again(view: View, assets: list[Asset]) -> tuple[dict[str, list[Candidate]], dict[str, str]]:
    """What today's extractor finds in their sources: candidates by file, and the titles of procedures by id."""
    paths = {source.partition("#")[0] for asset in assets for source in asset.sources}
    files = sorted(filter(None, map(view.find, paths)), key=lambda file: (file.date, file.path))
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    titles: dict[str, str] = {}
    habits, templates = Habits(), prompt_templates.find(view.workspace)
    for file in files:
        for source in sources_in(file, lambda _: True, templates):
            candidates[file.path] += extractor.extract(source, habits)
            titles |= {procedure.id: procedure.title for procedure in procedures_in(source)}
    return dict(candidates), titles


def _holds_up(
    asset: Asset, candidates: dict[str, list[Candidate]], titles: dict[str, str], replaced_a_fact: bool
) -> bool:
    if asset.kind == "procedure":
        return asset.title == f"Procedure: {titles.get(asset.id)}"
    paths = [path for source in asset.sources if (path := source.partition("#")[0]) in candidates]
    found = [candidate for path in paths for candidate in candidates[path]]
    if not paths:  # conversations are not in git, so another clone has only the atom's own words
        turn = Turn("m1", Message("user", asset.text), "", new=True)
        found = extractor.extract(Source(asset, asset.project, asset.task, [turn]), Habits())
    found = [candidate for candidate in found if not candidate.only_as_change or replaced_a_fact]
    words = set(analysis.terms(asset.text))
    for candidate in found:
        theirs = set(analysis.terms(candidate.text))
        if (asset.status == "draft" or not candidate.doubt) and len(words & theirs) >= 0.6 * len(words | theirs):
            return True
    return False
