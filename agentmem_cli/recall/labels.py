"""The words that go with a memory when an agent is given it."""

from agentmem_cli.search.hits import Hit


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
