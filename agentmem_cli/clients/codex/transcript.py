"""Codex's rollouts. Each message stands in them twice; the `item_completed` events have no harness text."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from agentmem_cli.clients.messages import Conversation, Message, Role, Tool
from agentmem_cli.clients.records import Record, count, is_failure, mapping, string, text_of
from agentmem_cli.clients.tool_calls import call, command_line
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

NAME = "codex"

_KINDS = ("session_meta", "event_msg", "response_item", "turn_context")


def recognises(record: Record) -> bool:
    return record.get("type") in _KINDS and isinstance(record.get("payload"), dict)


def read(records: Iterable[Record], conversation: Conversation, state: dict[str, Any]) -> Iterator[Message]:
    running = state.setdefault("subagents", {})
    for record in filter(recognises, records):
        payload, timestamp = record["payload"], string(record.get("timestamp"))
        kind = payload.get("type")
        if record["type"] == "session_meta" and "id" not in state:
            state["id"], state["cwd"] = string(payload.get("id")), string(payload.get("cwd"))
            state["is_subagent"] = "subagent" in mapping(payload.get("source"))
        elif kind == "token_count" and (usage := mapping(payload.get("info"))):
            state["tokens"] = count(mapping(usage.get("last_token_usage")).get("total_tokens"))
            state["window"] = count(usage.get("model_context_window"))
        elif kind == "item_completed":
            _note_subagents(item := mapping(payload.get("item")), running)
            yield from _messages(item, timestamp, "assistant" if state.get("is_subagent") else "user")
        elif kind in ("user_message", "agent_message") and record["type"] == "event_msg":  # as older versions wrote
            role: Role = "user" if kind == "user_message" and not state.get("is_subagent") else "assistant"
            yield Message(role, string(payload.get("message")), timestamp=timestamp)
        elif kind in ("function_call", "custom_tool_call"):
            made = call(string(payload.get("name")), payload.get("arguments") or payload.get("input"))
            if made.tool == Tool.PLAN:  # the one call that has no event of its own
                yield made.answered("", string(payload.get("call_id")), timestamp)
    conversation.tokens, conversation.window = state.get("tokens", 0), state.get("window", 0)
    conversation.subagents = list(running.values())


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
