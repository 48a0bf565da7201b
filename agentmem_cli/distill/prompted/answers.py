"""Asking a model for a list of JSON objects, and reading its answer without trusting its form."""

import json
import re
from pathlib import Path
from typing import Any, Protocol

from agentmem_cli.distill.llm.replies import CUT_OFF, ModelError, Schema
from agentmem_cli.workspace.text import one_line

_START = re.compile(r'\{\s*+"(?:atoms|memories)"')


class Model(Protocol):
    def complete(self, system: str, prompt: str, schema: Schema = None) -> str: ...


def instructions(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")


def schema_of(key: str, fields: dict[str, Any]) -> dict[str, Any]:
    """For `{KEY: [{FIELDS}, ...]}`, in the strict form that some servers demand."""
    item = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    properties = {key: {"type": "array", "items": item}}
    return {"type": "object", "properties": properties, "required": [key], "additionalProperties": False}


def ask(model: Model, system: str, prompt: str, schema: dict[str, Any]) -> dict[str, list[Any]]:
    answer = parse(model.complete(system, prompt, schema))
    if answer is not None:
        return answer
    reply = model.complete(system, f"{prompt}\n\nAnswer with JSON alone.", schema)
    answer = parse(reply)
    if answer is None:
        raise ModelError(f"its answer is not the JSON that was asked for: {one_line(reply, 80)!r}")
    return answer


def parse(reply: str) -> dict[str, list[Any]] | None:
    """The lists in the reply's JSON object, which may stand in a fence or after some words. None if it has none."""
    start = _START.search(reply)
    if start is None:
        return None
    try:
        answer = json.JSONDecoder().raw_decode(reply, start.start())[0]
    except RecursionError:
        return None
    except json.JSONDecodeError as error:
        # A command does not say why it stopped, but JSON that is sound up to its last word was cut off.
        if error.msg.startswith("Unterminated") or not re.search(r"[,\]}]", reply[error.pos :]):
            raise ModelError(CUT_OFF) from None
        return None
    return {key: value for key, value in answer.items() if isinstance(value, list)} or None


def strings(value: object) -> list[str]:
    """A list of names or numbers, or a single one."""
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if isinstance(item, str | int)]
