"""Most tool calls concern no memory. This tells so from `triggers.table`, without opening the workspace."""

import json
import os
from typing import TYPE_CHECKING, Any

from agentmem_cli import __version__
from agentmem_cli.clients.protocol import Stage
from agentmem_cli.hooks.events import Event
from agentmem_cli.triggers import table
from agentmem_cli.triggers.action import top_of

if TYPE_CHECKING:
    from agentmem_cli.memory import Memory

# With the hook's options and its folder, these decide whose memory it serves.
_VARIABLES = ("AGENTMEM_WORKSPACE", "AGENTMEM_USER", "AGENTMEM_AGENT", "AGENTMEM_PROJECT", "XDG_STATE_HOME", "HOME")


class Shortcut:
    """For an event before or after a tool."""

    def __init__(self, event: Event, options: dict[str, str]) -> None:
        self._event = event
        folder = os.path.realpath(event.place)
        variables = [os.environ.get(name) for name in _VARIABLES]
        self._place = json.dumps([__version__, top_of(folder) or folder, sorted(options.items()), variables])
        self._table = table.load(self._place)
        if self._table and self._table.header["top"]:
            self._event = event.at(self._table.header["top"])

    @property
    def has_table(self) -> bool:
        return self._table is not None

    @property
    def is_unregistered(self) -> bool:
        return self._table is not None and not self._table.header["conversations"]

    def has_nothing_to_do(self) -> bool:
        event = self._event
        if event.is_snapshot_call or event.errors or self._may_be_compacted():
            return False
        if not event.action:
            return True
        return self._table is not None and not self._is_triggered(self._table) and not self._is_mentioned(self._table)

    def save_table(self, memory: "Memory | None") -> None:
        """With None for a folder that is not registered."""
        from pathlib import Path

        from agentmem_cli.workspace import projects, registry, user
        from agentmem_cli.workspace.files import write_atomic

        user.cache_folder()  # which makes it, for the user's eyes alone
        os.makedirs(table.folder(), mode=0o700, exist_ok=True)
        checkout = projects.checkout_of(self._event.folder.resolve())
        settings = [registry.path(), *([projects.git_folder(checkout) / "config"] if checkout else [])]
        watched, folder = table.stamps(map(str, settings)), ""
        entries: list[table.Entry] = []
        if memory:
            from agentmem_cli.live import conversations

            of_workspace, entries = memory.live.actions.table_contents()
            watched, folder = watched | of_workspace, str(conversations.folder())
        top = registry.connected_plain_folder(self._event.folder)
        path, data = table.serialise(self._place, watched, entries, conversations=folder, top=top)
        write_atomic(Path(path), data, durable=False)

    def _is_triggered(self, known: table.Table) -> bool:
        event, action = self._event, self._event.action
        entries = list(known.command_entries(action)) if action.commands else []
        for file in action.changed:
            entries += known.path_entries(action.names_of(file))
        if event.stage == Stage.CALL and any(entry.is_guard for entry in entries):
            return True
        if event.stage == Stage.CALL and known.may_remove_guarded(action):
            return True
        if event.stage == Stage.CALL and not event.client.takes_context_before_tool:
            return False
        for file in action.read:
            entries += known.path_entries(action.names_of(file))
        memories = {entry.memory for entry in entries}
        return bool(memories) and not memories.issubset(self._state(event.listener).get("triggered", []))

    def _is_mentioned(self, known: table.Table) -> bool:
        event = self._event
        if event.stage != Stage.TOOL:
            return False
        mentioned = [file for file in event.files if known.may_be_mentioned(file, event.action.names_of(file))]
        if not mentioned:
            return False
        from agentmem_cli.workspace.digests import digest

        return not set(map(digest, mentioned)).issubset(self._state(event.listener).get("files", []))

    def _may_be_compacted(self) -> bool:
        """Some clients send no event after a compaction, so the next tool call has to bring the snapshot."""
        event = self._event
        if event.stage == Stage.CALL or event.client.reports_compaction or event.subagent:
            return False
        state, transcript = self._state(event.conversation), event.transcript_file
        if state.get("compacting"):
            return True
        if not transcript:
            return False
        seen = state.get("seen")
        return seen is None or event.client.was_compacted(transcript, seen)

    def _state(self, conversation: str) -> dict[str, Any]:
        """As `conversations.state_of`, whose imports take longer than all the rest of this hook."""
        from agentmem_cli.workspace.digests import digest

        if self._table is None:
            return {}
        try:
            with open(os.path.join(self._table.header["conversations"], f"{digest(conversation)}.json"), "rb") as file:
                return dict(json.load(file))
        except (OSError, ValueError, TypeError):
            return {}
