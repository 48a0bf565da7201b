"""L2 and L3: scenarios and profiles, each a marked block that is rebuilt from the current atoms."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from agentmem_cli.distill import blocks
from agentmem_cli.errors import UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, ledger
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.importance import importance
from agentmem_cli.workspace.text import one_line, slug

log = logging.getLogger("agentmem")

SMALLEST_TOPIC, MOST_TOPICS = 3, 12
SCENARIO_SECTIONS = {
    "constraint": "Constraints",
    "lesson": "Lessons",
    "decision": "Decisions",
    "howto": "How to",
    "preference": "Preferences",
    "fact": "Facts",
}
PROFILE_SECTIONS = ("People", "Projects", "Technical", "Lessons", "Preferences")

_PERSON = re.compile(
    r"\b[A-Z]\w++ (?:now )?(?:owns|works|leads|manages|maintains|reviews|approves|administers|took over|is (?:our|my|"
    r"in charge|responsible))\b|\b(?:[Ss]he|[Hh]e|[Aa]sk [A-Z]\w++|[Mm]y name|I am an?|I'm an?|owned by)\b"
)


def refresh(view: View, own_only: bool = False) -> list[str]:
    """Bring the user's scenarios and profiles up to date with the open change, and give the paths that changed.

    Those of every agent are rebuilt, since each inherits its audience, unless `own_only` limits it to the viewer's.
    """
    only = view.viewer.named_agent if own_only and view.viewer.agent else None
    with view.workspace.change("Refresh scenarios and profile") as change:
        known = _as_changed(view.acting_as("") if view.viewer.agent else view, change)
        replaced = {name for asset in known if asset.status != "draft" for name in asset.supersedes}
        by_agent: dict[str, list[Asset]] = defaultdict(list)
        for asset in known:
            if asset.kind == "atom" and _is_current(asset) and asset.id not in replaced:
                by_agent[asset.agent].append(asset)
        wanted: dict[str, tuple[Asset, list[Asset]]] = {}
        for agent, atoms in by_agent.items():
            wanted |= {holder.path: (holder, held) for holder, held in _summaries(view, agent, atoms)}
        for asset in known:
            if asset.kind != "atom" and blocks.START in asset.text:
                wanted.setdefault(asset.path, (asset, []))
        forgotten = ledger.forgotten(view.workspace.root)
        return [
            path
            for path, (holder, atoms) in sorted(wanted.items())
            if only in (None, holder.agent) and _write(change, holder, atoms, forgotten)
        ]


def _as_changed(view: View, change: Change) -> list[Asset]:
    """The user's own atoms and summaries, as the open change leaves them."""
    kinds = ("atom", "scenario", "profile")
    known = {asset.path: asset for asset in view.assets(Scope.everything(*kinds))}
    for path in change.paths:
        if path in known or layout.kind_of(path) in kinds:
            known.pop(path, None)
            if path.endswith(".md") and (text := change.read(path)) is not None:
                known[path] = assets.parse(path, text, view.workspace.owner)
    return [asset for asset in known.values() if not asset.team and asset.owner == view.viewer.user]


def _is_current(atom: Asset) -> bool:
    # One that expires is left out from the start: a summary is not rebuilt when the day comes.
    lasting = not atom.expires and atom.status not in NOT_RECALLED
    return lasting and not atom.sealed and bool(atom.text.strip())


