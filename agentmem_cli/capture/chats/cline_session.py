"""A session of Cline from version 4, and of its CLI: `ID.messages.json`, with its title and folder in `ID.json`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentmem_cli.capture.chats import blocks, cline_task
from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.messages import Message, Origin, Role, Tool
from agentmem_cli.clients.records import Record, document, mapping, mappings, string, text_of
from agentmem_cli.clients.tool_calls import Call
from agentmem_cli.clients.tools import input_of

SUFFIX = ".messages.json"

_TYPED = re.compile(r"<user_input\b[^<>]*+>(.*)</user_input>", re.S)
_ADDED = re.compile(r"<(user_command|mode_notice)\b[^<>]*+>(?:[^<]++|<(?!/?\1\b))*+</\1>")
_BATCHES = {"run_commands": Tool.RUN, "read_files": Tool.READ, "search_codebase": Tool.SEARCH}


def recognises(file: ChatFile) -> bool:
    return {"version", "agent", "sessionId", "messages"} <= file.first_record.keys()


def read(file: ChatFile) -> Iterator[Chat]:
    record, about = file.first_record, details(file.path)
    more, is_lead = mapping(about.get("metadata")), record["agent"] == "lead"
    name = string(record["sessionId"]) if is_lead else f"{record['sessionId']}-{file.path.name.removesuffix(SUFFIX)}"
    chat = Chat(f"cline-{name}", "cline", string(about.get("cwd")))
    chat.title, chat.branch = string(more.get("title")), string(mapping(more.get("git")).get("branch"))
    if string(about.get("prompt")).startswith(chat.title.removesuffix("...")):
        chat.title = ""  # it is only the first request, whose words must be free to be forgotten
    calls: dict[str, Call] = {}
    for entry in mappings(record["messages"]):
        if entry.get("role") not in ("user", "assistant"):
            chat.skipped += 1
            continue
        own_id, time = string(entry.get("id")), string(entry.get("ts"))
        chat.messages += [replace(said, id=own_id, timestamp=time) for said in _messages(entry, is_lead, calls)]
    yield chat


def details(path: Path) -> Record:
    """Those of the session whose folder this file is in."""
    beside = path.with_name(f"{path.absolute().parent.name}.json")
    return next(iter(document(beside)), {}) if beside.is_file() else {}


def _messages(entry: Record, is_lead: bool, calls: dict[str, Call]) -> Iterator[Message]:
    # A subagent's user is the agent that started it.
    role: Role = "user" if entry.get("role") == "user" and is_lead else "assistant"
    if "<environment_details>" in text_of(entry.get("content")):  # it was carried over from an older task
        yield from cline_task.as_sent(blocks.messages(role, entry["content"], calls))
        return
    about = mapping(entry.get("metadata"))
    is_clines_own = about.get("userRunSpan") == 0 or "kind" in about  # a reminder, or a summary
    for block in blocks.of(entry.get("content")):
        for message in blocks.messages(role, [block], calls):
            if message.role == "tool":
                yield from _results(message, mappings(block.get("content")))
            elif typed := _TYPED.search(message.text):
                yield replace(message, text=_ADDED.sub("", typed[1]))
            elif not is_clines_own:
                yield message


def _results(result: Message, batch: list[Record]) -> Iterator[Message]:
    given = input_of(result.target)
    if result.name in _BATCHES and batch:
        for item in batch:
            output, failed = string(item.get("result") or item.get("error")), item.get("success") is False
            yield Message("tool", output, name=_BATCHES[result.name], target=string(item.get("query")), failed=failed)
    elif result.name == "editor":
        failed = result.failed or input_of(result.text).get("success") is False
        yield Message("tool", "", name=Tool.EDIT, target=string(given.get("path")), failed=failed)
    elif result.name == "ask_question" and not result.failed:
        yield Message("user", result.text, target=string(given.get("question")), origin=Origin.ANSWER)
    elif result.name == "submit_and_exit":
        yield Message("assistant", string(given.get("summary")))
    else:
        yield result
