"""Recall that nobody asked for: only what is very likely to matter, and nothing that the agent has already."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agentmem_cli.capture.cleanup import clean
from agentmem_cli.clients.messages import Message
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope
from agentmem_cli.live import conversations
from agentmem_cli.loadout.repeats import fingerprints
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.searcher import Options, search_each
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.fence import fenced
from agentmem_cli.workspace.text import clip_tokens, count_tokens, shortened

MOST = 5
CANDIDATES = 20
LONGEST_QUERY = 16_000
SEARCH_SECONDS = 2.0
SMALLEST_SHARE = 40  # tokens: a passage cut shorter than this says nothing

# A snapshot is its own conversation's, and a loadout is a setting.
_KINDS = tuple(kind for kind in layout.KINDS if kind not in ("snapshot", "loadout", "code"))


def recall(handle: WorkspaceHandle, prompt: str, conversation: str, budget: int) -> str:
    if not (said := clean(Message("user", prompt))):
        return ""
    query, asked = shortened(said.text, LONGEST_QUERY), fingerprints(said.text)

    def is_news(hit: Hit) -> bool:
        # What a tool printed may be anyone's words, and this conversation's own are in its context.
        return (
            hit.role != "tool"
            and not (conversation and hit.session == conversation)
            and fingerprints(hit.text) != asked
        )

    hits = _search(handle, query, _KINDS)
    if hits and not is_news(hits[0]) and hits[0].kind == "session":  # it has set the bar for all the others
        hits = [*_search(handle, query, [kind for kind in _KINDS if kind != "session"]), *hits]
    return give([(hit.text, label(hit)) for hit in hits if is_news(hit)], conversation, budget)


def _search(handle: WorkspaceHandle, query: str, kinds: Sequence[str]) -> list[Hit]:
    options = Options(Scope(kinds=kinds), CANDIDATES, strict=True, timeout=SEARCH_SECONDS)
    return next(search_each(handle, options, [query]))[1]


def attached(handle: WorkspaceHandle, files: Sequence[Path], conversation: str, budget: int) -> str:
    from agentmem_cli.codegraph.api import Code

    found = {asset.path: asset for file in files for asset in Code(handle).attached(file)}.values()
    items = [(asset.text if asset.kind == "atom" else asset.summary, f"{asset.id}, {asset.date}") for asset in found]
    return give(items, conversation, budget, heading=f"About {', '.join(file.name for file in files)}:")


def give(items: Iterable[tuple[str, str]], conversation: str, budget: int, heading: str = "") -> str:
    """The first few of these texts and labels that are new to the conversation, fenced, within the budget."""
    given = set(conversations.state_of(conversation).get("given", []))
    room, bullets = budget - count_tokens(fenced(heading)) - 1, list[str]()
    for text, source in items:
        share = min(room, budget // 2) - count_tokens(source) - 4
        if fingerprints(text) <= given or share < min(SMALLEST_SHARE, count_tokens(text)):
            continue
        body = text.strip().replace("\n", "\n  ")
        body = body if count_tokens(body) <= share else clip_tokens(body, share - 1) + "…"
        bullets.append(f"- {body}\n  [{source}]" if "\n" in body else f"- {body} [{source}]")
        room -= count_tokens(bullets[-1] + "\n")
        given |= fingerprints(text)
        if len(bullets) == MOST:
            break
    if bullets:
        conversations.update(conversation, given=sorted(given))
    return fenced("\n".join([heading, *bullets])) if bullets else ""


def label(hit: Hit) -> str:
    """Where a passage is from, and what to know before trusting it."""
    source = hit.id if hit.kind == "atom" else f"{hit.path}:{hit.line}"
    status = "" if hit.status == "active" else hit.status
    return ", ".join(filter(None, (source, hit.role and f"said by the {hit.role}", hit.date, status, *hit.notes)))
