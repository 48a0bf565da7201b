"""Written by `agentmem connect hermes`, which overwrites it. `agentmem disconnect hermes` removes it.

It runs inside Hermes, and sends that program's events to agentmem's hook in Claude Code's form.
"""

import hashlib
import json
import subprocess
from dataclasses import dataclass
from typing import Any

from agent.runtime_cwd import resolve_agent_cwd
from gateway.session_context import get_session_env
from hermes_constants import get_hermes_home
from tools.approval import is_approval_bypass_active
from tools.skill_provenance import is_background_review

HOOK = ["agentmem", "hook", "hermes"]
TIMEOUT_SECONDS = 25
CHANGING_TOOLS = ("terminal", "write_file", "patch")
SNAPSHOT_TOOL = "mcp__agentmem__snapshot"
SUMMARY_MARKER = "[CONTEXT COMPACTION"


@dataclass
class Session:
    parent: str = ""  # of a subagent
    cwd: str = ""  # kept for its end, which Hermes reports from outside the session
    has_started: bool = False
    summary: str = ""  # of its last compaction
    unsent: str = ""  # the start text, until a prompt or a tool's result can carry it


sessions: dict[str, Session] = {}


def register(context: Any) -> None:
    context.register_hook("subagent_start", name_subagent)
    # Hermes limits the size of each hook's text, so the start text and what a prompt brings have a hook each.
    context.register_hook("pre_llm_call", give_start_text)
    context.register_hook("pre_llm_call", give_recalled)
    context.register_hook("pre_api_request", notice_compaction)
    context.register_hook("pre_tool_call", guard)
    context.register_hook("transform_tool_result", add_to_result)
    context.register_hook("on_session_end", store_turn)  # despite its name, it comes after every turn
    context.register_hook("on_session_finalize", end)


def name_subagent(parent_session_id: str = "", child_session_id: str = "", **_: Any) -> None:
    sessions[child_session_id] = Session(parent=parent_session_id)


def give_start_text(session_id: str, user_message: object, conversation_history: list[Any], **_: Any) -> str:
    if not may_be_given_memory():
        return ""
    session = sessions.setdefault(session_id, Session())
    notice_compaction(session_id, conversation_history)
    if not session.has_started:
        start(session_id, "resume" if len(conversation_history) > 1 else "startup")
    return take_unsent(session_id) if isinstance(user_message, str) else ""  # with an image, Hermes drops our text


def give_recalled(session_id: str, user_message: object, **_: Any) -> str:
    if not may_be_given_memory() or not isinstance(user_message, str):
        return ""
    return ask("UserPromptSubmit", session_id, prompt=user_message)


def notice_compaction(session_id: str, conversation_history: list[Any], **_: Any) -> None:
    """No hook reports one. Its database keeps the messages from before, so the flush can come afterwards."""
    texts = (str(message.get("content")) for message in conversation_history if message.get("role") != "tool")
    summary = "".join(text for text in texts if SUMMARY_MARKER in text)
    session = sessions.setdefault(session_id, Session())
    if summary and summary != session.summary and may_be_given_memory():
        session.summary = summary
        send("PreCompact", session_id)
        start(session_id, "compact")


def guard(tool_name: str, args: Any, session_id: str = "", **_: Any) -> dict[str, str] | None:
    if tool_name.startswith("mcp__agentmem__") and is_shared_chat():
        return {"action": "block", "message": "agentmem's memory is private, and others can read this chat."}
    if tool_name not in (*CHANGING_TOOLS, SNAPSHOT_TOOL):
        return None
    # With --yolo, Hermes would approve the call without asking anyone.
    reply = send(
        "PreToolUse", session_id, tool_name=tool_name, tool_input=args, can_ask=not is_approval_bypass_active()
    )
    decision, reason = reply.get("permissionDecision"), reply.get("permissionDecisionReason", "")
    if decision == "ask":  # without a key of its own, answering "always" would switch off every guard on this tool
        return {"action": "approve", "message": reason, "rule_key": hashlib.sha256(reason.encode()).hexdigest()[:16]}
    return {"action": "block", "message": reason} if decision == "deny" else None


def add_to_result(tool_name: str, args: Any, result: object, session_id: str = "", **_: Any) -> str | None:
    if tool_name not in (*CHANGING_TOOLS, "read_file") or not may_be_given_memory():
        return None
    fields = json_object(result)
    if not fields:
        return None
    call, output = {"tool_name": tool_name, "tool_input": args}, fields.get("output") or ""
    if fields.get("exit_code"):
        text = ask("PostToolUseFailure", session_id, **call, error=output)
    else:
        text = ask("PostToolUse", session_id, **call, tool_response={"stdout": output})
    text = "\n".join(filter(None, (take_unsent(session_id), text)))
    # Hermes reads the result too, so it has to stay JSON.
    return json.dumps(fields | {"agentmem": text}, ensure_ascii=False) if text else None


def store_turn(session_id: str = "", **_: Any) -> None:
    if not is_background_review():
        send("Stop", session_id)


def end(session_id: str = "", **_: Any) -> None:
    if session_id in sessions:
        send("SessionEnd", session_id, cwd=sessions[session_id].cwd)
        del sessions[session_id]


def start(session_id: str, source: str) -> None:
    session = sessions[session_id]
    session.has_started, session.unsent = True, ask("SessionStart", session_id, source=source)


def take_unsent(session_id: str) -> str:
    session = sessions.setdefault(session_id, Session())
    text, session.unsent = session.unsent, ""
    return text


def may_be_given_memory() -> bool:
    """Hermes reviews a conversation in the background under the same id, and would use up what that is due."""
    return not is_shared_chat() and not is_background_review()


def is_shared_chat() -> bool:
    """A chat's key is `agent:NAME:PLATFORM:KIND:...`."""
    parts = get_session_env("HERMES_SESSION_KEY").split(":")
    return len(parts) > 3 and parts[0] == "agent" and parts[3] != "dm"


def ask(event: str, session_id: str, **fields: object) -> str:
    return str(send(event, session_id, **fields).get("additionalContext", ""))


def send(event: str, session_id: str, **fields: object) -> dict[str, Any]:
    """Memory never breaks the agent: a hook that fails gives an empty reply, and nothing more."""
    session = sessions.setdefault(session_id, Session())
    session.cwd = str(fields.get("cwd") or resolve_agent_cwd())
    who = {"session_id": session.parent, "agent_id": session_id} if session.parent else {"session_id": session_id}
    payload = {
        "hook_event_name": event,
        **who,
        **fields,
        "cwd": session.cwd,
        "database": get_hermes_home() / "state.db",
    }
    try:
        given = json.dumps(payload, default=str).encode()
        done = subprocess.run(HOOK, input=given, capture_output=True, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return {}
    return dict(json_object(done.stdout).get("hookSpecificOutput", {}))


def json_object(text: Any) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (TypeError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
