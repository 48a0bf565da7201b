"""What a message loses before it is stored: harness text, recalled memory, secrets, and most of a tool's output."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from agentmem_cli.capture import harness_text
from agentmem_cli.clients import dialogs
from agentmem_cli.clients.messages import LONGEST_TARGET, Message, Origin, Tool
from agentmem_cli.workspace.dates import find_date
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line, shortened

LONGEST_MESSAGE = 100_000
LONGEST_OUTPUT: dict[str, int] = {Tool.READ: 0, Tool.SEARCH: 200, Tool.PLAN: 1500, Tool.SUBAGENT: 1500}
DEFAULT_OUTPUT = 600
LONGEST_SUBJECT = 300  # of a question, a refused call or a slash command

_SLASH_COMMAND = re.compile(r"(?:^|(?<=</command-message>))[ \t]*<command-name>([^<]*)</command-name>", re.M)
_SLASH_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.S)
_QUEUED = re.compile(
    r"^<system-reminder>\s*The user sent (?:a new|the following) message[^:\n]*:\s(.*?)"
    r"(?:\n\n(?:IMPORTANT:|This is how|Please address this)|</system-reminder>|\Z)",
    re.S | re.M,
)
_SHELL_TAG = re.compile(r"</?bash-std(?:out|err)>")
_RECALLS = re.compile(r"\bagentmem\b[^\n|;&]{0,200}?\b(?:search|show|why|wake|list|equip|history|inbox|distill)\b")
_DISTILLING_COMMAND = re.compile(r"\bagentmem\b[^\n|;&]{0,200}?\bdistill\b[^\n|;&]{0,200}?--(?:next|answer)\b")
_DISTILLING_TOOL = re.compile(r"(?:^|agentmem[_./]{1,2})distill_(?:next|answer)\b")


def storable_messages(message: Message, previous: Message | None = None) -> list[Message]:
    """The message, and any words of the person that the harness has wrapped inside it, each cleaned."""
    if _SHELL_TAG.match(message.text) and previous and _RECALLS.search(previous.text):
        return []  # the person ran `! agentmem search`, and what came from memory must not come back as new
    if message.role == "tool" and _is_distilling(message):
        return []
    cleaned = map(clean, _unwrapped(message))
    return [message for message in cleaned if message]


def _is_distilling(call: Message) -> bool:
    """An agent's own distilling quotes other conversations. Storing it would also give it more to distill."""
    if call.name == Tool.RUN:
        return bool(_DISTILLING_COMMAND.search(call.target))
    is_script = call.name == "exec"  # in Codex's code mode, a tool is called from JavaScript
    return bool(_DISTILLING_TOOL.search(call.target if is_script else call.name))


def _unwrapped(message: Message) -> Iterator[Message]:
    if message.role == "tool":
        yield message
        yield from dialogs.words_in(message)
        return
    if message.role == "user" and "<" in message.text:
        for text in _QUEUED.findall(message.text):
            yield replace(message, text=text, origin=Origin.QUEUED)
        command = _SLASH_COMMAND.search(message.text)
        if command:
            arguments = _SLASH_ARGUMENTS.match(message.text, message.text.find("<command-args>"))
            if arguments:
                yield replace(message, text=arguments[1], target=command[1], origin=Origin.ARGUMENTS)
            if "<local-command-" not in message.text and message.text.lstrip().startswith("<"):
                message = replace(message, origin=Origin.TEMPLATE)  # the rest is the prompt that the command stands for
    yield message


def clean(message: Message) -> Message | None:
    """The message as it may be stored, or None if nothing of it is left."""
    text, target = _scrubbed(message.text), shortened(_scrubbed(message.target), LONGEST_TARGET)
    if message.role == "user" and _SHELL_TAG.match(text):
        message = replace(message, origin=Origin.SHELL)
        text = shortened(_SHELL_TAG.sub("\n", text).strip(), DEFAULT_OUTPUT)
    elif message.role != "tool":
        text = shortened(harness_text.without_notes(text), LONGEST_MESSAGE)
        target = one_line(target, LONGEST_SUBJECT) if text else ""
    elif "agentmem" in message.name or _RECALLS.search(target):
        text = ""
    else:
        limit = DEFAULT_OUTPUT if message.failed else LONGEST_OUTPUT.get(message.name, DEFAULT_OUTPUT)
        text = shortened(text, limit)
    if not text and not target:
        return None
    name, source_id = _name(message.name), redact(message.id)[:200]
    return replace(message, text=text, target=target, name=name, id=source_id, timestamp=iso_time(message.timestamp))


@lru_cache(maxsize=256)
def _name(name: str) -> str:
    return redact(name)[:200]


def _scrubbed(text: str) -> str:
    return redact(harness_text.without_blocks(text)).strip()


def iso_time(stamp: str) -> str:
    """ISO 8601 to the second, from that or from seconds or milliseconds since 1970; else its date, or ""."""
    try:
        if re.fullmatch(r"\d{9,13}(?:\.\d+)?", stamp):
            moment = datetime.fromtimestamp(float(stamp) / (1000 if float(stamp) > 1e11 else 1), UTC)
        else:
            moment = datetime.fromisoformat(stamp.strip())
    except (ValueError, OverflowError, OSError):
        return find_date(stamp[:100])
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
