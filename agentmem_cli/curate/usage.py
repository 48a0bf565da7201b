"""What conversations were given and what that cost, and where the user had to say something again all the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from agentmem_cli.curate.repeats import Repeat, repeats_of
from agentmem_cli.errors import NotFoundError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.recall import usage_history, usage_log
from agentmem_cli.recall.usage_history import Entry
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.assets import Asset

MOST_DETAILED = 50  # conversations, in the JSON

_GIVING = (usage_log.START, usage_log.PROMPT, usage_log.ACTION, usage_log.FAILURE, usage_log.GUARD)


@dataclass(frozen=True, slots=True)
class Delivery:
    """One time that a conversation was given something."""

    time: str
    moment: str  # start, prompt, action, failure or guard
    subagent: str
    tokens: int
    memories: list[tuple[Asset, str]]  # each with why it came

    def to_json(self) -> dict[str, Any]:
        memories = [{"id": asset.id, "why": why} for asset, why in self.memories]
        about = {"time": self.time, "moment": self.moment, "subagent": self.subagent or None}
        return about | {"tokens": self.tokens, "memories": memories}


@dataclass(frozen=True, slots=True)
class ConversationUsage:
    id: str
    agent: str
    project: str
    deliveries: list[Delivery]  # oldest first

    @property
    def started(self) -> str:
        return self.deliveries[0].time

    @property
    def tokens(self) -> int:
        return sum(delivery.tokens for delivery in self.deliveries)

    @property
    def memory_count(self) -> int:
        return len({asset.path for delivery in self.deliveries for asset, _ in delivery.memories})

    def to_json(self) -> dict[str, Any]:
        about = {"id": self.id, "agent": self.agent, "project": self.project or None, "started": self.started}
        return about | {"tokens": self.tokens, "given": [delivery.to_json() for delivery in self.deliveries]}


@dataclass(frozen=True, slots=True)
class MemoryUsage:
    asset: Asset
    given: int
    last_given: str

    def to_json(self) -> dict[str, Any]:
        return {"id": self.asset.id, "given": self.given, "last_given": self.last_given or None}


@dataclass(frozen=True, slots=True)
class GuardStop:
    asset: Asset
    time: str
    conversation: str
    decision: str  # `deny` or `ask`
    pattern: str

    def to_json(self) -> dict[str, Any]:
        about = {"id": self.asset.id, "time": self.time, "conversation": self.conversation}
        return about | {"decision": self.decision, "pattern": self.pattern}


@dataclass(frozen=True, slots=True)
class Usage:
    conversations: list[ConversationUsage]  # the latest first, as are the stops and the repeats
    memories: list[MemoryUsage]  # the most given first; it ends with the current atoms that never were
    stops: list[GuardStop]
    repeats: list[Repeat]

    @property
    def tokens(self) -> int:
        return sum(conversation.tokens for conversation in self.conversations)

    def tokens_by_day(self) -> dict[str, Counter[str]]:
        """For each day on which anything was given, the tokens of each moment."""
        days: dict[str, Counter[str]] = defaultdict(Counter)
        for conversation in self.conversations:
            for delivery in conversation.deliveries:
                days[delivery.time[:10]][delivery.moment] += delivery.tokens
        return dict(sorted(days.items()))

    def conversation(self, name: str) -> ConversationUsage:
        """By its id, or by a start of it that no other has."""
        exact = [found for found in self.conversations if found.id == name]
        found = exact or [found for found in self.conversations if found.id.startswith(name)]
        if len(found) != 1:
            raise NotFoundError(f"{name!r} is not the id of one conversation: `agentmem usage` lists the latest")
        return found[0]

    def to_json(self) -> dict[str, Any]:
        return {
            "conversations": len(self.conversations),
            "tokens": self.tokens,
            "memories": [memory.to_json() for memory in self.memories],
            "repeats": [repeat.to_json() for repeat in self.repeats],
            "guards": [stop.to_json() for stop in self.stops],
            "latest": [conversation.to_json() for conversation in self.conversations[:MOST_DETAILED]],
        }


def usage(view: View, since: str = "", all_projects: bool = False) -> Usage:
    """Only the viewer's own conversations count, and only the memories that they may read."""
    entries = [entry for entry in usage_history.entries(view.workspace.root) if _is_in_view(view, entry, all_projects)]
    entries = [entry for entry in entries if entry.day.isoformat() >= since]
    named = _assets_called(view, {name for entry in entries for name in entry.memories})
    atoms = view.assets(Scope(kinds=["atom"], all_projects=all_projects))
    conversations = list(_conversations(entries, named))
    return Usage(
        conversations=sorted(conversations, key=lambda found: found.deliveries[-1].time, reverse=True),
        memories=_memories(conversations, atoms),
        stops=list(_stops(reversed(entries), named)),
        repeats=repeats_of(view, atoms, entries, since),
    )


def erase(root: Path, forgotten: list[Asset]) -> None:
    sessions = [str(asset.fields.get("session") or asset.name) for asset in forgotten if asset.kind == "session"]
    usage_history.erase(root, {asset.id for asset in forgotten}, sessions)


def _is_in_view(view: View, entry: Entry, all_projects: bool) -> bool:
    viewer = view.viewer
    if entry.user != viewer.user or (viewer.agent and (entry.agent or DEFAULT_AGENT) != viewer.agent):
        return False
    return all_projects or not view.project or entry.project == view.project


def _assets_called(view: View, ids: set[str]) -> dict[str, Asset]:
    """A shared memory is given as the team's copy, which has the same id."""
    found = view.assets(Scope.everything(), ids) if ids else []
    return {asset.id: asset for asset in found}


def _conversations(entries: list[Entry], named: dict[str, Asset]) -> Iterator[ConversationUsage]:
    grouped: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.moment in _GIVING:
            grouped[entry.parent].append(entry)
    for name, own in grouped.items():
        deliveries = [_delivery(entry, named) for entry in own]
        yield ConversationUsage(name, own[0].agent or DEFAULT_AGENT, own[0].project, deliveries)


def _delivery(entry: Entry, named: dict[str, Asset]) -> Delivery:
    memories = [(named[name], why) for name, why in entry.memories.items() if name in named]
    return Delivery(_time_of(entry), entry.moment, entry.conversation.partition("/")[2], entry.tokens, memories)


def _memories(conversations: list[ConversationUsage], atoms: list[Asset]) -> list[MemoryUsage]:
    assets = {atom.id: atom for atom in atoms if atom.text.strip()}
    times: dict[str, list[str]] = defaultdict(list)
    for conversation in conversations:
        for delivery in conversation.deliveries:
            for asset, _ in delivery.memories:
                assets[asset.id] = asset
                times[asset.id].append(delivery.time)
    found = [MemoryUsage(asset, len(times[name]), max(times[name], default="")) for name, asset in assets.items()]
    return sorted(found, key=lambda memory: (memory.given, memory.last_given), reverse=True)


def _stops(entries: Iterable[Entry], named: dict[str, Asset]) -> Iterator[GuardStop]:
    for entry in entries:
        for name, why in entry.memories.items():
            if entry.moment == usage_log.GUARD and name in named:
                decision, _, pattern = why.partition(" ")
                yield GuardStop(named[name], _time_of(entry), entry.parent, decision, pattern)


def _time_of(entry: Entry) -> str:
    return datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="seconds")
