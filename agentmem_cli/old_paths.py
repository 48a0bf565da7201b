"""Import paths that a release made public, and that keep working after their module has moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, and the modules that now hold its public types.
MOVED = {
    "capture.importing": ["capture.imports"],
    "capture.messages": ["clients.messages"],
    "codegraph.results": ["codegraph.answers"],
    "curate.forgetting": ["curate.forget"],
    "curate.layers": ["curate.agent_memory"],
    "curate.messages": ["curate.stored_messages"],
    "curate.provenance": ["curate.why"],
    "curate.purging": ["curate.purge"],
    "curate.trails": ["curate.related"],
    "live.connecting": ["connections.connect"],
    "live.doctoring": ["connections.doctor"],
    "live.flushing": ["live.flush"],
    "live.setup": ["connections.api"],
    "live.usage": ["live.context_window"],
    "loadout.exporting": ["loadout.export"],
    "loadout.rendering": ["loadout.render"],
    "search.index": ["index.caches"],
    "team.checking": ["team.checks"],
    "team.proposing": ["team.propose"],
    "team.reviewing": ["team.review"],
    "team.standing": ["team.status"],
    "team.syncing": ["team.sync"],
    "wiki.building": ["wiki.builder"],
    "wiki.links": ["wiki.link_graph"],
    "wiki.linting": ["wiki.lint"],
}
# The types of an old module that have another name now.
RENAMED = {
    "codegraph.results": {"Source": "SymbolSource"},
    "curate.layers": {"Layers": "AgentMemory"},
    "curate.messages": {"Said": "StoredMessage"},
    "curate.provenance": {"Source": "CitedText"},
    "curate.trails": {"Trail": "Related"},
    "live.usage": {"Usage": "WindowUsage"},
    "wiki.building": {"Report": "WikiReport"},
    "wiki.links": {"Graph": "WikiGraph", "Node": "WikiNode"},
    "wiki.linting": {"Finding": "WikiFinding", "Source": "WikiSource"},
}


class OldPathImporter:
    """Python asks it last, so only about modules that it could not find."""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "agentmem_cli" or old not in MOVED:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """None asks for an ordinary, empty module."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.partition(".")[2]
        for new in MOVED[old]:
            for name, value in vars(import_module(f"agentmem_cli.{new}")).items():
                if not name.startswith("_"):
                    setattr(module, name, value)
        for old_name, new_name in RENAMED.get(old, {}).items():
            setattr(module, old_name, getattr(module, new_name))


def install() -> None:
    sys.meta_path.append(OldPathImporter())
