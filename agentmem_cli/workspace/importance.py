"""Which atoms matter most. The start of a conversation, profiles and scenarios all keep those first."""

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import is_rule

RATINGS = ("1", "2", "3", "4", "5")  # of the optional field `importance`
DEFAULT_RATING = "3"
HIGHEST_RATING = 5
MOST_CONVERSATIONS = 3  # being said in more than this many adds nothing
CONFIRMATIONS_TO_RISE = 2

_TYPE_WEIGHTS = {"constraint": 5, "preference": 4, "lesson": 3, "howto": 2, "decision": 1}


def importance(atom: Asset, confirmations: int = 0) -> str:
    """A sort key that is greater for a more important atom. It is text, so that the catalog can order by it too.

    Each signal only decides between atoms that are equal in all the signals before it. `confirmations` are the times
    that it was said again or worked in use, which its file may not show.
    """
    written = str(atom.fields.get("importance")).strip()
    rating = int(written if written in RATINGS else DEFAULT_RATING)
    if confirmations >= CONFIRMATIONS_TO_RISE:
        rating += 1
    conversations = {source.partition("#")[0] for source in atom.sources}
    signals = (
        int(atom.pinned),
        int(is_rule(atom)),
        rating,
        min(max(len(conversations), 1 + confirmations), MOST_CONVERSATIONS),
        _TYPE_WEIGHTS.get(atom.type, 0),
        atom.fields.get("last_said") or atom.date,
        atom.id,
    )
    return " ".join(map(str, signals))
