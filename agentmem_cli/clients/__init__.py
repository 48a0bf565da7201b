"""The coding agents that agentmem connects to. To add one, write a module with a `Client` and name it below.

`protocol.py` says what a client must provide. The other modules here are shared by the clients.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

from agentmem_cli.clients.protocol import Client
from agentmem_cli.errors import UsageError

if TYPE_CHECKING:
    from pathlib import Path

# Each name is a module here, with `_` for `-`, that has a `CLIENT`. A hook imports only the one that it serves.
NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "copilot",
    "codebuddy",
    "openclaw",
    "hermes",
)


def find(name: str) -> Client | None:
    name = name.lower()
    if name not in NAMES:
        return next((client for client in every() if name in client.aliases), None)
    client: Client = import_module(f"{__name__}.{name.replace('-', '_')}").CLIENT
    return client


def named(name: str) -> Client:
    client = find(name)
    if client is None:
        raise UsageError(f"{name!r} is not a client with hooks: choose from {', '.join(NAMES)}")
    return client


def own_workspace(name: str) -> Path | None:
    """Of the client that has this name, if it is one and has one."""
    client = find(name)
    return client.own_workspace() if client else None


def is_agent_shell() -> bool:
    """Whether this command was run by an agent, going by the variables that its client sets."""
    return any(client.runs_this_command() for client in in_environment())


def in_environment() -> list[Client]:
    """Those that have set a variable. Each starts its variables with its name, so the others need not be loaded."""
    variables = list(os.environ)
    prefixes = {name: name.partition("-")[0].upper() for name in NAMES}
    return [named(name) for name in NAMES if any(variable.startswith(prefixes[name]) for variable in variables)]


def every() -> list[Client]:
    return [named(name) for name in NAMES]
