"""Recall that nobody asked for: only what is very likely to matter, and never raw conversation."""

import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.index import analysis
from agentmem_cli.index.handle import SHORT_WAIT, WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout import bullet_lists
from agentmem_cli.loadout.bullet_lists import Bullet
from agentmem_cli.search.hits import Hit
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import clip_tokens, count_tokens, one_line

CANDIDATES = 8
LOOSE_CANDIDATES = 40  # most of the best have been given already
LOOSE_RELEVANCE = 0.25
LOOSE_TERMS = 2  # one word in common, such as "add", is chance
SEARCH_SECONDS = 2.0
PASSAGE_TOKENS = 120

# A past conversation is clearly about the same work if it matches this well, and the next one much less well.
POINTER_RELEVANCE = 0.85
POINTER_LEAD = 0.75
POINTER_TERMS = 4  # "create a PR" is said in all kinds of work

_RECORDS = tuple(kind for kind in kinds.in_layer("L0") if kind not in kinds.having(kinds.Trait.NOT_RECALLED))
_MEMORIES = tuple(kind for kind in kinds.lacking(kinds.Trait.NOT_RECALLED) if kind not in _RECORDS)
_LISTED_ATOM = re.compile(r"^.*\[\[atom-\w++\]\].*+\n?", re.M)


class Found(NamedTuple):
    asset: Asset
    text: str  # an atom, or a passage of a document
    cautions: tuple[str, ...] = ()

    def bullet(self, project: str, tokens: int) -> Bullet:
        """A passage is never a rule: out of its document, it may say what nobody meant as an instruction."""
        is_passage = self.asset.kind not in ("atom", "profile")
        tokens = min(tokens, PASSAGE_TOKENS) if is_passage else tokens
        text = self.text if count_tokens(self.text) <= tokens else clip_tokens(self.text, tokens - 1) + "…"
        bullet = bullet_lists.bullet(self.asset, project, self.cautions, text)
        return bullet._replace(is_rule=False) if is_passage else bullet


class Pointer(NamedTuple):
    id: str
    line: str


def view_for_prompt(handle: WorkspaceHandle) -> View:
    return View(handle.actor(), handle.index, SHORT_WAIT, time.monotonic() + SEARCH_SECONDS / 2)


def for_prompt(view: View, prompt: str) -> list[Found]:
    found = []
    for hit in _search(view, prompt, _MEMORIES):
        asset = view.get(hit.path)
        # A profile or scenario lists atoms, which are found as themselves.
        text = asset.text if asset.kind == "atom" else _LISTED_ATOM.sub("", hit.text)
        if text.strip():
            found.append(Found(asset, text.strip(), hit.notes))
    return found


def loosely_related_atoms(view: View, prompt: str) -> list[Found]:
    """For atoms that did not fit in the start text. They were all due anyway, so a loose match is enough."""
    hits = _search(view, prompt.replace('"', " "), ["atom"], LOOSE_CANDIDATES, strict=False)
    asked = set(analysis.terms(prompt))
    found = []
    for hit in hits:
        shared = asked.intersection(analysis.terms(hit.text))
        if hit.status == "active" and hit.signals["relevance"] >= LOOSE_RELEVANCE and len(shared) >= LOOSE_TERMS:
            atom = view.get(hit.path)
            found.append(Found(atom, atom.text.strip(), hit.notes))
    return found


def for_files(handle: WorkspaceHandle, files: Sequence[Path]) -> list[Found]:
    """The memories that name one of these files, its folder or a symbol in it."""
    from agentmem_cli.codegraph.api import Code  # the prompt hook does not pay for the import

    attached = {asset.path: asset for file in files for asset in Code(handle).attached(file)}
    return [Found(asset, asset.text.strip() if asset.kind == "atom" else asset.summary) for asset in attached.values()]


def with_stale_notes(view: View, found: Iterable[Found]) -> list[Found]:
    from agentmem_cli.codegraph.labels import stale_notes  # most prompts bring nothing, and spare the import

    found = list(found)
    notes = stale_notes(view, [item.asset for item in found])
    return [
        item._replace(cautions=(*item.cautions, notes[item.asset.path])) if item.asset.path in notes else item
        for item in found
    ]


def names_some_work(prompt: str) -> bool:
    return len(set(analysis.terms(prompt))) >= POINTER_TERMS


def past_conversation(view: View, prompt: str, conversation: str) -> Pointer | None:
    """A line that says where the same work was done before, with none of the words that were said there."""
    best_of: dict[str, Hit] = {}
    for hit in _search(view, prompt, _RECORDS):
        is_in_context = bool(conversation) and hit.session == conversation.partition("/")[0]
        if hit.role != "tool" and not is_in_context and "#flush" not in hit.text:
            best_of.setdefault(hit.session or hit.path, hit)
    if not best_of:
        return None
    best, *others = best_of.values()
    if best.signals["relevance"] < POINTER_RELEVANCE or any(hit.score > POINTER_LEAD * best.score for hit in others):
        return None
    title = one_line(str(view.get(best.path).fields.get("title") or ""), 60) if best.kind == "session" else ""
    what = "A conversation" if best.kind == "session" else "The log"
    about = f" ({title})" if title else ""
    line = f"{what} of {best.date or 'an earlier day'}{about} looks related: `agentmem show {best.path}:{best.line}`"
    return Pointer(best.id, line)


def _search(
    view: View, query: str, wanted_kinds: Sequence[str], limit: int = CANDIDATES, strict: bool = True
) -> list[Hit]:
    if not any(group.kind in wanted_kinds for group in view.groups.values()):
        return []
    from agentmem_cli.search.searcher import Options, Searcher  # the hooks at a start or a tool do not search

    options = Options(Scope(kinds=wanted_kinds), limit, strict=strict, timeout=SEARCH_SECONDS)
    return Searcher(view, options).search(query)
