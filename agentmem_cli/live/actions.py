"""`memory.live.actions`: memory at the moment of a tool call, for hooks, plugins and the proxy alike."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.index import triggers
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.index.view import Scope, View
from agentmem_cli.live import conversations
from agentmem_cli.live.injection import Context
from agentmem_cli.loadout import bullet_lists
from agentmem_cli.recall import actions, usage_log
from agentmem_cli.recall.actions import Match
from agentmem_cli.triggers import table
from agentmem_cli.triggers.action import Action
from agentmem_cli.triggers.fields import GUARDS
from agentmem_cli.workspace import kinds, layout, merged, mirrors
from agentmem_cli.workspace.roster import ROSTER
from agentmem_cli.workspace.standing import is_rule
from agentmem_cli.workspace.text import BYTES_PER_TOKEN, clip_tokens, count_tokens, one_line

INDEX_SECONDS = 1.5  # given to another process's indexing: a guard may be in what it is reading
MOST_UNSTATED = 2  # memories for one call that no `when` asked for
MOST_WATCHED = 300  # files, each of which costs a hook a few microseconds

FOR_ACTION = "About this command or file:"
FOR_ERROR = "About this error:"
DENIED = "This call was stopped by a guard, and did not run. Follow its rule, and do not look for a way around it."
NOT_ASKED = (
    "This call was stopped by a guard, and did not run. It needs the user's consent, which this client cannot ask "
    "for. Tell the user what you meant to do and why, so that they can do it themselves. Do not look for a way around."
)


class Stop(NamedTuple):
    """A guard's verdict on a tool call."""

    decision: str  # `deny` or `ask`
    reason: str  # for the agent if the call is denied, and for the user if they are asked


