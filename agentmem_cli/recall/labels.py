"""The words that go with a memory when an agent is given it."""

from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import standing_of
from agentmem_cli.workspace.text import counted


def label(hit: Hit) -> str:
    """Where a passage is from, and what to know before trusting it."""
    source = hit.id if hit.kind == "atom" else f"{hit.path}:{hit.line}"
    return ", ".join([source, *cautions(hit)])


def cautions(hit: Hit) -> list[str]:
    """Whether it is a rule, who said it and when, and whether it may no longer hold."""
    is_rule = hit.kind == "atom" and hit.standing == "rule" and hit.status == "active"
    speaker = f"said by the {hit.role}" if hit.role else ""
    status = "" if hit.status == "active" else hit.status
    return list(filter(None, ("rule" if is_rule else "", speaker, hit.date, status, *hit.notes)))


def memory_line(memory: Asset) -> str:
    return f"[{memory.id}, {standing_or_status(memory)}] {memory.summary}"


def standing_or_status(memory: Asset) -> str:
    return standing_of(memory).value if memory.status == "active" else memory.status


def conversation_facts(session: Asset) -> list[str]:
    """When and where it took place, and how large it is."""
    client, branch = str(session.fields.get("client") or ""), session.fields.get("branch")
    files = len(session.list_field("files"))
    facts = [
        time_span(session),
        "" if client == "plain" else client,
        f"branch {branch}" if branch else "",
        size_of(session),
        f"{counted(files, 'file')} changed" if files else "",
    ]
    return list(filter(None, facts))


def time_span(session: Asset) -> str:
    """Such as `2026-02-03 14:05 to 15:20`."""
    start, end = (str(session.fields.get(name) or "")[:16].replace("T", " ") for name in ("started", "ended"))
    if not start or not end or start == end:
        return start or session.date
    return f"{start} to {end.removeprefix(start[:11])}"


def size_of(session: Asset) -> str:
    messages = session.fields.get("messages")
    return counted(messages, "message") if isinstance(messages, int) else ""
