"""A chat as a tree. Editing a prompt or asking for another reply starts a branch, and an export holds them all."""

from collections.abc import Iterator


def in_reading_order(parents: dict[str, str], current: str) -> Iterator[tuple[str, bool]]:
    """Each message's id, and whether the person has left its branch. Those left come before what replaced them.

    `parents` has each message's parent, oldest message first. `current` is the last that the person sees; where an
    export does not say, it is the newest that has no reply.
    """
    children: dict[str, list[str]] = {}
    for message, parent in parents.items():
        children.setdefault(parent, []).append(message)
    if current not in parents:
        current = next((message for message in reversed(parents) if message not in children), "")
    shown = set()
    while current in parents and current not in shown:
        shown.add(current)
        current = parents[current]

    def on_stack(messages: list[str]) -> list[str]:
        return sorted(messages, key=shown.__contains__)[::-1]

    roots = [message for message, parent in parents.items() if parent not in parents]
    # Below the roots lie all the others, so that none is lost where a damaged export's parents form a loop.
    stack, done = [*reversed(parents), *on_stack(roots)], set()
    while stack:
        message = stack.pop()
        if message not in done:
            done.add(message)
            yield message, message not in shown
            stack += on_stack(children.get(message, []))
