"""The kinds of asset, in one table. A new kind is one line here, and a file in `templates/` if `new` can start one."""

from enum import Flag, auto
from typing import NamedTuple


class Trait(Flag):
    """What the rest of agentmem asks about a kind."""

    NONE = 0
    PERSONAL = auto()  # never in a team's repository
    BY_PATH = auto()  # only its folder makes a file this kind, and frontmatter cannot
    GENERATED = auto()  # `agentmem new` cannot start one
    NOT_IN_LOADOUT = auto()  # found by search, and never equipped
    NOT_RECALLED = auto()  # never offered unasked for a prompt
    NO_LINKS = auto()  # `[[...]]` in it is no link: in a transcript, `[[ -f x ]]` is shell
    SUMMARY = auto()  # repeats what other assets say
    ADVICE = auto()  # says what to do, so it goes stale when the code that it names changes
    STEPS = auto()  # a way to do something, which a loadout lists by its description
    DERIVED = auto()  # made from other material, so it is a note until a person approves it
    REVIEWED = auto()  # the inbox lists it when it is a draft, in conflict or stale
    TRIGGERS = auto()  # its `when` is read
    GUARDS = auto()  # its `guard` is read too. Not for a kind that comes from outside: an import must bring no guard


class Kind(NamedTuple):
    name: str
    folder: str = ""  # "" where the file's name decides: see `layout.kind_of`
    layer: str = ""  # from L0, the record of what happened, to L3, the profile
    traits: Trait = Trait.NONE


_RECORD = Trait.PERSONAL | Trait.NOT_IN_LOADOUT
_KNOWLEDGE = Trait.REVIEWED | Trait.TRIGGERS
_LOOKED_UP = Trait.GENERATED | Trait.NOT_RECALLED | Trait.DERIVED

TABLE = (
    Kind("atom", "memory/atoms", "L1", _KNOWLEDGE | Trait.GUARDS | Trait.ADVICE),
    Kind("procedure", "memory/procedures", "", _KNOWLEDGE | Trait.GUARDS | Trait.ADVICE | Trait.STEPS),
    Kind("session", "memory/sessions", "L0", _RECORD | Trait.BY_PATH | Trait.GENERATED | Trait.NO_LINKS),
    Kind("snapshot", "memory/snapshots", "L0", _RECORD | Trait.SUMMARY | Trait.NOT_RECALLED),
    Kind("scenario", "memory/scenarios", "L2", Trait.SUMMARY | Trait.DERIVED | Trait.REVIEWED),
    Kind("profile", "memory/profiles", "L3", Trait.PERSONAL | Trait.SUMMARY),
    Kind("skill", "skills", "", _KNOWLEDGE | Trait.ADVICE | Trait.STEPS),
    Kind("wiki", "wiki", "", _KNOWLEDGE | Trait.DERIVED),
    Kind("code", "code", "", _LOOKED_UP),
    Kind("loadout", "agents", "", Trait.BY_PATH | Trait.NOT_IN_LOADOUT | Trait.NOT_RECALLED | Trait.NO_LINKS),
    Kind("daily", "", "L0", _RECORD),
    Kind("document", "", "", _RECORD | _LOOKED_UP | Trait.BY_PATH | Trait.NO_LINKS),
    Kind("note", "", "", _KNOWLEDGE | Trait.GUARDS),
)
NAMES = tuple(kind.name for kind in TABLE)
FOLDERS = {kind.name: kind.folder for kind in TABLE if kind.folder}


def having(trait: Trait) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if trait & kind.traits)


def lacking(trait: Trait) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if not trait & kind.traits)


def in_layer(layer: str) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if kind.layer == layer)
