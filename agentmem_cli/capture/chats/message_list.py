"""`{"messages": [...]}`, as in a request to OpenAI's or Anthropic's API: one such object, or one on each line."""

from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli import clients
from agentmem_cli.capture import plain_format
from agentmem_cli.capture.chats import blocks
from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.records import Record, Records, document, mapping, mappings, string
from agentmem_cli.clients.tool_calls import Call, call
from agentmem_cli.workspace.yamltext import lower_keys


def recognises(file: ChatFile) -> bool:
    entries = mappings(lower_keys(file.first_record).get("messages"))
    if not any(map(plain_format.recognises, entries)):
        return False
    return not any(client.transcript_format().recognises(file.first_record) for client in clients.every())


def read(file: ChatFile) -> Iterator[Chat]:
    # People write these by hand, so like the plain format they may be in an older encoding, or have a bad line.
    lines = Records(file.path, by_hand=True)
    whole = [] if file.archive else document(file.path)
    records = whole or (file.records() if file.archive or file.head.startswith("[") else lines)
    for number, record in enumerate(map(lower_keys, records), 1):
        name = file.path.stem if number == 1 else f"{file.path.stem}-{number}"
        chat = Chat(string(record.get("id")) or name, title=string(record.get("title")), has_own_id=False)
        calls: dict[str, Call] = {}
        time = record.get("created_at") or record.get("timestamp")
        for entry in map(lower_keys, mappings(record.get("messages"))):
            _add(chat, {"timestamp": entry.get("created_at") or time} | entry, calls)
        yield chat
    file.skipped += lines.skipped


def _add(chat: Chat, entry: Record, calls: dict[str, Call]) -> None:
    for made in mappings(entry.get("tool_calls")):
        function = mapping(made.get("function"))
        calls[string(made.get("id"))] = call(string(function.get("name")), function.get("arguments"))
        entry["content"] = entry.get("content") or ""
    answered = calls.pop(string(entry.get("tool_call_id")), None) if entry.get("role") == "tool" else None
    for message in plain_format.read([entry], chat, {}):
        results = [part for part in blocks.messages("tool", entry["content"], calls) if part.name]
        chat.messages += [replace(result, timestamp=message.timestamp) for result in results]
        chat.messages.append(answered.answered(message.text, message.id, message.timestamp) if answered else message)
