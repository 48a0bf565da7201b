"""Conversations in the databases of OpenClaw and Hermes, written through the verbs of `transcripts.py`."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.transcripts import MILLISECONDS, TIME, Transcript

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Database(Transcript):
    place = tables = ""

    def __init__(self, cwd="/nowhere", session="talk-1", **about):
        self.database, self.about = Path.home() / self.place, about
        self.database.parent.mkdir(parents=True, exist_ok=True)
        for table in self.tables.split(";"):
            self.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        super().__init__(Path.home().parent / f"{session}.jsonl", cwd, session)

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.database)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(statement, values)
        return self

    def insert(self, table, **row):
        return self.execute(f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})", *row.values())


class OpenClaw(Database):
    """Each event also goes into `file`, as older releases kept it."""

    place = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    tables = """transcript_events (session_id, seq INTEGER PRIMARY KEY, event_json, event_zstd);
        session_windows (session_id, session_key); session_nodes (session_key PRIMARY KEY ON CONFLICT REPLACE,
        current_session_id)"""

    def begin(self):
        key, self.last = self.about.get("key", "agent:main:main"), None
        self.insert("session_windows", session_id=self.session, session_key=key)
        self.insert("session_nodes", session_key=key, current_session_id=self.session)
        self.event(type="session", id=self.session, cwd=self.cwd)

    def event(self, **event):
        text = json.dumps(event := event | {"timestamp": TIME})
        data = {"event_zstd": zstd.compress(text.encode())} if len(text) > 300 else {"event_json": text}
        return self.insert("transcript_events", session_id=self.session, **data).add(event)

    def message(self, role, content, **more):
        parent, self.last = self.last, self.next_id()
        return self.event(
            type="message", id=self.last, parentId=parent, message={"role": role, "content": content} | more
        )

    def user(self, text, is_owner=None, **more):
        sender = {} if is_owner is None else {"__openclaw": {"senderIsOwner": is_owner}}
        return self.message("user", text, **sender, **more)

    def assistant(self, text):
        return self.message("assistant", [{"type": "text", "text": text}])

    def tool(self, name, given, output="done", **details):
        call = self.next_id()
        self.message("assistant", [{"type": "toolCall", "id": call, "name": name, "arguments": given}])
        return self.message("toolResult", [{"type": "text", "text": output}], toolCallId=call, details=details)

    def run(self, command, output, failed=False):
        return self.tool("exec", {"command": command}, output, exitCode=int(failed))

    def edit(self, path):
        return self.tool("write", {"path": path})

    def plan(self, steps):
        plan = [{"step": step, "status": now} for step, now in steps.items()]
        return self.tool("tool_call", {"id": "progress_card", "args": {"plan": plan}})


class Hermes(Database):
    place = ".hermes/state.db"
    tables = """sessions (id, source, started_at, cwd, chat_type, parent_session_id, end_reason);
        messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_call_id, tool_calls, timestamp,
        active DEFAULT 1, compacted DEFAULT 0)"""

    def begin(self):
        self.insert("sessions", **{"id": self.session, "source": "cli", "cwd": self.cwd} | self.about)

    def message(self, role, content, **more):
        row = {"role": role, "content": content, "timestamp": MILLISECONDS / 1000, **more}
        return self.insert("messages", session_id=self.session, **row).add(row)

    def user(self, text, **more):
        return self.message("user", text, **more)

    def assistant(self, text, **more):
        return self.message("assistant", text, **more)

    def tool(self, name, given, after="", **result):
        call = {"id": self.next_id(), "function": {"name": name, "arguments": json.dumps(given)}}
        self.assistant("", tool_calls=json.dumps([call]))
        return self.message("tool", json.dumps(result) + after, tool_call_id=call["id"])

    def run(self, command, output, failed=False):
        return self.tool("terminal", {"command": command}, output=output, exit_code=int(failed), error=None)

    def edit(self, path):
        return self.tool(
            "patch", {"mode": "patch", "patch": f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"}
        )

    def plan(self, steps):
        return self.tool("todo", {"todos": [{"content": step, "status": now} for step, now in steps.items()]})
