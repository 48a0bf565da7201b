"""/conversation: L0."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field

from agentmem_cli.clients.messages import Message
from agentmem_cli.curate.messages import Said
from agentmem_cli.errors import UsageError
from agentmem_cli.hub.api.bodies import Body, Identified, Moment, Name, Paged, Searching, Text, Timed
from agentmem_cli.hub.api.calls import Call
from agentmem_cli.hub.api.envelope import Data, timestamp

DEFAULT_SESSION = "default"


class Spoken(Body):
    role: Literal["user", "assistant"]
    content: Text
    timestamp: Moment | None = None
    recorded_at: Moment | None = None


class Adding(Identified):
    messages: Annotated[list[Spoken], Field(min_length=1, max_length=100)]


class Deleting(Identified):
    message_ids: Annotated[tuple[Name, ...], Field(max_length=5000)] = ()
    session_ids: Annotated[tuple[Name, ...], Field(max_length=100)] = ()


def add(call: Call, body: Adding) -> Data:
    now, memory = datetime.now(UTC), call.memory(create=True)
    messages = [
        Message(said.role, said.content, timestamp=(said.timestamp or said.recorded_at or now).isoformat())
        for said in body.messages
    ]
    ids = memory.layers.add_messages(body.session_id or DEFAULT_SESSION, messages, client="api")
    call.server.distiller.soon(memory)
    return {"accepted_ids": ids, "accepted_versions": ["v1"] * len(ids), "total_count": len(ids)}


def query(call: Call, body: Paged) -> Data:
    found = call.memory().layers.messages(body.session_id, body.period)
    return {"messages": [_described(call, said) for said in found[body.page]], "total": len(found)}


def search(call: Call, body: Searching) -> Data:
    found = call.memory().layers.search_messages(body.query, body.limit, body.session_id, body.period)
    return {"messages": [_described(call, said) | {"score": said.score} for said in found]}


def count(call: Call, body: Timed) -> Data:
    return {"total": len(call.memory().layers.messages(body.session_id, body.period))}


def delete(call: Call, body: Deleting) -> Data:
    if not body.message_ids and not body.session_ids:
        raise UsageError("message_ids: give at least one, or session_ids")
    return {"deleted_count": call.memory().layers.delete_messages(body.message_ids, body.session_ids)}


def _described(call: Call, said: Said) -> Data:
    message = {"id": said.id, "role": said.role, "content": said.text, "timestamp": timestamp(said.time)}
    return message | {"session_id": said.session} | call.ids(said.task)
