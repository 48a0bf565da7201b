"""A client's event, in the one shape that the handlers take."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from agentmem_cli.clients.records import Record, count, mapping, string
from agentmem_cli.errors import UsageError
from agentmem_cli.live.clients import Client, Stage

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
        return "/".join(filter(None, (self.conversation, self.subagent)))

    @property
    def window(self) -> int:
        """Claude Code compacts at a smaller window than the model's where the user has set one."""
        models = count(mapping(self.payload.get("context_window")).get("context_window_size"))
        chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "") if self.client.name == "claude-code" else ""
        return min(filter(None, (models, int(chosen) if chosen.isdecimal() else 0)), default=0)

    @property
    def files(self) -> list[Path]:
        """The files that a tool has just read or changed."""
        from agentmem_cli.clients import tool_calls
        from agentmem_cli.clients.messages import Tool

        used = tool_calls.call(self.text("tool_name"), self.payload.get("tool_input"))
        names = used.target.split("\n") if used.tool in (Tool.READ, Tool.EDIT) else []
        if used.tool == Tool.RUN:
            names = [word.strip("'\"") for words in _READS_FILES.findall(used.target[:4000]) for word in words.split()]
        return [self.folder / name for name in dict.fromkeys(names) if os.path.isfile(self.folder / name)][:MOST_FILES]


def parse(client: Client, data: bytes) -> Event | None:
    """None for an event that asks nothing of us."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except ValueError:
        raise UsageError("the event on stdin is not JSON") from None
    if not isinstance(payload, dict):
        raise UsageError("the event on stdin is not a JSON object")
    name, folder = string(payload.get("hook_event_name")), Path(string(payload.get("cwd")) or ".").absolute()
    if name not in client.events:
        return None
    event = Event(client, name, client.events[name], string(payload.get("session_id")), folder, payload)
    # Most commands touch no file. Gemini CLI's still count: any of them may be the first after a compression.
    return None if event.stage == Stage.TOOL and client.name != "gemini" and not event.files else event
