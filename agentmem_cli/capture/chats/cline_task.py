"""A task of Cline before version 4: a folder with what the person saw, and with what the model was sent.

What the person saw tells their words from all else, so the other file is read only where it stands alone.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentmem_cli.capture.chats import blocks
from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.messages import Message, Origin, Role, Tool
from agentmem_cli.clients.records import Record, string, text_of
from agentmem_cli.clients.tool_calls import Call
from agentmem_cli.clients.tools import input_of
from agentmem_cli.workspace.text import digest

SEEN, SENT = "ui_messages.json", "api_conversation_history.json"

_TASK_ID = re.compile(r"\d{13}|(?=.*\d)[\w-]{26,36}")
_FOLDER = re.compile(r"# Current Working Directory \(([^\n]+?)\) Files")
_TOOLS = {"editedExistingFile": Tool.EDIT, "newFileCreated": Tool.EDIT, "readFile": Tool.READ}
_REPLIES = ("text", "completion_result", "followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond")
# In what was sent, these tags hold the person's words, but not where a file or a command's output has them.
_OWN_WORDS = re.compile(
    r"(?:\[\w+[^\n]*\] Result:\s*)?(?:(?:The user|New (?:instructions|message)|\[TASK RESUMPTION\])[^<]{1,2000})?"
    r"<(task|feedback|answer|user_message)>(.*?)</\1>",
    re.S,
)
_REFUSED = "The user denied this operation."
_FILE_RESULT = re.compile(r"\[(?:read_file|search_files|web_fetch)\b")
_THINKING = re.compile(r"<thinking>(?:[^<]++|<(?!/?thinking>))*+</thinking>")


def recognises(file: ChatFile) -> bool:
    record = file.first_record
    return _is_seen(record) or (record.get("role") == "user" and _is_sent(file))


def read(file: ChatFile) -> Iterator[Chat]:
    beside = ChatFile(file.path.with_name(SEEN))
    if file.path.name == SENT and beside.path.is_file() and _is_seen(beside.first_record):
        file = beside
    folder = file.path.absolute().parent.name
    name = folder if _TASK_ID.fullmatch(folder) else digest(repr(file.first_record))
    is_seen = _is_seen(file.first_record)
    # Restoring a checkpoint deletes the messages that came after it.
    chat = Chat(f"cline-{name}", "cline", folder_of(file), is_whole=is_seen)
    start = name if name.isdecimal() else ""  # an id is the time at which the task began
    chat.messages += _seen(file.records()) if is_seen else _sent(file.records(), start)
    yield chat


def folder_of(file: ChatFile) -> str:
    """Where the task took place, which Cline tells the model with the first request."""
    for record in file.records():
        request = input_of(record.get("text")).get("request") or text_of(record.get("content"))
        if request:
            found = _FOLDER.search(string(request))
            return found[1] if found else ""
    return ""


def _is_seen(record: Record) -> bool:
    return "ts" in record and record.get("type") in ("say", "ask")


def _is_sent(file: ChatFile) -> bool:
    text = text_of(file.first_record.get("content"))
    is_array = file.head.startswith("[")
    return "<task>" in text and (file.path.name == SENT or (is_array and "<environment_details>" in text))


def _seen(records: Iterable[Record]) -> list[Message]:
    messages: list[Message] = []
    question = ""
    for place, record in enumerate(records):
        kind, text = string(record.get("say") or record.get("ask")), string(record.get("text"))
        time, details = string(record.get("ts")), input_of(text)
        if kind in ("task", "user_feedback") or (place == 0 and kind == "text"):
            origin = Origin.ANSWER if question else Origin.TYPED
            messages.append(Message("user", text, time, timestamp=time, target=question, origin=origin))
            question = ""
        elif kind in _REPLIES:
            reply = string(details.get("question") or details.get("response")) if record.get("ask") else ""
            reply = reply or text.removesuffix("HAS_CHANGES")
            messages.append(Message("assistant", reply, time, timestamp=time))
            question = reply if kind == "followup" else ""
        elif kind == "command":
            messages.append(Message("tool", "", time, Tool.RUN, time, text.removesuffix("REQ_APP")))
        elif kind == "command_output" and messages and messages[-1].name == Tool.RUN:
            messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n{text}")
        elif kind == "api_req_started" and _REFUSED in text:
            _mark_refused(messages)
        elif kind == "tool":
            tool = string(details.get("tool"))
            messages.append(Message("tool", "", time, _TOOLS.get(tool, tool), time, string(details.get("path"))))
    return messages


def _mark_refused(messages: list[Message]) -> None:
    """Only the next request tells that the person refused a call. What they typed on refusing stands after it."""
    for place in reversed(range(len(messages))[-2:]):
        if messages[place].role == "tool":
            messages[place] = replace(messages[place], text=_REFUSED, failed=True)
            return


def _sent(records: Iterable[Record], time: str) -> Iterator[Message]:
    calls: dict[str, Call] = {}
    for record in records:
        role: Role = "user" if record.get("role") == "user" else "assistant"
        time = string(record.get("ts")) or time
        for message in as_sent(blocks.messages(role, record.get("content"), calls)):
            yield replace(message, timestamp=time)


def as_sent(parts: Iterable[Message]) -> Iterator[Message]:
    """One message to or from the model. What comes in the user's role is a tool's output, unless a tag says not."""
    is_file = False
    for part in parts:
        is_file = is_file or bool(_FILE_RESULT.match(part.text)) or part.name == Tool.READ
        if part.role == "assistant":
            yield replace(part, text=_THINKING.sub("", part.text))
        elif not is_file and (words := _OWN_WORDS.match(part.text.lstrip())):
            yield Message("user", words[2])
        elif not part.text.startswith("<environment_details>"):
            yield replace(part, role="tool")
