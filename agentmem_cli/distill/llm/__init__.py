"""The user's own language model: an OpenAI-compatible server, Anthropic, or a command. There is no default.

For distilling it may also be their own coding agent: see `choice` and `agents`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from agentmem_cli.distill.llm import allowance, command
from agentmem_cli.distill.llm.replies import CapError, ModelError, Reply, Schema
from agentmem_cli.distill.llm.servers import AnthropicServer, OpenAIServer
from agentmem_cli.distill.report import Usage
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import user
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import count_tokens

LIMITS = {"max_calls": 50, "timeout": 180, "batch_tokens": 12_000, "output_tokens": 8000, "daily_tokens": 500_000}
# An OpenAI-compatible server is often a local one, with a small context window.
SERVER_LIMITS = LIMITS | {"batch_tokens": 3000, "output_tokens": 2000}
ATTEMPTS = 3
FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # seconds

_REQUIRED = {"openai": ("url", "model"), "anthropic": ("url", "model", "key"), "command": ("command",)}


@dataclass
class LLM:
    send: Callable[[str, str, Schema], Reply]
    limits: dict[str, int]
    usage: Usage = field(default_factory=Usage)

    @property
    def calls_left(self) -> int:
        return self.limits["max_calls"] - self.usage.calls

    def complete(self, system: str, prompt: str, schema: Schema = None) -> str:
        """The model's answer. `schema` asks for JSON of that form, of a server that can enforce it."""
        system, prompt = redact(system, strict=True), redact(prompt, strict=True)  # They may quote hand-written files.
        attempt = 1
        while True:
            try:
                return self._call(system, prompt, schema)
            except ModelError as error:
                if not error.is_passing or attempt == ATTEMPTS:
                    raise
                time.sleep(min(LONGEST_WAIT, error.wait or FIRST_WAIT * 3 ** (attempt - 1)))
                attempt += 1

    def _call(self, system: str, prompt: str, schema: Schema) -> str:
        if self.calls_left <= 0:
            raise CapError(f"stopped after {self.usage.calls} calls to the model: raise llm.max_calls for more")
        estimate = count_tokens(system + prompt)
        allowance.require(estimate, self.limits["daily_tokens"])
        self.usage.calls += 1
        reply = self.send(system, prompt, schema)
        input_tokens, output_tokens = reply.input_tokens or estimate, reply.output_tokens or count_tokens(reply.text)
        self.usage.input_tokens += input_tokens
        self.usage.output_tokens += output_tokens
        allowance.spend(input_tokens + output_tokens)
        return reply.answer()


def is_configured() -> bool:
    settings = user.settings("llm")
    return any(settings.get(name) for name in ("provider", "url", "command", "model"))


def configured() -> LLM | None:
    """The model that the user's own settings name, or None if they name none."""
    if not is_configured():
        return None
    settings = {name: value for name, value in user.settings("llm").items() if value}
    provider = str(settings.get("provider", "command" if "command" in settings else "openai")).lower()
    if provider not in _REQUIRED:
        raise AgentmemError(f"llm.provider must be one of {', '.join(_REQUIRED)}: change it in {user.config_path()}")
    for name in _REQUIRED[provider]:
        if name not in settings:
            raise AgentmemError(f"set llm.{name} in {user.config_path()}, or AGENTMEM_LLM_{name.upper()}")
    limits = limits_in(settings, SERVER_LIMITS if provider == "openai" else LIMITS)
    if provider == "command":
        return LLM(partial(command.send, command.arguments_of(settings["command"]), limits["timeout"]), limits)
    server = OpenAIServer if provider == "openai" else AnthropicServer
    # The key is always given, or an SDK would send the one in the environment to whatever address this is.
    url, key, model = str(settings["url"]), str(settings.get("key", "none")), str(settings["model"])
    return LLM(server(url, key, model, limits["timeout"], limits["output_tokens"]).send, limits)


def limits_in(settings: dict[str, Any], defaults: dict[str, int] = LIMITS) -> dict[str, int]:
    limits = {}
    for name, default in defaults.items():
        written = str(settings.get(name) or default).strip()
        if not written.isdecimal() or not int(written):
            raise AgentmemError(f"llm.{name} must be a whole number above 0")
        limits[name] = int(written)
    return limits
