"""What the three APIs have in common."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agentmem_cli.clients.records import Record, mapping, text_of
from agentmem_cli.proxy.json_body import JsonBody, JsonPath

Kind = Literal["system", "tools", "user", "assistant", "thinking", "call", "result", "compaction"]
SYSTEM_ROLES = ("system", "developer")


@dataclass(frozen=True, slots=True)
class Part:
    """One thing in a conversation. The text of `thinking` is its signature, which binds it to what precedes it."""

    kind: Kind
    text: str = ""
    index: int = 0  # of its message in the request
    call_id: str = ""
    name: str = ""  # of the tool
    arguments: Record | str = ""
    failed: bool = False

    @property
    def is_from_model(self) -> bool:
        return self.kind in ("assistant", "thinking", "call")


@dataclass(slots=True)
class ModelReply:
    parts: list[Part] = field(default_factory=list)
    complete: bool = False
    id: str = ""  # if a later request can name it in place of the history
    input_tokens: int = 0  # those read from or written to the cache included
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


def objects(value: object) -> list[Record]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def required(fields: Record, key: str) -> list[Record]:
    if not isinstance(fields.get(key), list):
        raise ValueError(f"the body has no list of `{key}`")
    return objects(fields[key])


def number(value: object) -> int:
    return value if isinstance(value, int) else 0


def leading_system_messages(messages: list[Record]) -> int:
    return next((at for at, message in enumerate(messages) if message.get("role") not in SYSTEM_ROLES), len(messages))


def spoken(role: object, content: object, index: int = 0) -> list[Part]:
    """A user's blocks stay apart, since a harness puts its own among them, and changes those."""
    if role == "user":
        texts = [text_of([block]) for block in objects(content)] if isinstance(content, list) else [text_of(content)]
        return [Part("user", text, index) for text in texts if text.strip()] or [Part("user", "", index)]
    kind: Kind = "assistant" if role == "assistant" else "system"
    return [Part(kind, text_of(content), index)]


def append_text(body: JsonBody, path: JsonPath, content: Any, text: str) -> None:
    """Add to content that is either a string or a list of blocks."""
    if isinstance(content, str):
        body.extend(path, f"\n\n{text}" if content else text)
    elif isinstance(content, list):
        body.insert(path, len(content), {"type": "text", "text": text})
    elif content is None and len(path) == 1:
        body.set(str(path[0]), text)
    else:
        raise ValueError(f"`{path[-1]}` is neither text nor a list")


def attach_to(body: JsonBody, key: str, prompt: Part, recalled: str) -> None:
    """Inside the prompt's own text: a client may send it as a block now and as a string later, to move a cache mark."""
    path, content = (key, prompt.index, "content"), body.fields[key][prompt.index]["content"]
    if isinstance(content, str):
        body.extend(path, f"\n\n{recalled}")
    else:
        last = max(at for at, block in enumerate(objects(content)) if block.get("text") == prompt.text)
        body.extend((*path, last, "text"), f"\n\n{recalled}")


def attach_to_result(body: JsonBody, path: JsonPath, output: object, recalled: str) -> None:
    """Inside the last text of a tool's output, which `path` leads to, for the same reason."""
    if isinstance(output, str):
        body.extend(path, f"\n\n{recalled}")
    else:
        last = max(at for at, block in enumerate(objects(output)) if isinstance(block.get("text"), str))
        body.extend((*path, last, "text"), f"\n\n{recalled}")
