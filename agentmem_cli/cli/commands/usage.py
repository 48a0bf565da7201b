from collections import Counter
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.curate.repeats import Repeat
from agentmem_cli.curate.usage import ConversationUsage, GuardStop, MemoryUsage, Usage
from agentmem_cli.workspace.standing import standing_of
from agentmem_cli.workspace.text import counted, one_line

WIDTH = 80  # of a memory's text


def command(
    conversation: Annotated[
        str, Argument(metavar="CONVERSATION", help="Show what this one was given, and why.", show_default=False)
    ] = "",
    since: context.Since = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, metavar="N", help="The most lines in each list.")] = 5,
    all_projects: context.AllProjects = False,
    clear: Annotated[bool, Option("--clear", help="Delete the record. No memory is changed.")] = False,
    as_json: context.Json = False,
) -> None:
    """Show what agents were given and what it cost, what guards stopped, and where you had to repeat yourself.

    Example: `agentmem usage --since 7d`
    """
    memory = context.memory()
    if clear:
        memory.clear_usage()
        output.note("The usage record is empty now.")
        return
    usage = memory.usage(since=since, all_projects=all_projects or bool(conversation))
    if as_json:
        output.as_json(usage.conversation(conversation) if conversation else usage)
    elif conversation:
        _show_conversation(usage.conversation(conversation))
    else:
        _show_overview(usage, limit)


def _show_overview(usage: Usage, limit: int) -> None:
    count = len(usage.conversations)
    if count:
        cost = f"{counted(usage.tokens, 'token')} of memory, about {usage.tokens // count:,} each"
        output.out((f"{counted(count, 'conversation')}: {cost}", "bold"))
    else:
        output.note("No conversation has been given memory here yet. Start one in a client that is connected.")
    _show_repeats(usage.repeats, limit)
    if not count:
        return
    _show_stops(usage.stops, limit)
    _show_memories("Given most", [memory for memory in usage.memories if memory.given], limit)
    _show_memories("Never given", [memory for memory in usage.memories if not memory.given], limit)
    _heading("Latest conversations", count, limit)
    output.table(
        [
            (found.id, _minute(found.started), counted(found.tokens, "token"), counted(found.memory_count, "item"))
            for found in usage.conversations[:limit]
        ]
    )
    output.note("`agentmem usage CONVERSATION` shows what one was given, and why.")


def _show_repeats(repeats: list[Repeat], limit: int) -> None:
    if repeats:
        _heading("You had to repeat", len(repeats), limit)
    for repeat in repeats[:limit]:
        atom, latest = repeat.asset, repeat.occasions[0]
        output.out((atom.id, "cyan"), f"  {one_line(atom.text, 2 * WIDTH)}")
        often = counted(len(repeat.occasions), "conversation")
        output.out((f"  a {standing_of(atom)}, said again in {often}, last on {latest.date}; {repeat.cause}", "yellow"))
        for fix in repeat.fixes:
            output.out(f"  {fix.command}", (f"  # {fix.effect}", "dim"))


def _show_stops(stops: list[GuardStop], limit: int) -> None:
    counts = Counter((stop.asset.id, stop.decision, stop.pattern) for stop in stops)
    if counts:
        _heading("Guards", len(counts), limit)
    rows = []
    for (name, decision, pattern), count in counts.most_common(limit):
        verb = "stopped" if decision == "deny" else "asked about"
        rows.append((name, f"{verb} {counted(count, 'call')}", pattern))
    output.table(rows)


def _show_memories(title: str, memories: list[MemoryUsage], limit: int) -> None:
    if memories:
        _heading(title, len(memories), limit)
    rows = [(found.asset.id, f"{found.given}×", one_line(found.asset.summary, WIDTH)) for found in memories[:limit]]
    output.table(rows)


def _show_conversation(conversation: ConversationUsage) -> None:
    about = output.dotted(conversation.id, conversation.agent, conversation.project)
    output.out((f"{about}: {counted(conversation.tokens, 'token')}", "bold"))
    for delivery in conversation.deliveries:
        listener = f"subagent {delivery.subagent}" if delivery.subagent else ""
        cost = counted(delivery.tokens, "token")
        output.out("\n", (output.dotted(_minute(delivery.time), delivery.moment, listener, cost), "bold"))
        rows = [(asset.id, why, one_line(asset.summary, WIDTH)) for asset, why in delivery.memories]
        output.table(rows, ("cyan", "dim"))


def _heading(title: str, count: int, limit: int) -> None:
    output.out("\n", (title, "bold"), (f" ({limit} of {count:,})" if count > limit else "", "dim"))


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
