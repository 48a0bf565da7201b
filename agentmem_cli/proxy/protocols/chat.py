"""OpenAI's Chat Completions API."""

from collections.abc import Iterable, Iterator

from agentmem_cli.clients.records import Record, mapping, string, text_of
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.protocols import parts
from agentmem_cli.proxy.protocols.parts import ModelReply, Part, number, objects

ENDINGS: tuple[str, ...] = ("/chat/completions",)
WINDOW = 128_000


def history(fields: Record) -> Iterator[Part]:
    for index, message in enumerate(parts.required(fields, "messages")):
        if message.get("role") in ("tool", "function"):
            yield Part("result", text_of(message.get("content")), index, string(message.get("tool_call_id")))
        else:
            yield from parts.spoken(message.get("role"), message.get("content"), index)
            yield from _calls(message, index)


def _calls(message: Record, index: int = 0) -> Iterator[Part]:
    for call in objects(message.get("tool_calls")):
        tool = mapping(call.get("function") or call.get("custom"))
        arguments = string(tool.get("arguments") or tool.get("input"))
        yield Part("call", "", index, string(call.get("id")), string(tool.get("name")), arguments)


def equip(body: JsonBody, loadout: str) -> None:
    # Into the client's own message where it has one: many local models' templates take no second one.
    messages = objects(body.fields["messages"])
    leading = parts.leading_system_messages(messages)
    if leading:
        parts.append_text(body, ("messages", leading - 1, "content"), messages[leading - 1].get("content"), loadout)
    else:
        body.insert(("messages",), 0, {"role": "system", "content": loadout})


def attach(body: JsonBody, part: Part, recalled: str) -> None:
    if part.kind == "result":
        output = body.fields["messages"][part.index]["content"]
        parts.attach_to_result(body, ("messages", part.index, "content"), output, recalled)
    else:
        parts.attach_to(body, "messages", part, recalled)


def reply(records: Iterable[Record]) -> ModelReply:
    texts: list[str] = []
    calls: list[Part] = []
    usage: Record = {}
    complete = False
    for record in records:
        usage = mapping(record.get("usage")) or usage
        for choice in objects(record.get("choices")):
            if not choice.get("index"):  # of several choices, the first
                message = mapping(choice.get("message") or choice.get("delta"))
                texts.append(text_of(message.get("content")))
                calls += (call for call in _calls(message) if call.call_id)
                complete |= "message" in choice or bool(choice.get("finish_reason"))
    return ModelReply(
        [Part("assistant", "".join(texts)), *calls],
        complete,
        input_tokens=number(usage.get("prompt_tokens")),
        output_tokens=number(usage.get("completion_tokens")),
        cache_read_tokens=number(mapping(usage.get("prompt_tokens_details")).get("cached_tokens")),
    )
