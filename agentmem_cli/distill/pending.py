"""Which conversations and log entries have turns that are still to be distilled, by the marks in the ledger."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from enum import StrEnum

from agentmem_cli.capture import authorship, prompt_templates, sessions
from agentmem_cli.distill.log_entries import entries_of
from agentmem_cli.distill.sources import Source, Turn
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.text import digest


class Unread(StrEnum):
    """Which turns a run takes up."""

    NEW = "new"  # those that no run has read
    NEW_AND_NOT_UNDONE = "background"  # of those, not the ones whose run a person took back
    BY_A_MODEL = "model"  # those that no model has read, even if the built-in extractor has

    def includes(self, mark: str, done: set[str]) -> bool:
        if self is Unread.BY_A_MODEL:
            return model_mark(mark) not in done
        return mark not in done and (self is Unread.NEW or undone_mark(mark) not in done)


def model_mark(mark: str) -> str:
    return digest("read by a model", mark)


def undone_mark(mark: str) -> str:
    return digest("undone", mark)


def pending(view: View, unread: Unread) -> list[Source]:
    """The viewer's own sources that hold anything unread, oldest first. A file with nothing is not parsed again."""
    cache = view.workspace.cache / f"distilled-{unread}.json"
    finished = read_state(cache)
    before = dict(finished)
    found: list[Source] = []
    templates = prompt_templates.find(view.workspace)
    for file in view.files(Scope(["session", "daily"], all_projects=True)):
        state = f"{file.stamp}:{_ledger_stamp(view, file.path)}"
        if finished.get(file.path) == state:
            continue
        asset = view.load([file.id]).get(file.id)
        if asset and _is_own(view, asset):
            sources = _unread_in(view, asset, unread, templates)
            found += [replace(one, project=view.workspace.present_name(one.project)) for one in sources]
            if not sources:
                finished[file.path] = state
    if finished != before:
        write_state(cache, finished)
    return sorted(found, key=lambda source: source.time_of(source.new_turns[0]))


def sources_in(asset: Asset, is_new: Callable[[str], bool], templates: Container[str] = ()) -> Iterator[Source]:
    """A session is one source, and a daily log one for each entry. `is_new` is asked about each turn's mark."""
    if asset.kind != "session":
        yield from entries_of(asset, is_new)
        return
    turns, abandoned = [], set()
    for stored in sessions.parse(asset.text, asset.line):
        if stored.message.abandoned:
            abandoned.add(stored.anchor)
            continue
        mark = digest(stored.anchor, stored.written)
        # The first release stored each message whole, whoever wrote its parts. No release marks templates.
        for message in authorship.attribute(stored.message, templates):
            turns.append(Turn(stored.anchor, message, mark, is_new(mark)))
    if all(turn.message.moment for turn in turns):  # words that a later import recovered stand at the end of the file
        turns.sort(key=lambda turn: turn.message.moment or 0)
    yield Source(asset, asset.project, asset.task, turns, abandoned=frozenset(abandoned))


def _unread_in(view: View, asset: Asset, unread: Unread, templates: Container[str]) -> list[Source]:
    done = ledger.distilled(view.workspace.root, asset.path)
    sources = sources_in(asset, lambda mark: unread.includes(mark, done), templates)
    return [source for source in sources if source.new_turns]


def _ledger_stamp(view: View, source: str) -> str:
    try:
        status = (view.workspace.root / ledger.path_of(ledger.DISTILLED, source)).stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def _is_own(view: View, asset: Asset) -> bool:
    viewer = view.viewer
    if asset.team or asset.sealed or asset.owner != viewer.user:
        return False
    return not viewer.agent or asset.agent == viewer.named_agent
