"""Starting an asset from its template."""

from datetime import datetime

from agentmem_cli.curate.remember import remember
from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.view import View
from agentmem_cli.loadout.equipment import new_loadout
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, selectors, templates, versions
from agentmem_cli.workspace.actor import storable
from agentmem_cli.workspace.dates import parse_day, today
from agentmem_cli.workspace.text import one_line, slug

# A workspace has one of each of these: its template, and its path.
_SINGLE_FILES = {
    "profile": ("memory", layout.PROFILE),
    "memory": ("memory", layout.PROFILE),
    "snapshot": ("snapshot", layout.SNAPSHOT),
    "feedback": ("feedback", layout.FEEDBACK),
}
NEW_KINDS = tuple(dict.fromkeys([*kinds.lacking(kinds.Trait.GENERATED), *_SINGLE_FILES]))


def new(view: View, kind: str, name: str = "") -> str:
    """Start an asset from its template, and give its path."""
    if kind not in NEW_KINDS:
        raise UsageError(f"cannot start a {kind!r}: choose from {', '.join(NEW_KINDS)}")
    if kind == "atom":
        return remember(view, name)
    path, content = _first_draft(view, kind, one_line(storable(name)))
    with view.workspace.change(f"Start {path}") as change:
        if change.read_bytes(path) is not None:
            raise AgentmemError(f"{path} exists already: change it with `agentmem edit {path}`")
        change.write(path, content)
    return path


def _first_draft(view: View, kind: str, title: str) -> tuple[str, str]:
    root = view.workspace.root
    if kind in _SINGLE_FILES:
        template, path = _SINGLE_FILES[kind]
        return path, templates.render(root, template, updated=f"{datetime.now():%Y-%m-%d %H:%M}")
    if kind == "daily":
        day = parse_day(title) or today()
        return f"memory/{day}.md", templates.render(root, "daily", date=day)
    if not slug(title) or "/" in title or "\\" in title:
        raise UsageError(f"give the {kind} a name, without slashes")
    if kind == "loadout":
        view.actor.require_person("make a loadout")
        agent = layout.checked_name(title.lower(), "agent")
        return layout.path_for(kind, agent), new_loadout(view, agent, {"equip": [selectors.EVERY_TEAM]})
    name = slug(title)
    fields = view.actor.new_fields(assets.new_id(kind), kind, **view.actor.authorship)
    body = templates.render(root, kind, title=title) if kind in kinds.having(kinds.Trait.STEPS) else f"# {title}"
    if kind == "skill":
        metadata = {key: versions.skill_value(value) for key, value in fields.items()}
        fields = {"name": name, "description": title, "metadata": metadata}
    path = f"notes/{name}.md" if kind == "note" else layout.path_for(kind, name)
    return path, frontmatter.compose(fields, body)
