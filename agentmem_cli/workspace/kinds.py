"""The kinds of asset, in one table. A new kind is one line here."""

from enum import Flag, auto
from typing import NamedTuple


class Trait(Flag):
    """How a kind differs from a plain note."""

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


class Kind(NamedTuple):
    name: str
    folder: str = ""  # "" where the file's name decides: see `layout.kind_of`
    layer: str = ""  # from L0, the record of what happened, to L3, the profile
    traits: Trait = Trait.NONE


_RECORD = Trait.PERSONAL | Trait.NOT_IN_LOADOUT

TABLE = (
    Kind("atom", "memory/atoms", "L1", Trait.ADVICE),
    Kind("procedure", "memory/procedures", "", Trait.ADVICE | Trait.STEPS),
    Kind("session", "memory/sessions", "L0", _RECORD | Trait.BY_PATH | Trait.GENERATED | Trait.NO_LINKS),
    Kind("snapshot", "memory/snapshots", "L0", _RECORD | Trait.SUMMARY | Trait.NOT_RECALLED),
    Kind("scenario", "memory/scenarios", "L2", Trait.SUMMARY),
    Kind("profile", "memory/profiles", "L3", Trait.PERSONAL | Trait.SUMMARY),
    Kind("skill", "skills", "", Trait.ADVICE | Trait.STEPS),
    Kind("wiki", "wiki"),
    Kind("code", "code", "", Trait.GENERATED | Trait.NOT_RECALLED),
    Kind("loadout", "agents", "", Trait.BY_PATH | Trait.NOT_IN_LOADOUT | Trait.NOT_RECALLED | Trait.NO_LINKS),
    Kind("daily", "", "L0", _RECORD),
    Kind("document", "", "", _RECORD | Trait.BY_PATH | Trait.GENERATED | Trait.NOT_RECALLED | Trait.NO_LINKS),
    Kind("note"),
)
NAMES = tuple(kind.name for kind in TABLE)
FOLDERS = {kind.name: kind.folder for kind in TABLE if kind.folder}


def having(trait: Trait) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if trait & kind.traits)


def lacking(trait: Trait) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if not trait & kind.traits)


def in_layer(layer: str) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if kind.layer == layer)