class Actions:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle
        self._matched: tuple[Action, list[Match]] | None = None

    def guard(self, action: Action, conversation: str = "", *, can_ask: bool = True) -> Stop | None:
        """None lets the client decide as it would have. Where it cannot ask, a guard that asks denies."""
        guards = [match for match in self._matches(action) if match.guard]
        if not guards:
            return None
        strictest = min((match.guard for match in guards), key=GUARDS.index)
        guards = [match for match in guards if match.guard == strictest]
        if strictest == "ask" and can_ask:
            rules = [f"{one_line(_text_of(match), 500)} [{match.asset.id}]" for match in guards]
            stop = Stop("ask", "agentmem: " + " ".join(rules))
        else:
            bullets = [self._bullet(match, self._budget(None)) for match in guards]
            stop = Stop("deny", bullet_lists.render(bullets, DENIED if strictest == "deny" else NOT_ASKED))
        whys = {match.asset.id: f"{stop.decision} {match.why.partition(' ')[2]}" for match in guards}
        tokens = count_tokens(stop.reason) if stop.decision == "deny" else 0
        Context(self._handle, conversation).record(usage_log.GUARD, whys, tokens)
        return stop

    def recall(self, action: Action, conversation: str = "", *, largest: int | None = None) -> str:
        """The memories that bear on a call, each once in a context.

        One that the conversation began with comes again here, unless it is a note that only mentions the file.
        """
        context = Context(self._handle, conversation)
        new = self._not_yet_given(self._matches(action), conversation)
        known = [match for match in new if self._has_already(context, match)]
        if known:
            _note_triggered(conversation, known)
            context.record(usage_log.MATCH, _reasons(known))
        wanted = [match for match in new if match not in known]
        return self._give(wanted, usage_log.ACTION, FOR_ACTION, conversation, largest)

    def recall_for_error(self, lines: Sequence[str], conversation: str = "", *, largest: int | None = None) -> str:
        """The lessons and procedures that quote these lines of a failed command, each once in a context."""
        matches = self._handle.read(lambda view: actions.for_error(view, list(lines)), INDEX_SECONDS)
        new = self._not_yet_given(matches, conversation)
        return self._give(new, usage_log.FAILURE, FOR_ERROR, conversation, largest)

    def table_contents(self) -> tuple[dict[str, int], list[table.Entry]]:
        """For `triggers.table`: the stamps of the files that tell when it is out of date, and its entries."""
        # The stamps are taken between two views, so a change at any moment shows in the entries or in the stamps.
        watched = table.stamps(self._handle.read(_watched, INDEX_SECONDS))

        def entries(view: View) -> list[table.Entry]:
            patterns = triggers.entries(view, Scope(), (table.COMMAND, table.PATH))
            patterns += triggers.guarded_folder_entries(view, Scope())
            return patterns + triggers.entries(view, Scope(all_projects=True), (table.FILE_NAME, table.SYMBOL))

        return watched, self._handle.read(entries, INDEX_SECONDS)

    def _matches(self, action: Action) -> list[Match]:
        """A hook asks twice about one call, for its guards and for its memories."""
        if self._matched is None or self._matched[0] is not action:
            self._matched = action, self._handle.read(lambda view: actions.for_action(view, action), INDEX_SECONDS)
        return self._matched[1]

    def _give(self, matches: list[Match], moment: str, opening: str, conversation: str, largest: int | None) -> str:
        """What does not fit is left for the next such call."""
        stated = [match for match in matches if match.is_stated]
        unstated = [match for match in matches if not match.is_stated]
        budget = self._budget(largest)
        chosen: list[Match] = []
        text = ""
        for match in stated + unstated[:MOST_UNSTATED]:
            longer = bullet_lists.render([self._bullet(each, budget * 2 // 3) for each in (*chosen, match)], opening)
            if count_tokens(longer) <= budget or not chosen:
                chosen.append(match)
                text = longer
        if chosen:
            _note_triggered(conversation, chosen)
            Context(self._handle, conversation).gave(text, moment, _reasons(chosen))
        return text

    def _bullet(self, match: Match, tokens: int) -> bullet_lists.Bullet:
        text = _text_of(match)
        if count_tokens(text) > tokens:
            text = f"{clip_tokens(text, tokens)}… (`agentmem show {match.asset.id}` has the rest)"
        return bullet_lists.bullet(match.asset, self._handle.project, text=text)

    def _budget(self, largest: int | None) -> int:
        budget = self._handle.workspace.config.budgets["recall"]
        return min(budget, int(largest / BYTES_PER_TOKEN)) if largest else budget

    def _not_yet_given(self, matches: list[Match], conversation: str) -> list[Match]:
        done = set(conversations.state_of(conversation).get("triggered", []))
        return [match for match in matches if _key_of(match) not in done]

    def _has_already(self, context: Context, match: Match) -> bool:
        if match.asset.kind != "atom" and context.preloaded.has(match.asset, self._handle.workspace.root):
            return True  # the client's own rule or skill, which it loads when that is needed
        if match.is_stated or is_rule(match.asset):
            return False
        if match.why.startswith("command "):  # a command is the moment to act on a note, and a file is mostly just read
            return context.preloaded.says(_text_of(match))
        return context.has(_text_of(match))


def _note_triggered(conversation: str, matches: list[Match]) -> None:
    triggered = set(conversations.state_of(conversation).get("triggered", []))
    for match in matches:
        triggered |= {triggers.wording_of(match.asset), _key_of(match)}
    conversations.update(conversation, triggered=sorted(triggered))


def _key_of(match: Match) -> str:
    """A lesson that came before a command comes once more if the command then fails as it foretold."""
    wording = triggers.wording_of(match.asset)
    return f"{wording} {match.why}" if match.why == actions.ERROR else wording


def _reasons(matches: list[Match]) -> dict[str, str]:
    return {match.asset.id: match.why for match in matches}


def _text_of(match: Match) -> str:
    """Steps are given whole only where they were asked for, or answer an error. Else their summary points to them."""
    asset = match.asset
    is_whole = asset.kind == "atom" or match.is_stated or match.why == actions.ERROR
    return asset.text.strip() if is_whole else asset.summary


def _watched(view: View) -> list[str]:
    """A folder's stamp shows a new, deleted or replaced file. One that is edited in place shows only in its own.

    So the files that fit are watched too. Any other counts from the next prompt, when the index reads it.
    """
    root = view.workspace.root
    files = triggers.paths_by_urgency(view, Scope((*triggers.KINDS, "loadout"), all=True), MOST_WATCHED)
    folders = {"", layout.TEAMS, *(kinds.FOLDERS.get(kind, "notes") for kind in (*triggers.KINDS, "loadout"))}
    folders.update(map(os.path.dirname, files))
    teams = [team for team in (root / layout.TEAMS).glob("*") if team.is_dir()]
    settings = [root / layout.CONFIG, *(team / name for team in teams for name in (ROSTER, merged.MANIFEST))]
    settings += mirrors.watched_files(view.workspace, view.project)
    return [table.marker(), *map(str, settings), *(str(Path(root, path)) for path in (*folders, *files))]
