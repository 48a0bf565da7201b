"""Printing conversations: an outline, and the history of a file."""

import shutil
from collections.abc import Sequence
from textwrap import indent

from agentmem_cli.capture.requests import headline
from agentmem_cli.cli import output
from agentmem_cli.conversations.file_history import FileHistory
from agentmem_cli.conversations.outline import NO_REQUEST, Outline, Part
from agentmem_cli.recall.labels import conversation_facts, standing_or_status
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import one_line, shortened

OUTCOME = 1200  # characters
MOST_FILES = 12
MOST_REQUESTS = 3  # for each conversation that changed a file


def print_outline(outline: Outline) -> None:
    conversation = outline.conversation
    output.out((conversation.title, "bold"))
    output.out((output.dotted(*conversation_facts(conversation)), "dim"))
    output.out((output.dotted(conversation.id, str(conversation.fields.get("session") or "")), "dim"))
    output.out("\n", ("Requests", "bold"))
    for part in outline.parts:
        _print_part(part, conversation.date)
    if outline.outcome:
        output.out("\n", ("Outcome", "bold"), "\n" + indent(shortened(outline.outcome, OUTCOME), "  "))
    if files := conversation.list_field("files"):
        output.out("\n", ("Changed", "bold"), "\n" + indent("\n".join(files[:MOST_FILES]), "  "))
        if len(files) > MOST_FILES:
            output.out((f"  and {len(files) - MOST_FILES} more", "dim"))
    _print_memories("Remembered from it", outline.memories)
    show, resume = f"agentmem show {conversation.id}", f"agentmem resume {conversation.id}"
    output.out()
    output.table([("One part", f"{show} --part N"), ("All of it", f"{show} --all"), ("Carry it on", resume)], ("dim",))


def print_file_history(history: FileHistory) -> None:
    output.out((history.path, "bold"))
    _print_memories("Memories about it", history.memories)
    output.out("\n", (f"Changed in {output.counted(len(history.conversations), 'conversation')}", "bold"))
    for change in history.conversations:
        conversation = change.conversation
        output.out("\n", (f"  {conversation.id}", "cyan"), "  ", conversation.title)
        output.out(("  " + output.dotted(*conversation_facts(conversation)), "dim"))
        for part in change.parts[:MOST_REQUESTS]:
            output.out((f"    part {part.number}  ", "dim"), headline(part.request, _width() - 14) or NO_REQUEST)
        if others := change.parts[MOST_REQUESTS:]:
            output.out((f"    also in part {', '.join(str(part.number) for part in others)}", "dim"))
    if not history.memories:
        output.out("\n", ("No memory is about it.", "dim"))


def _print_part(part: Part, first_day: str) -> None:
    time = part.time.removeprefix(f"{first_day} ")
    lead = f"{part.number:3}  {time}  " if time else f"{part.number:3}  "
    output.out((lead, "cyan"), one_line(part.request, _width() - len(lead)) or NO_REQUEST)
    if part.reply:
        output.out((f"     → {headline(part.reply, _width() - 7)}", "dim"))


def _print_memories(heading: str, memories: Sequence[Asset]) -> None:
    if memories:
        output.out("\n", (f"{heading}", "bold"))
    for memory in memories:
        output.out((f"  {memory.id}", "cyan"), (f"  {standing_or_status(memory)}  ", "dim"), memory.summary)


def _width() -> int:
    return max(60, shutil.get_terminal_size((120, 24)).columns)
