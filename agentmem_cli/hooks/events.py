"""A client's event, in the one shape that the handlers take."""

from __future__ import annotations

import json
import os
from functools import cached_property
from typing import TYPE_CHECKING

from agentmem_cli.clients import tools
from agentmem_cli.clients.protocol import Client, Stage
from agentmem_cli.clients.records import Record, count, mapping, string
from agentmem_cli.errors import UsageError

# Each hook pays for what it imports, so the rest is imported where it is used.
if TYPE_CHECKING:
    from pathlib import Path

    from agentmem_cli.clients.messages import Conversation
    from agentmem_cli.triggers.action import Action

MOST_FILES = 10


class Event:
    def __init__(self, client: Client, name: str, payload: Record, place: str = "") -> None:
        self.client, self.name, self.payload = client, name, payload
        self.stage = client.events[name]
        self.conversation = self.text("session_id")
        self.cwd = os.path.abspath(self.text("cwd"))
        self.place = place or self.cwd  # the folder whose memory is served

    @property
    def folder(self) -> Path:
        from pathlib import Path

        return Path(self.place)

    def at(self, place: str) -> Event:
        """The same event, served with the memory of another folder."""
        return Event(self.client, self.name, self.payload, os.path.abspath(place))

    def text(self, key: str) -> str:
        return string(self.payload.get(key))

    @property
    def subagent(self) -> str:
        return self.text("agent_id")

    @property
    def listener(self) -> str:
        """Whose context the reply goes into: a subagent shares its parent's id, but not what that was given."""
        return f"{self.conversation}/{self.subagent}" if self.subagent else self.conversation

    @property
    def can_ask(self) -> bool:
        """A plugin says so if nobody would be asked, as in a run that approves everything."""
        return self.client.can_ask and self.payload.get("can_ask") is not False

    @property
    def window(self) -> int:
        """The size of the context window in tokens, or 0 if it is not known."""
        models = count(mapping(self.payload.get("context_window")).get("context_window_size"))
        return min(filter(None, (models, self.client.window_limit())), default=0)

    @property
    def transcript(self) -> Path | Conversation | None:
        """The conversation so far: its file, or from a client that keeps none, its messages."""
        records = self.client.conversation_records(self.payload)
        if records is not None:
            from agentmem_cli.capture.transcripts import conversation_in

            return conversation_in(self.client.transcript_format(), records)
        from pathlib import Path

        return Path(self.transcript_file) if self.transcript_file else None

    @property
    def transcript_file(self) -> str:
        path = self.text("transcript_path")
        return path if os.path.isfile(path) and os.path.getsize(path) else ""

    @property
    def is_about_a_tool(self) -> bool:
        return self.stage in (Stage.CALL, Stage.TOOL, Stage.FAILURE)

    @property
    def is_snapshot_call(self) -> bool:
        """The plugin of an earlier release names no tool, and sends this event for no other."""
        tool = self.text("tool_name")
        return self.stage == Stage.CALL and (not tool or ("agentmem" in tool and "snapshot" in tool))

    @cached_property
    def action(self) -> Action:
        return tools.action_of(self.text("tool_name"), self.payload.get("tool_input"), self.place, self.cwd)

    @property
    def files(self) -> list[str]:
        """The files that a tool has just read or changed."""
        return [file for file in self.action.files if os.path.isfile(file)][:MOST_FILES]

    @cached_property
    def errors(self) -> list[str]:
        """What a command that has just failed said about it."""
        from agentmem_cli.triggers.failures import errors_of

        if self.stage == Stage.CALL or not self.action.commands:
            return []
        return errors_of(self.action, *self.client.command_result(self.stage, self.payload))


def payload_in(data: bytes) -> Record:
    try:
        payload = json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"), strict=False)
    except ValueError:
        raise UsageError("the event on stdin is not JSON") from None
    if not isinstance(payload, dict):
        raise UsageError("the event on stdin is not a JSON object")
    return payload


def event_of(client: Client, payload: Record) -> Event | None:
    """None for an event that asks nothing of us."""
    payload = client.standard_payload(payload)
    name = string(payload.get("hook_event_name"))
    return Event(client, name, payload) if name in client.events else None
