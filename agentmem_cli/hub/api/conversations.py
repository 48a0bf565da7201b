"""The /conversation routes, which store and read messages (L0)."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field

from agentmem_cli.clients.messages import Message
from agentmem_cli.curate.stored_messages import StoredMessage
from agentmem_cli.errors import UsageError
from agentmem_cli.hub.api.bodies import Body, IdentityBody, Moment, Name, PageBody, PeriodBody, SearchBody, Text
from agentmem_cli.hub.api.callers import Caller
from agentmem_cli.hub.api.envelope import Data, timestamp

DEFAULT_SESSION = "default"


class MessageBody(Body):
    role: Literal["user", "assistant"]
    content: Text
    timestamp: Moment | None = None
    recorded_at: Moment | None = None


class AddBody(IdentityBody):
    messages: Annotated[list[MessageBody], Field(min_length=1, max_length=100)]


class DeleteBody(IdentityBody):
    # A client may send its session's header with every request, and does not mean it as one to delete.
    IN_HEADERS = ("team_id", "user_id", "agent_id", "task_id")

    message_ids: Annotated[tuple[Name, ...], Field(max_length=5000)] = ()
    session_ids: Annotated[tuple[Name, ...], Field(max_length=100)] = ()


def add(caller: Caller, body: AddBody) -> Data:
    now, memory = datetime.now(UTC), caller.memory(create=True)
    messages = [
        Message(said.role, said.content, timestamp=(said.timestamp or said.recorded_at or now).isoformat())
        for said in body.messages
    ]
    ids = memory.layers.add_messages(body.session_id or DEFAULT_SESSION, messages, client="api")
    caller.server.distillers.request(memory)
    return {"accepted_ids": ids, "accepted_versions": ["v1"] * len(ids), "total_count": len(ids)}


def query(caller: Caller, body: PageBody) -> Data:
    found = caller.memory().layers.messages(body.session_id, body.period)
    return {"messages": [_to_json(caller, said) for said in found[body.page]], "total": len(found)}


def search(caller: Caller, body: SearchBody) -> Data:
    found = caller.memory().layers.search_messages(body.query, body.limit, body.session_id, body.period)
    return {"messages": [_to_json(caller, said) | {"score": said.score, "notes": said.notes} for said in found]}


def count(caller: Caller, body: PeriodBody) -> Data:
    return {"total": len(caller.memory().layers.messages(body.session_id, body.period))}


def delete(caller: Caller, body: DeleteBody) -> Data:
    sessions = [session for session in (*body.session_ids, body.session_id) if session]
    if not body.message_ids and not sessions:
        raise UsageError("message_ids: give at least one, or session_ids, or session_id")
    return {"deleted_count": caller.memory().layers.delete_messages(body.message_ids, sessions)}


def _to_json(caller: Caller, said: StoredMessage) -> Data:
    message = {"id": said.id, "role": said.role, "content": said.text, "timestamp": timestamp(said.time)}
    return message | {"session_id": said.session} | caller.ids(said.task)
