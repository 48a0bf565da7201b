"""Codex's rollouts. Each message stands in them twice; the `item_completed` events have no harness text."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentmem_cli.clients.codex import rollouts
from agentmem_cli.clients.messages import Conversation, Message, Rewind, Role, Tool
from agentmem_cli.clients.records import Record, Records, count, is_failure, mapping, string, text_of
from agentmem_cli.clients.tool_calls import Call, call
from agentmem_cli.clients.tools import command_line
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

NAME = "codex"

_KINDS = ("session_meta", "event_msg", "response_item", "turn_context")
_FAILED = re.compile(r"^(?:Exit code:|Process exited with code) -?[1-9]|\A(?:\w+ )+(?:failed|rejected by user)", re.M)


def recognises(record: Record) -> bool:
    return record.get("type") in _KINDS and isinstance(record.get("payload"), dict)


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message | Rewind]:
    running = state.setdefault("subagents", {})
    state.setdefault("calls", {})  # whose output has not come yet
    for record in filter(recognises, records):
        payload, timestamp = record["payload"], string(record.get("timestamp"))
        kind = payload.get("type")
        # In a subagent's rollout the user is the parent agent, not a person.
        asker: Role = "assistant" if state.get("is_subagent") else "user"
        if record["type"] == "session_meta" and "id" not in state:
            state["id"], state["cwd"] = string(payload.get("id")), string(payload.get("cwd"))
            state["branch"] = string(mapping(payload.get("git")).get("branch"))
            state["is_subagent"] = "subagent" in mapping(payload.get("source"))
            if conversation.file and (base := mapping(payload.get("history_base"))):
                yield from _taken_back(Path(conversation.file), state, count(base.get("end_ordinal_exclusive")))
        elif kind == "token_count" and (usage := mapping(payload.get("info"))):
            state["tokens"] = count(mapping(usage.get("last_token_usage")).get("total_tokens"))
            state["window"] = count(usage.get("model_context_window"))
        elif kind == "thread_name_updated":
            state["title"] = redact(string(payload.get("thread_name")))
        elif kind == "thread_rolled_back":
            yield Rewind(prompts=count(payload.get("num_turns")))
        elif kind == "item_completed":
            item = mapping(payload.get("item"))
            if item.get("type") in ("UserMessage", "CommandExecution"):
                state["has_items"] = True
            _note_subagents(item, running)
            yield from _messages(item, timestamp, asker)
        elif kind in ("user_message", "agent_message") and record["type"] == "event_msg":  # as older versions wrote
            role = asker if kind == "user_message" else "assistant"
            yield Message(role, string(payload.get("message")), timestamp=timestamp)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            yield from _call(payload, timestamp, state)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from _call_output(payload, timestamp, state)
    conversation.tokens, conversation.window = state.get("tokens", 0), state.get("window", 0)
    conversation.subagents = list(running.values())
    if conversation.file and (title := rollouts.title(Path(conversation.file), state.get("id", ""))):
        state["title"] = redact(title)


def _taken_back(rollout: Path, state: dict[str, Any], first_ordinal: int) -> Iterator[Message]:
    """Going back to an earlier prompt starts a new rollout, and leaves what was taken back in the thread's others."""
    for earlier in rollouts.before(rollout, state["id"]):
        records = (record for record in Records(earlier) if count(record.get("ordinal")) >= first_ordinal)
        for event in read(records, Conversation(state["id"]), {"id": state["id"], "is_subagent": state["is_subagent"]}):
            if isinstance(event, Message):
                yield replace(event, abandoned=True)


def _call(payload: Record, timestamp: str, state: dict[str, Any]) -> Iterator[Message]:
    arguments = payload.get("arguments") or payload.get("input") or payload.get("action")
    made, call_id = call(string(payload.get("name")) or "shell", arguments), string(payload.get("call_id"))
    if made.tool == Tool.PLAN:
        yield made.answered("", call_id, timestamp)
    else:
        state["calls"][call_id] = [made.tool, redact(made.target)]  # redacted, because state is saved


def _call_output(payload: Record, timestamp: str, state: dict[str, Any]) -> Iterator[Message]:
    """Older versions wrote no items, and even now a question to the person has none."""
    call_id = string(payload.get("call_id"))
    if call_id not in state["calls"]:
        return
    made = Call(*state["calls"].pop(call_id))
    if not state.get("has_items") or made.tool == "request_user_input":
        output, failed = _output(payload.get("output"))
        yield made.answered(output, call_id, timestamp, failed)


def _output(given: object) -> tuple[str, bool]:
    """A call's output and whether it failed, from JSON with the exit code beside it, or from text below a header."""
    text = text_of(mapping(given).get("content") or given)
    with suppress(ValueError, RecursionError):
        wrapped = mapping(json.loads(text))
        if "output" in wrapped:
            return string(wrapped["output"]), is_failure(mapping(wrapped.get("metadata")).get("exit_code"))
    header, found, output = text.partition("\nOutput:\n")
    return (output if found else text), bool(_FAILED.search(header))


def _messages(item: Record, timestamp: str, asker: Role) -> Iterator[Message]:
    item_id, failed = string(item.get("id")), item.get("status") in ("failed", "declined")
    match item.get("type"):
        case "UserMessage":
            yield Message(asker, text_of(item.get("content")), item_id, timestamp=timestamp)
        case "AgentMessage":
            yield Message("assistant", text_of(item.get("content")), item_id, timestamp=timestamp)
        case "CommandExecution":
            output, failed = string(item.get("aggregated_output")), failed or is_failure(item.get("exit_code"))
            yield Message("tool", output, item_id, Tool.RUN, timestamp, command_line(item.get("command")), failed)
        case "FileChange":
            for path in mapping(item.get("changes")):
                yield Message("tool", string(item.get("stderr")), item_id, Tool.EDIT, timestamp, path, failed)
        case "WebSearch":
            yield Message("tool", "", item_id, Tool.FETCH, timestamp, string(item.get("query")))
        case "McpToolCall":
            name, given = f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")
            output = text_of(mapping(item.get("result")).get("content"))
            yield Message("tool", output, item_id, name, timestamp, json.dumps(given, ensure_ascii=False), failed)


def _note_subagents(item: Record, running: dict[str, str]) -> None:
    if item.get("tool") == "spawn_agent" and isinstance(threads := item.get("receiver_thread_ids"), list):
        running |= dict.fromkeys(map(string, threads), one_line(redact(string(item.get("prompt"))), 200))
    for thread, status in mapping(item.get("agents_states")).items():
        if status not in ("pending_init", "running"):
            running.pop(thread, None)
