"""Claude Code's transcripts. Most of their lines are the harness's own, and a tool's result comes as a `user` line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Origin, Rewind, Role, Tool
from agentmem_cli.clients.records import Record, count, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call, checklist, redacted_call
from agentmem_cli.workspace.redaction import redact

NAME = "claude-code"

_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "repeatsCompactSummary")
_NOT_PROMPTS = ("[Request interrupted", "<task-notification>")
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_FINISHED_TASK = re.compile(r"<task-id>([\w-]{1,100})</task-id>")
_CREATED_TASK = re.compile(r"Task #(\w{1,20}) created")


def recognises(record: Record) -> bool:
    return "sessionId" in record and record.get("type") in ("user", "assistant") and "message" in record


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    # Calls whose result has not come yet, the todo list, subagents in the background, and prompts by their parent.
    for name in ("calls", "tasks", "background", "prompts"):
        state.setdefault(name, {})
    for record in records:
        if record.get("subtype") == "compact_boundary":
            state["tokens"] = 0
        if state["background"]:
            _note_finished(record, state["background"])
        _note_title(record, state)
        is_queued = mapping(record.get("attachment")).get("type") == "queued_command"
        if not recognises(record) and not is_queued:
            # A message whose type or session is damaged. The harness's own copies of messages have no uuid.
            if "uuid" in record and "role" in mapping(record.get("message")):
                conversation.skipped += 1
            continue
        if record.get("gitBranch") not in (None, "", "HEAD"):
            state["branch"] = string(record["gitBranch"])
            if state["branch"] not in state.setdefault("branches", []):
                state["branches"].append(state["branch"])
        if is_queued:
            yield from _queued(record)
            continue
        if "id" not in state:
            subagent = string(record.get("agentId")) if record.get("isSidechain") else ""
            state["id"] = "-".join(filter(None, (string(record["sessionId"]), subagent)))
            state["cwd"] = string(record.get("cwd"))
        usage = mapping(mapping(record["message"]).get("usage"))
        state["tokens"] = sum(count(usage.get(name)) for name in _USAGE) or state.get("tokens", 0)
        if not any(record.get(flag) for flag in _NOT_SAID):
            yield from _rewind(record, state)
            yield from _messages(record, state)
    conversation.tokens = state.get("tokens", 0)
    waiting = [target for tool, target, *_ in state["calls"].values() if tool == Tool.SUBAGENT]
    conversation.subagents = [*state["background"].values(), *waiting]


def _note_title(record: Record, state: dict[str, Any]) -> None:
    """The name that the person gave the conversation wins over the one that the client made up."""
    if record.get("type") == "custom-title":
        state["title"], state["is_renamed"] = redact(string(record.get("customTitle"))), True
    elif record.get("type") == "ai-title" and not state.get("is_renamed"):
        state["title"] = redact(string(record.get("aiTitle")))


def _queued(record: Record) -> Iterator[Message]:
    """What was typed in the middle of a turn. Notices of tasks and of other agents go through the same queue."""
    queued = record["attachment"]
    is_typed = queued.get("commandMode", "prompt") == "prompt" and _is_from_person(queued)
    if is_typed and not queued.get("isMeta") and not record.get("isSidechain"):
        text, timestamp = text_of(queued.get("prompt")), string(record.get("timestamp"))
        yield Message("user", text, string(record.get("uuid")), timestamp=timestamp, origin=Origin.QUEUED)


def _is_from_person(record: Record) -> bool:
    return mapping(record.get("origin")).get("kind") in (None, "human")


def _rewind(record: Record, state: dict[str, Any]) -> Iterator[Rewind]:
    """Each line names the one before it. After a rewind, the new prompt has the same parent as the one it replaces."""
    parent, uuid = string(record.get("parentUuid")), string(record.get("uuid"))
    state["is_linked"] = state.get("is_linked") or bool(parent)
    text = text_of(mapping(record["message"]).get("content"))
    if record["type"] != "user" or record.get("isSidechain") or not text or text.startswith(_NOT_PROMPTS):
        return
    replaced = state["prompts"].get(parent, uuid)
    state["prompts"][parent] = uuid
    if replaced != uuid and state["is_linked"] and "parentUuid" in record:
        yield Rewind(to=replaced)


def _note_finished(record: Record, background: dict[str, str]) -> None:
    """The notice is a user's line, or an attachment if it came in the middle of a turn."""
    notice = mapping(record.get("message")).get("content") or mapping(record.get("attachment")).get("prompt")
    for task in _FINISHED_TASK.findall(text_of(notice)):
        background.pop(task, None)


def _messages(record: Record, state: dict[str, Any]) -> Iterator[Message]:
    content, timestamp = mapping(record["message"]).get("content"), string(record.get("timestamp"))
    if text := text_of(content):
        # In a subagent's transcript the `user` is the parent agent, not a person.
        role: Role = "assistant" if record.get("isSidechain") else record["type"]
        origin = Origin.TYPED if role != "user" or _is_from_person(record) else Origin.NOTICE
        yield Message(role, text, string(record.get("uuid")), timestamp=timestamp, origin=origin)
    for block in mappings(content):
        if block.get("type") == "tool_use":
            state["calls"][string(block.get("id"))] = _pending(string(block.get("name")), mapping(block.get("input")))
        elif block.get("type") == "tool_result" and (call_id := string(block.get("tool_use_id"))) in state["calls"]:
            *made, task = state["calls"].pop(call_id)
            done, output, failed = Call(*made), text_of(block.get("content")), bool(block.get("is_error"))
            if task and not failed:
                done = done._replace(gist=_updated_tasks(state["tasks"], task, output))
            result = mapping(record.get("toolUseResult"))
            if result.get("status") == "async_launched":
                state["background"][string(result.get("agentId"))], output = done.target, ""
            yield done.answered(output, call_id, timestamp, failed)


def _pending(name: str, given: Record) -> list[Any]:
    """The call, and the change to one task that it asks for. Redacted, because state is saved."""
    keys = ("taskId", "subject", "status") if name in ("TaskCreate", "TaskUpdate") else ()
    task = {key: redact(string(given[key])) for key in keys if key in given}
    return [*redacted_call(name, given), task]


def _updated_tasks(tasks: dict[str, Record], task: Record, output: str) -> str:
    created = _CREATED_TASK.search(output)
    tasks.setdefault(task.get("taskId") or (created[1] if created else str(len(tasks) + 1)), {}).update(task)
    done = [todo for todo in tasks.values() if todo.get("status") == "completed"]
    return checklist([*done[-5:], *(todo for todo in tasks.values() if todo.get("status") != "completed")])
