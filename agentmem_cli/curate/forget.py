"""Forgetting an asset: its file, what was derived from it, and the lines that it cites."""

from dataclasses import dataclass

from agentmem_cli.capture import daily, sessions
from agentmem_cli.curate.why import SHORTEST_QUOTED_LINE, quoted_lines, sources_of
from agentmem_cli.index.view import Scope, View
from agentmem_cli.search.query import folded
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.text import one_line

QUOTE_START = 40  # characters that identify a quote


@dataclass(frozen=True, slots=True)
class Forgotten:
    assets: list[Asset]  # those that were named, then those derived from them alone
    paths: list[str]  # of every file that was deleted
    shared_with: list[str]  # teams, whose copies are untouched


def forget(view: View, *references: str) -> Forgotten:
    view.actor.require_person("forget")
    named = [view.own(reference) for reference in references]
    with view.workspace.change(f"Forget {', '.join(asset.id for asset in named)}") as change:
        gone = with_derived(view, *named)
        paths = [path for asset in gone for path in files_of(view, asset)]
        for asset in gone:
            ledger.record(change, ledger.FORGOTTEN, asset.path, _fingerprints(view, asset))
        for path in paths:
            change.delete(path)
        for session in (asset for asset in gone if asset.kind == "session"):
            _remove_flushed(view, change, session)
        _unlink(view, change, gone)
        _narrow_topics(view, change, gone)
    return Forgotten(gone, paths, sorted({team for asset in gone for team in asset.list_field("shared")}))


def with_derived(view: View, *named: Asset) -> list[Asset]:
    gone = {asset.path: asset for asset in named}
    for asset in (queue := list(named)):
        for derived in view.citing(asset.path):
            if derived.path not in gone and not derived.team and not _other_sources(derived, gone):
                gone[derived.path] = derived
                queue.append(derived)
    return list(gone.values())


def _other_sources(asset: Asset, gone: dict[str, Asset]) -> list[str]:
    return [source for source in asset.sources if source.partition("#")[0] not in gone]


def files_of(view: View, asset: Asset) -> list[str]:
    if asset.kind != "skill" or not asset.path.endswith("/SKILL.md"):
        return [asset.path]
    root = view.workspace.root
    folder = (root / asset.path).parent
    return [file.relative_to(root).as_posix() for file in folder.rglob("*") if file.is_file() and not file.is_symlink()]


def _fingerprints(view: View, asset: Asset) -> set[str]:
    if asset.kind == "session":
        return {sessions.forgotten_mark(str(asset.fields.get("session", asset.name)))}
    if asset.kind != "atom":
        return {ledger.fingerprint(asset.id)}
    # The evidence counts by itself, for a clone that lacks the session now and imports it later.
    lines = [asset.text, *(line for line in asset.evidence.split("\n") if len(line) >= SHORTEST_QUOTED_LINE)]
    for source in sources_of(view, asset):
        written = source.text.split("\n")
        quoted = [written[number] for number in quoted_lines(written, asset.evidence)]
        lines += quoted or [line for line in written if len(line.strip()) >= SHORTEST_QUOTED_LINE]
    return {ledger.fingerprint(line) for line in [*lines, *_copies(view, asset), asset.id] if line.strip()}


def _copies(view: View, atom: Asset) -> list[str]:
    """Lines that a flush has copied from the conversation into a snapshot or a log, perhaps cut short."""
    start = folded(atom.evidence)[:QUOTE_START]
    notes = _own(view, "snapshot", "daily") if len(start) >= SHORTEST_QUOTED_LINE else []
    return [line for note in notes for line in note.text.split("\n") if start in folded(line)]


def _remove_flushed(view: View, change: Change, session: Asset) -> None:
    """The log entries that a flush made of a conversation's requests."""
    said = (turn.message for turn in sessions.parse(session.text))
    titles = {one_line(message.text, daily.TITLE_WIDTH) for message in said if message.role == "user"}
    for log in _own(view, "daily"):
        if "flush" in log.tags and log.date >= session.date and change.read_bytes(log.path):
            entries = list(daily.entries(change.source(log.path)))
            kept = [
                e.text
                for e in entries
                if "#flush" not in e.text or e.text.splitlines()[0][len("### 00:00 ") :] not in titles
            ]
            change.rewrite(log.path, "".join(kept))


def _narrow_topics(view: View, change: Change, gone: list[Asset]) -> None:
    """The atoms of a conversation share its keywords, some of which came from the forgotten ones."""
    said = folded(" ".join(asset.text for asset in gone if asset.kind == "atom"))
    sources = {source.partition("#")[0] for asset in gone for source in asset.sources}
    for sibling in {other.path: other for path in sources for other in view.citing(path)}.values():
        topic = sibling.list_field("topic")
        kept = [word for word in topic if folded(word) not in said or folded(word) in folded(sibling.text)]
        if kept != topic and not sibling.team and not sibling.problem and change.read_bytes(sibling.path):
            change.edit(sibling.path, {"topic": kept or None})


def _own(view: View, *kinds: str) -> list[Asset]:
    return [asset for asset in view.assets(Scope.everything(*kinds)) if not asset.team]


def _unlink(view: View, change: Change, assets: list[Asset]) -> None:
    """Take the forgotten out of the files that stay and name them."""
    gone = {asset.path: asset for asset in assets}
    names = {name for asset in assets for name in (asset.id, asset.path)}
    linked = {other.path: other for asset in assets for other in view.citing(asset.path) + view.successors(asset)}
    linked |= {other.path: other for other in _own(view, "loadout")}
    for other in linked.values():
        if other.path in gone or other.team or other.problem:
            continue
        kept = {
            name: [entry for entry in other.list_field(name) if entry not in names] for name in ("equip", "supersedes")
        }
        kept["sources"] = _other_sources(other, gone)
        changes: dict[str, object] = {name: left for name, left in kept.items() if left != other.list_field(name)}
        if "sources" in changes and any(quoted_lines(asset.text.split("\n"), other.evidence) for asset in assets):
            changes["evidence"] = None
        change.edit(other.path, changes)
