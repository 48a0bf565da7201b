"""Recall that nobody asked for: only what is very likely to matter, and nothing that the agent has already."""

from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from agentmem_cli.capture.cleanup import clean
from agentmem_cli.clients.messages import Message
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.index.view import Scope
from agentmem_cli.loadout.repeats import fingerprints
from agentmem_cli.recall.labels import label
from agentmem_cli.recall.search import find_each, with_stale_notes
from agentmem_cli.search.hits import Hit
from agentmem_cli.search.searcher import Options
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import fenced
from agentmem_cli.workspace.text import clip_tokens, count_tokens, shortened

MOST_GIVEN = 5
CANDIDATES = 20
LONGEST_QUERY = 16_000
SEARCH_SECONDS = 2.0
SHORTEST_CLIP = 40  # tokens: a passage cut shorter than this says nothing

_KINDS = kinds.lacking(kinds.Trait.NOT_RECALLED)


def for_prompt(handle: WorkspaceHandle, prompt: str, conversation: str) -> list[Hit]:
    message = clean(Message("user", prompt))
    if not message:
        return []
    query = shortened(message.text, LONGEST_QUERY)
    asked = fingerprints(message.text)

    def is_useful(hit: Hit) -> bool:
        if hit.role == "tool":  # what a tool printed may be anyone's words
            return False
        if conversation and hit.session == conversation:  # it is in the agent's context already
            return False
        return fingerprints(hit.text) != asked

    hits = _search(handle, query, _KINDS)
    if hits and hits[0].kind == "session" and not is_useful(hits[0]):
        # Scores are relative to the best hit, so search again without sessions.
        hits = _search(handle, query, [kind for kind in _KINDS if kind != "session"]) + hits
    return [hit for hit in hits if is_useful(hit)]


def for_files(handle: WorkspaceHandle, files: Sequence[Path]) -> list[Hit]:
    """The memories that name one of these files, its folder or a symbol in it."""
    from agentmem_cli.codegraph.api import Code  # the prompt hook does not pay for the import

    hits = {asset.path: _as_hit(asset) for file in files for asset in Code(handle).attached(file)}
    if not hits:
        return []
    return handle.read(lambda view: with_stale_notes(view, list(hits.values())), SHORT_WAIT)


def render(hits: Iterable[Hit], given: Set[str], budget: int, heading: str = "") -> tuple[str, set[str]]:
    """The first few hits that are new, fenced and within the budget, and `given` with their fingerprints added.

    A memory that was given without its warning counts as new.
    """
    now_given = set(given)
    room = budget - count_tokens(fenced(heading)) - 1
    bullets: list[str] = []
    for hit in hits:
        own = fingerprints("\n".join([hit.text, *(f"{hit.id} {note}" for note in hit.notes)]))
        bullet = "" if own <= now_given else _bullet(hit, min(room, budget // 2))
        if bullet and len(bullets) < MOST_GIVEN:
            bullets.append(bullet)
            room -= count_tokens(bullet + "\n")
            now_given |= own
    return fenced("\n".join([heading, *bullets])) if bullets else "", now_given


def _bullet(hit: Hit, tokens: int) -> str:
    source = label(hit)
    tokens -= count_tokens(source) + 4
    body = hit.text.strip().replace("\n", "\n  ")
    if count_tokens(body) > tokens:
        if tokens < SHORTEST_CLIP:
            return ""
        body = clip_tokens(body, tokens - 1) + "…"
    return f"- {body}\n  [{source}]" if "\n" in body else f"- {body} [{source}]"


def _search(handle: WorkspaceHandle, query: str, wanted_kinds: Sequence[str]) -> list[Hit]:
    options = Options(Scope(kinds=wanted_kinds), CANDIDATES, strict=True, timeout=SEARCH_SECONDS)
    return next(find_each(handle, options, [query]))


def _as_hit(asset: Asset) -> Hit:
    return Hit(
        id=asset.id,
        kind=asset.kind,
        path=asset.path,
        line=asset.line,
        end_line=asset.line,
        text=asset.text if asset.kind == "atom" else asset.summary,
        score=1,
        status=asset.status,
        date=asset.date,
        owner=asset.owner,
        visibility=asset.visibility,
    )
