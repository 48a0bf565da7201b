"""Past conversations, as text for a model."""

from collections.abc import Iterator, Sequence

from agentmem_cli.capture.requests import headline
from agentmem_cli.conversations.file_history import FileHistory
from agentmem_cli.conversations.outline import NO_REQUEST, Outline, Part
from agentmem_cli.recall.labels import conversation_facts, label, memory_line
from agentmem_cli.search.hits import Hit, by_conversation
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import one_line, shortened

OUTCOME = 1500  # characters, as is the next
WIDTH = 140


def heading(conversation: Asset) -> str:
    return f"{conversation.title} [{', '.join([conversation.id, *conversation_facts(conversation)])}]"


def hit_lines(hits: Sequence[Hit]) -> Iterator[str]:
    for group in by_conversation(hits):
        best = group[0]
        if best.kind == "session":
            branch = f", branch {best.branch}" if best.branch else ""
            yield f"Conversation: {best.title} [{best.id}{branch}]"
        for hit in group:
            yield f"[{label(hit)}]\n{hit.text.strip()}\n"


def outline_lines(outline: Outline) -> Iterator[str]:
    """The requests come last, since a reply that is too long loses its end."""
    conversation = outline.conversation
    yield heading(conversation)
    yield "This is an outline. To read a part, give its line; to read from the start, give line 2."
    yield f"\nOutcome:\n{shortened(outline.outcome, OUTCOME)}"
    if files := conversation.list_field("files"):
        yield f"\nChanged: {one_line(', '.join(files), OUTCOME)}"
    yield from _memories("Remembered from it:", outline.memories)
    yield "\nRequests:"
    for part in outline.parts:
        yield _request(part, conversation)
        if part.reply:
            yield f"  reply: {headline(part.reply, WIDTH)}"


def file_history_lines(history: FileHistory) -> Iterator[str]:
    yield history.path
    yield from _memories("Memories about it:", history.memories)
    yield "\nChanged in these conversations:" if history.conversations else "\nNo stored conversation changed it."
    for change in history.conversations:
        yield f"\n{heading(change.conversation)}"
        yield from (_request(part, change.conversation) for part in change.parts)


def _request(part: Part, conversation: Asset) -> str:
    place = f"line {part.line}" if part.path == conversation.path else f"{part.path}:{part.line}"
    return f"- {place}: {one_line(part.request, WIDTH) or NO_REQUEST}"


def _memories(title: str, memories: Sequence[Asset]) -> list[str]:
    return [f"\n{title}", *(f"- {memory_line(memory)}" for memory in memories)] if memories else []
