"""Models behind an HTTP API, through their makers' SDKs. An SDK takes a second to import, so only a call does."""

import re
from dataclasses import dataclass, field
from typing import Any

from agentmem_cli.distill.llm.replies import NO_MEMORY, ModelError, Reply, Schema
from agentmem_cli.errors import needs_extra

# What some servers refuse, and the words by which a refusal names it. The least needed comes first.
_OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_(?:completion_)?tokens",
    "response_format": "response_format|schema",
}


@dataclass
class _Server:
    url: str
    key: str
    model: str
    timeout: int
    output_tokens: int

    @property
    def options(self) -> dict[str, Any]:
        return {"base_url": self.url, "api_key": self.key, "timeout": self.timeout, "max_retries": 0}

    def failure(self, error: Exception) -> ModelError:
        status = getattr(error, "status_code", 0)
        wait = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        reason = str(error).replace(self.key, "[key]") if len(self.key) > 4 else str(error)
        is_passing = not status or status in (408, 409, 429) or status >= 500
        return ModelError(reason, is_passing, int(wait) if wait.isdecimal() else 0)


@dataclass
class OpenAIServer(_Server):
    refused: set[str] = field(default_factory=set)

    def send(self, system: str, prompt: str, schema: Schema) -> Reply:
        with needs_extra("llm"):
            import openai

        while True:
            try:
                with openai.OpenAI(**self.options, default_headers=NO_MEMORY) as client:
                    return _openai_reply(client.chat.completions.create(**self._request(system, prompt, schema)))
            except openai.BadRequestError as error:
                if not self._give_up_a_parameter(str(error)):
                    raise self.failure(error) from error
            except openai.OpenAIError as error:
                raise self.failure(error) from error
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise ModelError("the server's answer is not a chat completion: check llm.url") from error

    def _request(self, system: str, prompt: str, schema: Schema) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        cap = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        request = {"model": self.model, "messages": messages, cap: self.output_tokens}
        if "temperature" not in self.refused:
            request["temperature"] = 0
        if schema and "response_format" not in self.refused:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        return request

    def _give_up_a_parameter(self, refusal: str) -> bool:
        """The one that the server named, else the least needed. The cap is only renamed. False if none is left."""
        left = [name for name in _OPTIONAL if name not in self.refused]
        named = [name for name in left if re.search(_OPTIONAL[name], refusal)]
        # A server that does not know the cap's newer name would ignore it, so that is never tried on a guess.
        choices = named or [name for name in left if name != "max_tokens"]
        self.refused.update(choices[:1])
        return bool(choices)


def _openai_reply(completion: Any) -> Reply:
    choice, usage = completion.choices[0], completion.usage
    sent, written = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
    return Reply(choice.message.content or "", sent, written, is_cut_off=choice.finish_reason == "length")


class AnthropicServer(_Server):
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
            return Reply(text, reply.usage.input_tokens, reply.usage.output_tokens, reply.stop_reason == "max_tokens")
        except anthropic.AnthropicError as error:
            raise self.failure(error) from error
        except (AttributeError, TypeError, ValueError) as error:
            raise ModelError("the server's answer is not a message: check llm.url") from error
