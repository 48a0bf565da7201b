"""The user's own language model: an OpenAI-compatible server, Anthropic, or a command. There is no default."""

import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from agentmem_cli.distill.report import Usage
from agentmem_cli.errors import AgentmemError, needs_extra
from agentmem_cli.workspace import user
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import count_tokens, one_line

LIMITS = {"max_calls": 50, "timeout": 180, "batch_tokens": 3000, "output_tokens": 2000}
ATTEMPTS = 3
FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # seconds
# The SDKs may be pointed at agentmem's own proxy, which must neither equip nor record these calls.
NO_MEMORY = {"x-agentmem-memory": "off"}

Schema = dict[str, Any] | None


class ModelError(AgentmemError):
    def __init__(self, reason: str, passing: bool = False, wait: float = 0) -> None:
        super().__init__(f"the model failed: {one_line(redact(reason), 200)}")
        self.passing, self.wait = passing, wait  # whether another try may work, and how soon


class CapError(AgentmemError):
    """This run has made all the calls that it may."""


class Reply(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class LLM:
    send: Callable[[str, str, Schema], Reply]
    limits: dict[str, int]
    usage: Usage = field(default_factory=Usage)

    def complete(self, system: str, prompt: str, schema: Schema = None) -> str:
        """The model's answer. `schema` asks for JSON of that form, of a server that can enforce it."""
        system, prompt = redact(system, strict=True), redact(prompt, strict=True)  # They may quote hand-written files.
        attempt = 0
        while True:
            if self.usage.calls >= self.limits["max_calls"]:
                raise CapError(f"stopped after {self.usage.calls} calls to the model: raise llm.max_calls for more")
            self.usage.calls += 1
            try:
                reply = self.send(system, prompt, schema)
            except ModelError as error:
                if not error.passing or (attempt := attempt + 1) == ATTEMPTS:
                    raise
                time.sleep(min(LONGEST_WAIT, error.wait or FIRST_WAIT * 3 ** (attempt - 1)))
            else:
                self.usage.input_tokens += reply.input_tokens or count_tokens(system + prompt)
                self.usage.output_tokens += reply.output_tokens or count_tokens(reply.text)
                return reply.text


def configured() -> LLM | None:
    """The model that the user's own settings name, or None if they name none."""
    settings = {name: value for name, value in user.settings("llm").items() if value}
    if not settings.keys() & {"provider", "url", "command", "model"}:
        return None
    limits = {name: _whole_number(settings, name) for name in LIMITS}
    provider = str(settings.get("provider", "command" if "command" in settings else "openai")).lower()
    needs = {"openai": ("url", "model"), "anthropic": ("url", "model", "key"), "command": ("command",)}
    if provider not in needs:
        raise AgentmemError(f"llm.provider must be one of {', '.join(needs)}: change it in {user.config_path()}")
    if missing := [name for name in needs[provider] if name not in settings]:
        raise AgentmemError(f"set llm.{missing[0]} in {user.config_path()}, or AGENTMEM_LLM_{missing[0].upper()}")
    if provider == "command":
        return LLM(partial(_run, _arguments(settings["command"]), limits["timeout"]), limits)
    # The key is always given, or an SDK would send the one in the environment to whatever address this is.
    options = {"base_url": str(settings["url"]), "api_key": str(settings.get("key", "none"))}
    client = options | {"timeout": limits["timeout"], "max_retries": 0}
    server = (_OpenAI if provider == "openai" else _Anthropic)(client, str(settings["model"]), limits["output_tokens"])
    return LLM(server.send, limits)


def _whole_number(settings: dict[str, Any], name: str) -> int:
    written = str(settings.get(name, LIMITS[name])).strip()
    if not written.isdecimal() or not int(written):
        raise AgentmemError(f"llm.{name} must be a whole number above 0")
    return int(written)


@dataclass
class _Server:
    options: dict[str, Any]
    model: str
    output_tokens: int

    def failure(self, error: Exception) -> ModelError:
        status = getattr(error, "status_code", 0)
        wait = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        key = self.options["api_key"]
        reason = str(error).replace(key, "[key]") if len(key) > 4 else str(error)
        passing = not status or status in (408, 409, 429) or status >= 500
        return ModelError(reason, passing, int(wait) if wait.isdecimal() else 0)


class _OpenAI(_Server):
    plain = False  # set once the server has refused a schema or a parameter that not all of them know

    def send(self, system: str, prompt: str, schema: Schema) -> Reply:
        with needs_extra("llm"):
            import openai

        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        request: dict[str, Any] = {"model": self.model, "messages": messages}
        if not self.plain:
            request |= {"temperature": 0, "max_tokens": self.output_tokens}
            if schema:
                request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        try:
            with openai.OpenAI(**self.options, default_headers=NO_MEMORY) as client:
                reply = client.chat.completions.create(**request)
            counts = (reply.usage.prompt_tokens, reply.usage.completion_tokens) if reply.usage else ()
            return Reply(reply.choices[0].message.content or "", *counts)
        except openai.BadRequestError as error:
            failure = self.failure(error)
            failure.passing, self.plain = not self.plain, True
            raise failure from error
        except openai.OpenAIError as error:
            raise self.failure(error) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError("the server's answer is not a chat completion: check llm.url") from error


class _Anthropic(_Server):
    def send(self, system: str, prompt: str, schema: Schema) -> Reply:
        with needs_extra("llm"):
            import anthropic

        headers: dict[str, Any] = NO_MEMORY | {"Authorization": anthropic.Omit()}
        messages: Any = [{"role": "user", "content": prompt}]
        try:
            with anthropic.Anthropic(**self.options, default_headers=headers) as client:
                reply = client.messages.create(
                    model=self.model, max_tokens=self.output_tokens, system=system, messages=messages
                )
            text = "".join(block.text for block in reply.content if block.type == "text")
            return Reply(text, reply.usage.input_tokens, reply.usage.output_tokens)
        except anthropic.AnthropicError as error:
            raise self.failure(error) from error
        except (AttributeError, TypeError, ValueError) as error:
            raise ModelError("the server's answer is not a message: check llm.url") from error


def _arguments(command: object) -> list[str]:
    if isinstance(command, list):
        return [str(word) for word in command]
    try:
        if os.name == "nt":
            return [word.strip('"') for word in shlex.split(str(command), posix=False)]
        return shlex.split(str(command))
    except ValueError as error:
        raise AgentmemError(f"llm.command cannot be read: {error}") from error


def _run(arguments: list[str], timeout: int, system: str, prompt: str, schema: Schema) -> Reply:
    """The command reads the prompt on stdin, in an empty folder. It may be an agent, so our hooks are off for it."""
    headers = [
        os.environ.get("ANTHROPIC_CUSTOM_HEADERS", ""),
        *(f"{name}: {value}" for name, value in NO_MEMORY.items()),
    ]
    quiet = {"AGENTMEM_HOOKS": "off", "AGENTMEM_BACKGROUND": "off"}
    env = os.environ | quiet | {"ANTHROPIC_CUSTOM_HEADERS": "\n".join(filter(None, headers))}
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            process = subprocess.Popen(arguments, cwd=folder, env=env, start_new_session=True, **pipes)
        except OSError as error:
            raise ModelError(f"cannot run {arguments[0]}: {error.strerror}") from error
        with process:
            try:
                out, err = process.communicate(f"{system}\n\n{prompt}\n".encode(), timeout)
            except subprocess.TimeoutExpired:
                raise ModelError(f"{arguments[0]} did not answer in {timeout} s") from None
            finally:
                if process.returncode is None:
                    _kill(process)
    if process.returncode:
        said = (err or out).decode("utf-8", "replace")[-200:]
        raise ModelError(f"{arguments[0]} exited with {process.returncode}: {said}", passing=True)
    return Reply(out.decode("utf-8", "replace"))


def _kill(process: "subprocess.Popen[Any]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