def _summaries(view: View, agent: str, atoms: list[Asset]) -> Iterator[tuple[Asset, list[Asset]]]:
    """Each file that should exist, and the atoms that belong in it."""
    user = view.viewer.user
    by_project: dict[str, list[Asset]] = defaultdict(list)
    for atom in atoms:
        by_project[atom.project].append(atom)
    general = by_project.pop("", [])
    if general:
        suffix = "" if user == view.workspace.owner else f"~{user}"
        name = slug(agent) if agent != re.sub(r"[^\w.@+-]|\.\.", "", agent) else agent
        path = f"{kinds.FOLDERS['profile']}/{name}{suffix}.md" if agent else f"MEMORY{suffix}.md"
        yield Asset(path, path.removesuffix(".md"), "profile", user, title="Memory", agent=agent), general
    groups = [(project, project, held) for project, held in by_project.items()]
    for title, project, held in groups + [(topic, "", held) for topic, held in _by_topic(general)]:
        scenario_id = assets.new_id("scenario", user, agent, project, title)
        name = "-".join(filter(None, (slug(title.rpartition("/")[2]), scenario_id.removeprefix("scenario-"))))
        path = f"{kinds.FOLDERS['scenario']}/{name}.md"
        yield Asset(path, scenario_id, "scenario", user, title=title, agent=agent, project=project), held


def _by_topic(atoms: list[Asset]) -> Iterator[tuple[str, list[Asset]]]:
    """The largest groups that share a tag or a word of their topic. An atom is in one at most."""
    atoms = sorted(atoms, key=lambda atom: (atom.date, atom.id))
    left = {atom.id: (atom, atom.tags or atom.list_field("topic")) for atom in atoms}
    for _ in range(MOST_TOPICS):
        counts = Counter(label for _, labels in left.values() for label in labels)
        if not counts or (best := counts.most_common(1)[0])[1] < SMALLEST_TOPIC:
            return
        yield best[0], [left.pop(name)[0] for name, (_, labels) in list(left.items()) if best[0] in labels]


def _write(change: Change, wanted: Asset, atoms: list[Asset], forgotten: set[str]) -> bool:
    try:
        before = change.read(wanted.path)
    except UsageError:
        log.warning("%s is a link that leads out of the workspace, so it is not kept up to date", wanted.path)
        return False
    if before is None and (not atoms or (wanted.kind == "scenario" and ledger.fingerprint(wanted.id) in forgotten)):
        return False
    holder = wanted if before is None else assets.parse(wanted.path, before, change.workspace.owner)
    atoms = sorted((atom for atom in atoms if _may_hold(holder, atom)), key=importance, reverse=True)
    budget = change.workspace.config.budgets[wanted.kind]
    if wanted.kind == "profile":
        block = blocks.render([(_profile_section(atom), atom) for atom in atoms], PROFILE_SECTIONS, budget)
    else:
        sections = [(SCENARIO_SECTIONS.get(atom.type, "Facts"), atom) for atom in atoms]
        block = blocks.render(sections, tuple(SCENARIO_SECTIONS.values()), budget)
    if before is None:
        if block:
            change.write(wanted.path, f"{_head(wanted)}\n{block}\n")
        return bool(block)
    source = change.source(wanted.path)
    after = blocks.replaced(source, block)
    if after is None:
        log.warning("%s: a mark of the distilled block is missing: put it back, or remove the block", wanted.path)
    elif not block and wanted.path != layout.PROFILE and blocks.is_bare(holder) and holder.status == "active":
        change.delete(wanted.path)
    elif after != source:
        change.rewrite(wanted.path, after)
    return change.read(wanted.path) != before


def _may_hold(holder: Asset, atom: Asset) -> bool:
    """Whether all who read the file may read the atom. A person may have changed the file's fields."""
    if (holder.owner, holder.agent) != (atom.owner, atom.agent) or atom.project not in ("", holder.project):
        return False
    return holder.visibility == "private" or atom.visibility == "team" or holder.audience == atom.audience


def _profile_section(atom: Asset) -> str:
    if _PERSON.search(atom.text):
        return "People"
    return {"preference": "Preferences", "lesson": "Lessons", "decision": "Projects"}.get(atom.type, "Technical")


def _head(holder: Asset) -> str:
    title = f"# {one_line(holder.title)}\n"
    if holder.path == layout.PROFILE:
        return title
    fields = {"id": holder.id if holder.kind == "scenario" else "", "kind": holder.kind, "owner": holder.owner}
    fields |= {"agent": holder.agent, "project": holder.project}
    return frontmatter.compose({name: value for name, value in fields.items() if value} | {"version": 1}, title)
