"""One request to a model: whose conversation it belongs to, and what it is for."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from agentmem_cli import clients
from agentmem_cli.clients.oneshot import PREAMBLE
from agentmem_cli.clients.records import Record, mapping, string
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.protocols import Api
from agentmem_cli.proxy.protocols.parts import Part
from agentmem_cli.proxy.routing import RequestOptions
from agentmem_cli.workspace.text import digest, one_line

Purpose = Literal["turn", "compaction", "side"]
Headers = Mapping[str, str]

_CLIENTS = {client.request_header: client.name for client in clients.every() if client.request_header}
_SESSION_HEADERS = (
    "x-claude-code-session-id",
    "thread-id",
    "x-opencode-session-id",
    "x-session-id",
    "session-id",
    "session_id",
    "x-conversation-id",
    "x-openwebui-chat-id",
)
# How clients open the instructions that they send in the user's name.
_COMPACTING = re.compile(
    r"CRITICAL: Respond with TEXT ONLY|You are performing a CONTEXT CHECKPOINT COMPACTION|"
    r"Your task is to create a detailed summary of the conversation|You are a context summarization agent"
)
_ASIDE = re.compile(
    r"\[SUGGESTION MODE|### Task:\s{1,5}(?:Generate|Suggest|Analyze)\b|You are a title generator|"
    r"(?:Generate|Create|Write) an? [^.\n]{0,40}title (?:for|of) (?:this|the) (?:conversation|chat)"
)
_FOLDER = re.compile(r"(?:<cwd>|[Ww]orking directory: )([^<\n]{1,1000})")


@dataclass(frozen=True)
class ModelRequest:
    api: Api
    body: JsonBody
    options: RequestOptions
    parts: list[Part]
    client: str
    session: str  # "" if the client names none
    parent: str  # a subagent's: the session that started it
    purpose: Purpose
    has_tools: bool

    @property
    def follows(self) -> str:
        """The reply that stands in for the history, which the server then keeps."""
        return string(self.body.fields.get("previous_response_id"))

    @property
    def salt(self) -> str:
        """Tells repeated words apart where a request holds only what is new."""
        fields = self.body.fields
        return self.follows or (digest(json.dumps(fields.get("input"))) if fields.get("conversation") else "")

    @property
    def folder(self) -> str:
        """Where a coding agent says that it works."""
        for part in self.parts:
            if part.is_from_model:
                break
            is_from_harness = part.kind == "system" or part.text.startswith("<")
            if is_from_harness and (found := _FOLDER.search(part.text)):
                return found[1].strip()
        return ""

    @property
    def stands_alone(self) -> bool:
        """Whether it is a side request that repeats none of the conversation, and so needs none of its prefix."""
        return self.purpose != "turn" and not self.follows and not any(part.is_from_model for part in self.parts)


def parse_request(api: Api, body: JsonBody, options: RequestOptions, path: str, headers: Headers) -> ModelRequest:
    fields, parts = body.fields, list(api.history(body.fields))
    client = next((name for header, name in _CLIENTS.items() if header in headers), "proxy")
    has_tools = bool(fields.get("tools") or fields.get("functions")) or any(part.kind == "tools" for part in parts)
    session, parent = _sessions(fields, headers)
    purpose = "compaction" if "/responses/compact" in path else _declared_purpose(headers)
    purpose = purpose or _apparent_purpose(parts, client != "proxy" and not has_tools)
    if any(part.kind == "system" and part.text.startswith(PREAMBLE) for part in parts):
        purpose = "side"  # agentmem itself is asking, through a client that may declare it a turn
    session = one_line(options.conversation or session, 200)
    return ModelRequest(api, body, options, parts, client, session, parent, purpose, has_tools)


def identified(parts: list[Part], salt: str = "") -> list[tuple[Part, str]]:
    """Each message, call and result with an id that is the same in every request, be it a reply or history."""
    seen: Counter[str] = Counter()
    found = []
    for part in parts:
        if part.kind in ("user", "assistant") and part.text.strip():
            words = digest(part.kind, part.text.strip(), salt, length=12)
            seen[words] += 1
            found.append((part, f"{words}-{seen[words]}"))
        elif part.call_id:
            found.append((part, part.call_id))
    return found


def part_ids(parts: list[Part]) -> list[str]:
    return [part_id for _, part_id in identified(parts)]


def _sessions(fields: Record, headers: Headers) -> tuple[str, str]:
    """The conversation's id, and its parent's if it is a subagent's."""
    named = (headers.get(header) for header in _SESSION_HEADERS)
    stored = fields.get("conversation")
    session = (
        next(filter(None, named), "")
        or string(_json_in(mapping(fields.get("metadata")).get("user_id")).get("session_id"))
        or string(mapping(stored).get("id") or stored)
    )
    if subagent := headers.get("x-claude-code-agent-id"):
        return f"{session}-{subagent}", session
    if "x-openai-subagent" in headers:
        return session, headers.get("session-id", "")
    return session, headers.get("x-parent-session-id", "")


def _declared_purpose(headers: Headers) -> Purpose | None:
    from_codex = _json_in(headers.get("x-codex-turn-metadata"))
    kind = headers.get("x-claude-code-request-class") or from_codex.get("request_kind")
    if not kind:
        return None
    if kind in ("main", "subagent", "turn"):
        return "turn"
    return "compaction" if kind == "compaction" else "side"


def _apparent_purpose(parts: list[Part], is_agent_without_tools: bool) -> Purpose:
    """A coding agent's own turns always offer tools."""
    latest = max((at for at, part in enumerate(parts) if part.is_from_model), default=0)
    texts = [part.text.lstrip() for part in [*parts[:1], *parts[latest:]] if part.kind in ("system", "user")]
    if any(part.kind == "compaction" for part in parts) or any(map(_COMPACTING.match, texts)):
        return "compaction"
    return "side" if is_agent_without_tools or any(map(_ASIDE.match, texts)) else "turn"


def _json_in(text: object) -> Record:
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(string(text)))
    return {}
