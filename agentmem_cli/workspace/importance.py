"""Which atoms matter most. The start of a conversation, profiles and scenarios all keep those first."""

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import is_rule

RATINGS = ("1", "2", "3", "4", "5")  # of the optional field `importance`
DEFAULT_RATING = "3"
MOST_CONVERSATIONS = 3  # being said in more than this many adds nothing

_TYPE_WEIGHTS = {"constraint": 5, "preference": 4, "lesson": 3, "howto": 2, "decision": 1}


def importance(atom: Asset) -> str:
    """A sort key that is greater for a more important atom. It is text, so that the catalog can order by it too.

    Each signal only decides between atoms that are equal in all the signals before it.
    """
    rating = str(atom.fields.get("importance")).strip()
    conversations = {source.partition("#")[0] for source in atom.sources}
    signals = (
        int(atom.pinned),
        int(is_rule(atom)),
        rating if rating in RATINGS else DEFAULT_RATING,
        min(max(len(conversations), 1), MOST_CONVERSATIONS),
        _TYPE_WEIGHTS.get(atom.type, 0),
        atom.fields.get("last_said") or atom.date,
        atom.id,
    )
    return " ".join(map(str, signals))
