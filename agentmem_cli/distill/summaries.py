"""Scenarios and profiles. Each is a marked block that is rebuilt from the current atoms."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentmem_cli.distill import blocks, names
from agentmem_cli.errors import UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, ledger, renames
from agentmem_cli.workspace.assets import NOT_RECALLED, Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.importance import importance
from agentmem_cli.workspace.text import one_line, slug

log = logging.getLogger("agentmem")

MOST_ATOMS = 300  # of one agent and project are read, the most important first: far more than a block holds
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

_ABOUT_A_PERSON = re.compile(
    r"\b[A-Z]\w++ (?:now )?(?:owns|works|leads|manages|maintains|reviews|approves|administers|took over|is (?:our|my|"
    r"in charge|responsible))\b|\b(?:[Ss]he|[Hh]e|[Aa]sk [A-Z]\w++|[Mm]y name|I am an?|I'm an?|owned by)\b"
)


@dataclass
class _Summary:
    file: Asset  # as it is, or as it would start
    atoms: list[Asset] = field(default_factory=list)
    unread: int = 0  # further atoms that belong in it


def refresh(view: View, own_only: bool = False) -> list[str]:
    """Bring the user's scenarios and profiles up to date with the open change, and give the paths that changed.

    Those of every agent are rebuilt, since each inherits its audience, unless `own_only` limits it to the viewer's.
    """
    person = view.acting_as("") if view.viewer.agent else view
    with view.workspace.change("Refresh scenarios and profile") as change:
        wanted = {summary.file.path: summary for summary in _wanted(person, change)}
        for existing in person.assets(Scope.everything("scenario", "profile")):
            if _is_own(person, existing) and blocks.START in existing.text:
                wanted.setdefault(existing.path, _Summary(existing))
        forgotten = ledger.forgotten(view.workspace.root)
        changed = []
        for path, summary in sorted(wanted.items()):
            is_others = own_only and view.viewer.agent and summary.file.agent != view.viewer.named_agent
            if not is_others and _write(change, summary, forgotten):
                changed.append(path)
        return changed


def _is_own(view: View, asset: Asset) -> bool:
    return not asset.team and asset.owner == view.viewer.user


def _wanted(view: View, change: Change) -> Iterator[_Summary]:
    """Each summary that should exist, with the atoms as the open change leaves them."""
    changed = _changed_atoms(view, change)
    changed_paths = set(change.paths)
    replaced = {name for atom in changed if atom.status != "draft" for name in atom.supersedes}
    atoms: dict[tuple[str, str], list[Asset]] = defaultdict(list)  # by agent and project
    unread: Counter[tuple[str, str]] = Counter()
    for stored, count in view.first_of_each_group(Scope(["atom"], all_projects=True), MOST_ATOMS, ["-importance"]):
        if _is_own(view, stored[0]):
            key = (stored[0].agent, stored[0].project)
            atoms[key] += [atom for atom in stored if atom.path not in changed_paths]
            unread[key] += count - len(stored)
    for atom in changed:
        atoms[atom.agent, atom.project].append(atom)
    for (agent, project), held in atoms.items():
        held = [atom for atom in held if _belongs_in_a_summary(atom) and atom.id not in replaced]
        if project:
            yield _Summary(_scenario(view, agent, project, project), held, unread[agent, project])
            continue
        yield _Summary(_profile(view, agent), held, unread[agent, project])
        for topic, of_topic in _by_topic(held):
            yield _Summary(_scenario(view, agent, "", topic), of_topic)


def _changed_atoms(view: View, change: Change) -> list[Asset]:
    texts = {path: change.read(path) for path in change.paths if path.endswith(".md")}
    parsed = [assets.parse(path, text, view.workspace.owner) for path, text in texts.items() if text is not None]
    former_names = renames.read(view.workspace.root)
    return [renames.applied(asset, former_names) for asset in parsed if asset.kind == "atom" and _is_own(view, asset)]


def _belongs_in_a_summary(atom: Asset) -> bool:
    # One that expires is left out from the start: a summary is not rebuilt when the day comes.
    is_lasting = not atom.expires and atom.status not in NOT_RECALLED
    return is_lasting and not atom.sealed and bool(atom.text.strip())


def _profile(view: View, agent: str) -> Asset:
    user = view.viewer.user
    suffix = "" if user == view.workspace.owner else f"~{user}"
    is_safe_name = not re.search(r"[^\w.@+-]|\.\.", agent)
    name = agent if is_safe_name else slug(agent)
    path = f"{kinds.FOLDERS['profile']}/{name}{suffix}.md" if agent else f"MEMORY{suffix}.md"
    return Asset(path, path.removesuffix(".md"), "profile", user, title="Memory", agent=agent)


def _scenario(view: View, agent: str, project: str, subject: str) -> Asset:
    """A project's is called what its repository is, and a topic's by that word."""
    user, name = view.viewer.user, subject.rpartition("/")[2]
    scenario_id = assets.new_id("scenario", user, agent, project, subject)
    file_name = "-".join(filter(None, (slug(name), scenario_id.removeprefix("scenario-"))))
    title = name.capitalize() if name.isalpha() and not project else name
    path = f"{kinds.FOLDERS['scenario']}/{file_name}.md"
    return Asset(path, scenario_id, "scenario", user, title=title, agent=agent, project=project)


def _by_topic(atoms: list[Asset]) -> Iterator[tuple[str, list[Asset]]]:
    """The largest groups that share a tag, or name the same thing. An atom is in one at most."""
    atoms = sorted(atoms, key=lambda atom: (atom.date, atom.id))
    left = [(atom, atom.tags or names.subjects_in(atom.text[:400])) for atom in atoms]
    for _ in range(MOST_TOPICS):
        counts = Counter(topic for _, topics in left for topic in topics)
        if max(counts.values(), default=0) < SMALLEST_TOPIC:
            return
        topic = counts.most_common(1)[0][0]
        yield topic, [atom for atom, topics in left if topic in topics]
        left = [(atom, topics) for atom, topics in left if topic not in topics]


def _write(change: Change, summary: _Summary, forgotten: set[str]) -> bool:
    """Gives whether the file changed."""
    path = summary.file.path
    try:
        before = change.read(path)
    except UsageError:
        log.warning("%s is a link that leads out of the workspace, so it is not kept up to date", path)
        return False
    if before is None:
        was_forgotten = summary.file.kind == "scenario" and ledger.fingerprint(summary.file.id) in forgotten
        block = "" if was_forgotten else _block(change, summary, summary.file)
        if block:
            change.write(path, f"{_head(summary.file)}\n{block}\n")
        return bool(block)
    file = assets.parse(path, before, change.workspace.owner)
    block, source = _block(change, summary, file), change.source(path)
    after = blocks.replaced(source, block)
    if after is None:
        log.warning("%s: a mark of the distilled block is missing: put it back, or remove the block", path)
    elif not block and path != layout.PROFILE and blocks.is_bare(file) and file.status == "active":
        change.delete(path)
    elif after != source:
        change.rewrite(path, after)
    return change.read(path) != before


def _block(change: Change, summary: _Summary, file: Asset) -> str:
    atoms = sorted((atom for atom in summary.atoms if _may_hold(file, atom)), key=importance, reverse=True)
    unread = summary.unread if len(atoms) == len(summary.atoms) else 0  # its readers may not know of the others
    budget = change.workspace.config.budgets[summary.file.kind]
    if summary.file.kind == "profile":
        return blocks.render([(_profile_section(atom), atom) for atom in atoms], PROFILE_SECTIONS, budget, unread)
    placed = [(SCENARIO_SECTIONS.get(atom.type, "Facts"), atom) for atom in atoms]
    return blocks.render(placed, list(SCENARIO_SECTIONS.values()), budget, unread)


def _may_hold(file: Asset, atom: Asset) -> bool:
    """Whether all who read the file may read the atom. A person may have changed the file's fields."""
    if (file.owner, file.agent) != (atom.owner, atom.agent) or atom.project not in ("", file.project):
        return False
    return file.visibility == "private" or atom.visibility == "team" or file.audience == atom.audience


def _profile_section(atom: Asset) -> str:
    if _ABOUT_A_PERSON.search(atom.text):
        return "People"
    return {"preference": "Preferences", "lesson": "Lessons", "decision": "Projects"}.get(atom.type, "Technical")


def _head(file: Asset) -> str:
    title = f"# {one_line(file.title)}\n"
    if file.path == layout.PROFILE:
        return title
    fields = {
        "id": file.id if file.kind == "scenario" else "",
        "kind": file.kind,
        "owner": file.owner,
        "agent": file.agent,
        "project": file.project,
        "version": 1,
    }
    return frontmatter.compose({name: value for name, value in fields.items() if value}, title)
