"""Anthropic's Messages API."""

from collections.abc import Iterable, Iterator

from agentmem_cli.clients.records import Record, mapping, string, text_of
from agentmem_cli.proxy.json_body import JsonBody
from agentmem_cli.proxy.protocols import parts
from agentmem_cli.proxy.protocols.parts import ModelReply, Part, number, objects

ENDINGS: tuple[str, ...] = ("/v1/messages",)
WINDOW = 200_000


def history(fields: Record) -> Iterator[Part]:
    yield Part("system", text_of(fields.get("system")))
    for index, message in enumerate(parts.required(fields, "messages")):
        blocks = objects(message.get("content"))
        for block in blocks:
            if block.get("type") == "tool_result":
                call_id, failed = string(block.get("tool_use_id")), bool(block.get("is_error"))
                yield Part("result", text_of(block.get("content")), index, call_id, failed=failed)
        yield from parts.spoken(message.get("role"), message.get("content"), index)
        yield from _actions(blocks, index)


def _actions(blocks: list[Record], index: int = 0) -> Iterator[Part]:
    for block in blocks:
        if block.get("type") in ("thinking", "redacted_thinking"):
            yield Part("thinking", string(block.get("signature") or block.get("data")), index)
        elif block.get("type") == "tool_use":
            yield Part(
                "call", "", index, string(block.get("id")), string(block.get("name")), mapping(block.get("input"))
            )


def equip(body: JsonBody, loadout: str) -> None:
    # No cache mark: a request may have four, and the client's mark on its last message covers this block.
    parts.append_text(body, ("system",), body.fields.get("system"), loadout)


def attach(body: JsonBody, part: Part, recalled: str) -> None:
    if part.kind != "result":
        parts.attach_to(body, "messages", part, recalled)
        return
    for at, block in enumerate(objects(body.fields["messages"][part.index]["content"])):
        if block.get("tool_use_id") == part.call_id:
            parts.attach_to_result(body, ("messages", part.index, "content", at, "content"), block["content"], recalled)


def reply(records: Iterable[Record]) -> ModelReply:
    blocks: list[Record] = []
    usage: Record = {}
    complete = False
    for record in records:
        kind, message = record.get("type"), mapping(record.get("message")) or record
        usage |= {name: count for name, count in mapping(message.get("usage")).items() if count}
        complete |= kind in ("message", "message_stop")
        if kind == "message":
            blocks = objects(record.get("content"))
        elif kind == "content_block_start":
            blocks.append(mapping(record.get("content_block")))
        elif kind == "content_block_delta" and blocks:
            for name in ("text", "signature"):
                if piece := string(mapping(record.get("delta")).get(name)):
                    blocks[-1][name] = string(blocks[-1].get(name)) + piece
    read, written = (number(usage.get(f"cache_{name}_input_tokens")) for name in ("read", "creation"))
    return ModelReply(
        [*parts.spoken("assistant", blocks), *_actions(blocks)],
        complete,
        input_tokens=number(usage.get("input_tokens")) + read + written,
        output_tokens=number(usage.get("output_tokens")),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
