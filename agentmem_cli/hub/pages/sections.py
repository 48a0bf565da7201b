"""How the Hub groups the kinds of asset."""

from typing import NamedTuple

from agentmem_cli.workspace.kinds import Trait, having, in_layer


class Section(NamedTuple):
    name: str  # in addresses
    title: str
    kinds: tuple[str, ...]
    about: str
    first_step: str  # for while it is empty
    layer: str = ""


_DISTILLED = "`agentmem distill` writes them from your atoms."
LAYERS = (
    Section("profiles", "Profiles", in_layer("L3"), "Who you are and how you work. Always sent.", _DISTILLED, "L3"),
    Section("scenarios", "Scenarios", in_layer("L2"), "What is current in one project or topic.", _DISTILLED, "L2"),
    Section(
        "atoms",
        "Atoms",
        in_layer("L1"),
        "One fact each, with the words it came from.",
        "`agentmem distill` finds them in your conversations.",
        "L1",
    ),
    Section(
        "records",
        "Records",
        in_layer("L0"),
        "Conversations and logs, as they happened.",
        "`agentmem connect CLIENT` starts capturing.",
        "L0",
    ),
)
OTHER_SECTIONS = (
    Section(
        "skills",
        "Skills",
        having(Trait.STEPS),
        "How to do things: skills and procedures.",
        "`agentmem new procedure NAME` starts one.",
    ),
    Section(
        "wiki",
        "Wiki",
        ("wiki",),
        "Documents, as pages that link to each other.",
        "`agentmem wiki add PATH` makes pages of your documents.",
    ),
    Section(
        "notes",
        "Notes",
        ("note",),
        "Every other markdown file in the workspace.",
        "Save a markdown file in the workspace's folder.",
    ),
)
SECTIONS = {section.name: section for section in (*LAYERS, *OTHER_SECTIONS)}


def section_of(kind: str) -> Section | None:
    return next((section for section in SECTIONS.values() if kind in section.kinds), None)


def layer_of(kind: str) -> str:
    section = section_of(kind)
    return section.layer if section else ""
