from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output


def command(
    text: Annotated[str, Argument(metavar="TEXT", help="One fact, with its subject named. `-` reads stdin.")],
    atom_type: Annotated[
        str, Option("--type", metavar="TYPE", help="fact, decision, constraint, preference, lesson or howto.")
    ] = "fact",
    tags: context.NewTags = None,
    supersedes: Annotated[list[str] | None, Option(metavar="ID", help="The asset that this replaces.")] = None,
    pin: Annotated[bool, Option("--pin", help="Put it into every loadout that may hold it.")] = False,
    expires: Annotated[str | None, Option(metavar="DATE", help="Its last current day.")] = None,
    everywhere: Annotated[bool, Option("--everywhere", help="It holds in every project, not just this one.")] = False,
    as_json: context.Json = False,
) -> None:
    """Save one fact as an atom.

    Example: `agentmem remember "The webhook worker keeps event IDs for 90 days." --supersedes atom-2b9x4q`
    """
    memory = context.memory().as_(project="") if everywhere else context.memory()
    text = context.text_or_stdin(text)
    with memory.one_look():
        atom = memory.remember(
            text, type=atom_type, tags=tags or (), supersedes=supersedes or (), pinned=pin, expires=expires
        )
        if as_json:
            output.as_json(atom)
        else:
            output.out(atom.id)
            output.note(f"Saved as {atom.path}")
        conflicts = memory.conflicts(atom.path)
    for other in conflicts:
        fix = f"agentmem share {atom.id}" if other.team else f"agentmem retire {other.id}"
        output.note(f"It may contradict {other.id}: {other.summary}", "yellow")
        output.note(f"If that no longer holds: `{fix}`. Next time, `--supersedes {other.id}` links the two.")
