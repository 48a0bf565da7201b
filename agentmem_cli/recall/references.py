"""The looser ways to name an asset. They are only for reading: `forget PATH:LINE` must not mean the whole file."""

from agentmem_cli.errors import UsageError
from agentmem_cli.index.view import View
from agentmem_cli.workspace.selectors import split_line

SHORTEST_PREFIX = 4
MOST_OFFERED = 5


def resolve(view: View, reference: str) -> str:
    """A name that the view knows, for `PATH:LINE` and for a client's id of a conversation or the start of one."""
    if view.find(reference):
        return reference
    name, line = split_line(reference)
    if line and view.find(name):
        return name
    return _conversation(view, reference.strip()) or _conversation(view, name.strip()) or name


def _conversation(view: View, start: str) -> str:
    paths = view.session_ids(start)
    if start in paths:
        return paths[start]
    if not paths or len(start) < SHORTEST_PREFIX:
        return ""
    shortest, *others = sorted(paths, key=len)
    if all(other.startswith(f"{shortest}-") for other in others):  # a subagent's id is its parent's, and more
        return paths[shortest]
    some = [*sorted(paths)[:MOST_OFFERED], "…"] if len(paths) > MOST_OFFERED else sorted(paths)
    raise UsageError(f"{start!r} could be any of {', '.join(some)}")
