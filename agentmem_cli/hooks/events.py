"""A client's event, in the one shape that the handlers take."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client, Stage
from agentmem_cli.clients.records import Record, count, mapping, string
from agentmem_cli.errors import UsageError

# The hooks of a prompt and of a start need none of the modules that are imported further down.
if TYPE_CHECKING:
    from agentmem_cli.clients.messages import Conversation

MOST_FILES = 10

_READS_FILES = re.compile(r"(?:^|[;&|\n] *)(?:cat|sed|head|tail|nl|less|bat|type|Get-Content) ([^;&|\n]*)")


@dataclass(frozen=True)
class Event:
    client: Client
    name: str
    stage: Stage
    conversation: str
    folder: Path
    payload: Record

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
    def window(self) -> int:
        """The size of the context window in tokens, or 0 if it is not known."""
        models = count(mapping(self.payload.get("context_window")).get("context_window_size"))
        return min(filter(None, (models, self.client.window_limit())), default=0)

    @property
    def transcript(self) -> "Path | Conversation | None":
        """The conversation so far: its file, or from a client that keeps none, the messages in the event."""
        if "messages" in self.payload:
            from agentmem_cli.capture.transcripts import conversation_in

            return conversation_in(self.client.transcript_format(), [self.payload])
        path = self.text("transcript_path")
        return Path(path) if os.path.isfile(path) and os.path.getsize(path) else None

    @property
    def files(self) -> list[Path]:
        """The files that a tool has just read or changed."""
        from agentmem_cli.clients import tool_calls
        from agentmem_cli.clients.messages import Tool

        used = tool_calls.call(self.text("tool_name"), self.payload.get("tool_input"))
        names = []
        if used.tool in (Tool.READ, Tool.EDIT):
            names = used.target.split("\n")
        elif used.tool == Tool.RUN:
            arguments = " ".join(_READS_FILES.findall(used.target[:4000]))
            names = [word.strip("'\"") for word in arguments.split()]
        paths = [self.folder / name for name in dict.fromkeys(names)]
        return [path for path in paths if os.path.isfile(path)][:MOST_FILES]


def parse(client: Client, data: bytes) -> Event | None:
    """None for an event that asks nothing of us."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except ValueError:
        raise UsageError("the event on stdin is not JSON") from None
    if not isinstance(payload, dict):
        raise UsageError("the event on stdin is not a JSON object")
    payload = client.standard_payload(payload)
    name = string(payload.get("hook_event_name"))
    if name not in client.events:
        return None
    folder = Path(string(payload.get("cwd"))).absolute()
    event = Event(client, name, client.events[name], string(payload.get("session_id")), folder, payload)
    # A tool that touched no file matters only where it may be the first sign of a compaction.
    if event.stage == Stage.TOOL and client.reports_compaction and not event.files:
        return None
    return event
