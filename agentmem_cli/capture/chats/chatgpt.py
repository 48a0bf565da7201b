"""ChatGPT's export: an array of chats, each with its tree of messages under `mapping`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli.capture.chats import branches
from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.messages import Message
from agentmem_cli.clients.records import Record, count, mapping, string, text_of
from agentmem_cli.workspace.text import digest

_ROLES = ("user", "assistant", "tool", "system")
# Thinking, browsed pages and custom instructions have other types.
_SAID = ("text", "multimodal_text")
# The page shows these as links or chips. They stand between private characters.
_CITATION = re.compile(" ?\ue200(?!entity)[^\ue200\ue201]*+\ue201")


def recognises(file: ChatFile) -> bool:
    nodes = mapping(file.first_record.get("mapping")).values()
    return any("message" in mapping(node) for node in nodes)


def read(file: ChatFile) -> Iterator[Chat]:
    for record in file.records():
        nodes = {name: mapping(node) for name, node in mapping(record.get("mapping")).items()}
        own_id = string(record.get("conversation_id") or record.get("id")) or digest(*list(nodes)[:3])
        chat = Chat(own_id, "chatgpt", title=string(record.get("title")), is_whole=True)
        parents = {name: string(nodes[name].get("parent")) for name in sorted(nodes, key=lambda n: _second(nodes[n]))}
        time = string(record.get("create_time"))
        for name, is_left in branches.in_reading_order(parents, string(record.get("current_node"))):
            entry = mapping(nodes[name].get("message"))
            time = string(entry.get("create_time") or time)
            if entry and mapping(entry.get("author")).get("role") not in _ROLES:
                chat.skipped += 1
            elif message := _message(entry):
                chat.messages.append(replace(message, id=name, timestamp=time, abandoned=is_left))
        yield chat


def _message(entry: Record) -> Message | None:
    author, content = mapping(entry.get("author")), mapping(entry.get("content"))
    role, text = author.get("role"), text_of(content.get("parts") or content.get("text"))
    recipient = string(entry.get("recipient")) or "all"
    if mapping(entry.get("metadata")).get("is_visually_hidden_from_conversation"):
        return None
    if role == "tool":
        return Message("tool", text, name=string(author.get("name")))
    if role == "assistant" and recipient != "all":
        return Message("tool", "", name=recipient, target=text)
    if content.get("content_type", "text") not in _SAID:
        return None
    if role == "assistant":
        return Message("assistant", _CITATION.sub("", text))
    return Message("user", text) if role == "user" else None


def _second(node: Record) -> int:
    return count(string(mapping(node.get("message")).get("create_time")).partition(".")[0])
