import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.capture import lists
from agentmem_cli.cli import context, output
from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.assets import Asset


def command(
    text: Annotated[
        str | None, Argument(metavar="TEXT", help="One fact, with its subject named. `-` reads stdin.")
    ] = None,
    list_file: Annotated[
        str | None, Option("--list", metavar="FILE", help="An atom for each item of a list, or line. `-` is stdin.")
    ] = None,
    atom_type: Annotated[
        str, Option("--type", metavar="TYPE", help="fact, decision, constraint, preference, lesson or howto.")
    ] = "fact",
    tags: context.NewTags = None,
    supersedes: Annotated[list[str] | None, Option(metavar="ID", help="The asset that this replaces.")] = None,
    pin: Annotated[bool, Option("--pin", help="Put it into every loadout that may hold it.")] = False,
    expires: Annotated[str | None, Option(metavar="DATE", help="Its last current day.")] = None,
    everywhere: Annotated[bool, Option("--everywhere", help="It holds in every project, not just this one.")] = False,
    commands: context.Commands = None,
    paths: context.Paths = None,
    guard: context.Guard = None,
    as_json: context.Json = False,
) -> None:
    """Save one fact as an atom, or each fact of a list.

    Example: `agentmem remember "The webhook worker keeps event IDs for 90 days." --supersedes atom-2b9x4q`

    Example: `agentmem remember "Use bun here, never npm." --command "npm install*" --guard deny`
    """
    if (text is None) == (list_file is None):
        raise UsageError("give one fact as TEXT, or several with --list FILE")
    if list_file is not None and supersedes:
        raise UsageError("--supersedes goes with one fact, and not with --list")
    memory = context.memory().as_(project="") if everywhere else context.memory()
    remember = partial(
        memory.remember,
        type=atom_type,
        tags=tags or (),
        supersedes=supersedes or (),
        pinned=pin,
        expires=expires,
        commands=commands or (),
        paths=paths or (),
        guard=guard,
    )
    if text is not None:
        _remember_one(memory, remember, context.text_or_stdin(text), as_json)
    elif list_file is not None:
        _remember_list(memory, remember, list_file, as_json)


def _remember_one(memory: Memory, remember: Callable[[str], Asset], text: str, as_json: bool) -> None:
    with memory.one_look():
        atom = remember(text)
        if as_json:
            output.as_json(atom)
        else:
            output.out(atom.id)
            output.note(f"Kept in {atom.path}")
        _warn_of_conflicts(memory, atom, "It")
        for older in map(memory.show, atom.supersedes):
            if older.fields.get("guard") and not atom.fields.get("guard"):
                output.note(f"{older.id} was a guard, and this is not: `agentmem edit --guard` makes it one.", "yellow")
        if atom.fields.get("guard"):
            for client, command in memory.live.clients.outdated().items():
                output.note(f"Guards do not work in {client} until you run `{command}`.", "yellow")


def _remember_list(memory: Memory, remember: Callable[[str], Asset], file: str, as_json: bool) -> None:
    facts = lists.parse(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    saved = {}
    with memory.workspace.change(f"Remember {output.counted(len(facts.items), 'fact')}"):  # all of them, or none
        for item in facts.items:
            atom = remember(item)
            saved[atom.path] = atom
    if as_json:
        output.as_json(list(saved.values()))
    else:
        output.table([(atom.id, atom.summary) for atom in saved.values()])
        output.note(f"Saved {output.counted(len(saved), 'atom')}.")
    if facts.passed_over:
        lines = ", ".join(map(str, facts.passed_over))
        output.note(f"Not saved, since it is no item of the list: the text that starts on line {lines}.", "yellow")
    with memory.one_look():
        for atom in saved.values():
            _warn_of_conflicts(memory, atom, atom.id)


def _warn_of_conflicts(memory: Memory, atom: Asset, subject: str) -> None:
    for other in memory.conflicts(atom.path):
        fix = f"agentmem share {atom.id}" if other.team else f"agentmem retire {other.id}"
        output.note(f"{subject} may contradict {other.id}: {other.summary}", "yellow")
        output.note(f"If that no longer holds: `{fix}`. Next time, `--supersedes {other.id}` links the two.")
