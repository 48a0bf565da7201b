"""How the Hub groups the kinds of asset."""

from typing import NamedTuple

from agentmem_cli.workspace.kinds import Trait, having, in_layer


class Section(NamedTuple):
    name: str  # in addresses
    title: str
    kinds: tuple[str, ...]
    about: str
    layer: str = ""


LAYERS = (
    Section("profiles", "Profiles", in_layer("L3"), "Who you are and how you work. Always sent.", "L3"),
    Section("scenarios", "Scenarios", in_layer("L2"), "What is current in one project or topic.", "L2"),
    Section("atoms", "Atoms", in_layer("L1"), "One fact each, with the words it came from.", "L1"),
    Section("records", "Records", in_layer("L0"), "Conversations and logs, as they happened.", "L0"),
)
OTHER_SECTIONS = (
    Section("skills", "Skills", having(Trait.STEPS), "How to do things: skills and procedures."),
    Section("wiki", "Wiki", ("wiki",), "Documents, as pages that link to each other."),
    Section("notes", "Notes", ("note",), "Every other markdown file in the workspace."),
)
SECTIONS = {section.name: section for section in (*LAYERS, *OTHER_SECTIONS)}


def section_of(kind: str) -> Section | None:
    return next((section for section in SECTIONS.values() if kind in section.kinds), None)


def layer_of(kind: str) -> str:
    section = section_of(kind)
    return section.layer if section else ""
