"""Claude.ai's export: an array of chats with `chat_messages`. Only newer exports say which message answers which."""

from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli.capture.chats import blocks, branches
from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.messages import Message, Origin, Role
from agentmem_cli.clients.records import Record, mappings, string
from agentmem_cli.workspace.text import digest


def recognises(file: ChatFile) -> bool:
    return isinstance(file.first_record.get("chat_messages"), list)


def read(file: ChatFile) -> Iterator[Chat]:
    for record in file.records():
        listed = mappings(record.get("chat_messages"))
        own_id = string(record.get("uuid")) or digest(repr(listed[:1]))
        chat = Chat(own_id, "claude-ai", title=string(record.get("name")), is_whole=True)
        entries = {string(entry.get("uuid")) or str(place): entry for place, entry in enumerate(listed)}
        parents, previous = {}, ""
        for name, entry in entries.items():
            parents[name], previous = string(entry.get("parent_message_uuid")) or previous, name
        if not any(parent in entries for parent in parents.values()):  # it names the root as the parent of all
            parents = dict(zip(entries, ["", *entries], strict=False))
        for name, is_left in branches.in_reading_order(parents, string(record.get("current_leaf_message_uuid"))):
            if entries[name].get("sender") not in ("human", "user", "assistant"):
                chat.skipped += 1
                continue
            time = string(entries[name].get("created_at") or record.get("created_at"))
            chat.messages += [replace(m, id=name, timestamp=time, abandoned=is_left) for m in _messages(entries[name])]
        yield chat


def _messages(entry: Record) -> Iterator[Message]:
    role: Role = "assistant" if entry["sender"] == "assistant" else "user"
    # `text` repeats the blocks, with the thinking mixed in, so it counts only where there are none.
    yield from blocks.messages(role, entry.get("content") or entry.get("text"), {})
    for attachment in mappings(entry.get("attachments")):
        text, name = string(attachment.get("extracted_content")), string(attachment.get("file_name"))
        yield Message("user", text, target=name, origin=Origin.PASTED)
