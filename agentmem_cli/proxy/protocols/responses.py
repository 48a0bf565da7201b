"""OpenAI's Responses API."""

from collections.abc import Iterable, Iterator

from agentmem_cli.clients.records import Record, mapping, string, text_of
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.protocols import parts
from agentmem_cli.proxy.protocols.parts import ModelReply, Part, number, objects

ENDINGS: tuple[str, ...] = ("/responses", "/responses/compact")
WINDOW = 200_000


def history(fields: Record) -> Iterator[Part]:
    yield Part("system", text_of(fields.get("instructions")))
    if isinstance(fields.get("input"), str):
        yield Part("user", fields["input"])
    else:
        yield from _parts(parts.required(fields, "input"))


def _parts(items: list[Record]) -> Iterator[Part]:
    for index, item in enumerate(items):
        kind, call_id = string(item.get("type")) or "message", string(item.get("call_id"))
        if kind == "message":
            yield from parts.spoken(item.get("role"), item.get("content"), index)
        elif kind in ("function_call", "custom_tool_call"):
            arguments = string(item.get("arguments") or item.get("input"))
            yield Part("call", "", index, call_id, string(item.get("name")), arguments)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield Part("result", text_of(item.get("output")), index, call_id)
        elif kind == "additional_tools":
            yield Part("tools", index=index)
        elif kind == "compaction_trigger":
            yield Part("compaction", index=index)


def equip(body: JsonBody, loadout: str) -> None:
    """`instructions` last for one request, while a message that the server stores would pile up along a chain."""
    fields, items = body.fields, objects(body.fields.get("input"))
    leading = parts.leading_system_messages(items)
    if leading and fields.get("store") is False and not fields.get("instructions"):
        message = {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": loadout}]}
        body.insert(("input",), leading, message)
    else:
        parts.append_text(body, ("instructions",), fields.get("instructions"), loadout)


def attach(body: JsonBody, part: Part, recalled: str) -> None:
    given = body.fields["input"]
    if isinstance(given, str):
        parts.append_text(body, ("input",), given, recalled)
    elif part.kind == "result":
        parts.attach_to_result(body, ("input", part.index, "output"), given[part.index]["output"], recalled)
    else:
        parts.attach_to(body, "input", part, recalled)


def reply(records: Iterable[Record]) -> ModelReply:
    response: Record = {}
    items: list[Record] = []
    unfinished: list[str] = []
    for record in records:
        is_event = "type" in record  # a reply that is not streamed is the response itself
        response = mapping(record.get("response")) or (response if is_event else record)
        if record.get("type") == "response.output_text.delta":
            unfinished.append(string(record.get("delta")))
        elif record.get("type") == "response.output_item.done":
            items.append(mapping(record.get("item")))
            unfinished = []
    said = list(_parts(objects(response.get("output"))))
    usage = mapping(response.get("usage"))
    return ModelReply(
        said or [*_parts(items), Part("assistant", "".join(unfinished))],
        bool(usage) or response.get("status") in ("completed", "incomplete"),
        string(response.get("id")),
        input_tokens=number(usage.get("input_tokens")),
        output_tokens=number(usage.get("output_tokens")),
        cache_read_tokens=number(mapping(usage.get("input_tokens_details")).get("cached_tokens")),
    )
