"""Where the user had to say again what memory already held, and what would keep that from happening."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agentmem_cli.curate.why import cited_files, locate
from agentmem_cli.index import triggers
from agentmem_cli.index.view import View
from agentmem_cli.recall import usage_log
from agentmem_cli.recall.usage_history import Entry
from agentmem_cli.triggers.fields import When
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import is_rule, standing_of


class Occasion(NamedTuple):
    conversation: str
    date: str
    was_given: bool | None  # whether the agent had the memory then; None if the record does not say


class Fix(NamedTuple):
    name: str  # pin, approve, trigger, guard, or share for a team's memory
    effect: str
    command: str


@dataclass(frozen=True, slots=True)
class Repeat:
    asset: Asset
    occasions: list[Occasion]  # one for each conversation, the latest first

    @property
    def when(self) -> When:
        """The commands and paths that it bears on, or that its text suggests."""
        return triggers.when_of(self.asset)

    @property
    def cause(self) -> str:
        was_given = self.occasions[0].was_given
        if was_given is None:
            return "it is not known whether the agent had it"
        return usage_log.WAS_GIVEN if was_given else usage_log.WAS_NOT_GIVEN

    @property
    def fixes(self) -> list[Fix]:
        """Those that are not in place yet, the likeliest first."""
        atom, name = self.asset, shlex.quote(self.asset.id)
        if atom.team:
            return [Fix("share", "a team's memory changes by a proposal", f"agentmem show {name}")]
        found = []
        if not atom.pinned and not self.occasions[0].was_given:
            found.append(Fix("pin", "every conversation starts with it", f"agentmem edit {name} --set pinned=true"))
        if not is_rule(atom):
            found.append(Fix("approve", "it becomes your instruction", f"agentmem approve {name}"))
        edit = f"agentmem edit {name} {_as_options(self.when)}"
        if not triggers.stated_when(atom):
            found.append(Fix("trigger", "it comes at the command or edit", edit))
        if not triggers.guard_of(atom):
            found.append(Fix("guard", "you are asked before that command or edit", f"{edit} --guard ask"))
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.asset.id,
            "text": self.asset.text.strip(),
            "standing": standing_of(self.asset),
            "occasions": [occasion._asdict() for occasion in self.occasions],
            "fixes": [fix._asdict() for fix in self.fixes],
        }


def repeats_of(view: View, atoms: list[Asset], entries: list[Entry], since: str) -> list[Repeat]:
    """The prompt hook notices a repeat in nearly the same words at once, and distilling notices the others later."""
    noticed: dict[str, dict[str, Occasion]] = defaultdict(dict)
    given: dict[str, set[str]] = defaultdict(set)  # by conversation
    for entry in entries:
        if entry.moment == usage_log.REPEAT:
            for name, why in entry.memories.items():
                noticed[name][entry.parent] = Occasion(entry.parent, str(entry.day), why == usage_log.WAS_GIVEN)
        else:
            given[entry.parent].update(entry.memories)

    found = []
    for atom in atoms:
        occasions = {occasion.conversation: occasion for occasion in _cited_again(view, atom, given)}
        occasions |= noticed.get(atom.id, {})
        recent = [occasion for occasion in occasions.values() if occasion.date >= since]
        if recent:
            recent.sort(key=lambda occasion: occasion.date)
            found.append(Repeat(atom, recent[::-1]))
    return sorted(found, key=lambda repeat: (repeat.occasions[0].date, len(repeat.occasions)), reverse=True)


def _cited_again(view: View, atom: Asset, given: dict[str, set[str]]) -> Iterator[Occasion]:
    """The user's messages among its sources, in other conversations than the one that it came from."""
    origin = atom.sources[0].partition("#")[0] if atom.evidence and atom.sources else ""
    if all(source.partition("#")[0] == origin for source in atom.sources):
        return
    for file, anchor in cited_files(view, atom):
        if file.kind != "session" or file.path == origin:
            continue
        cited = locate(file, anchor, atom.evidence)
        was_known = bool(cited and (origin or cited.date >= atom.date))
        if cited and was_known and cited.speaker != "assistant":
            conversation = str(file.fields.get("session") or file.name)
            yield Occasion(conversation, cited.date, atom.id in given[conversation] if conversation in given else None)


def _as_options(when: When) -> str:
    options = [f"--command {shlex.quote(pattern)}" for pattern in when.commands]
    options += [f"--path {shlex.quote(glob)}" for glob in when.paths]
    return " ".join(options) or "--command PATTERN"
