"""What a message loses before it is stored: harness text, recalled memory, secrets, and most of a tool's output."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from agentmem_cli.clients.messages import LONGEST_TARGET, Message, Tool
from agentmem_cli.workspace.dates import find_date
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import shortened, unix_lines

LONGEST_MESSAGE = 100_000
LONGEST_OUTPUT: dict[str, int] = {Tool.READ: 0, Tool.SEARCH: 200, Tool.PLAN: 1500, Tool.SUBAGENT: 1500}
DEFAULT_OUTPUT = 600

_HARNESS_TAGS = (
    "system-reminder|command-(?:name|message|args)|local-command-[a-z]+|task-notification|user-prompt-submit-hook|"
    "bash-std(?:out|err)|ide_[a-z_]+|hook_context|hook_prompt|session_context|environment_context|user_instructions|"
    "turn_aborted"
)
_HARNESS_BLOCK = re.compile(rf"<({_HARNESS_TAGS})(?: [^<>\n]{{0,200}})?>.*?(?:</\1>|\Z)", re.S)
_HARNESS_MESSAGE = re.compile(
    r"HEARTBEAT_OK\W*\Z|NO_REPLY\Z|Read HEARTBEAT\.md|Pre-compaction memory flush|\[Request interrupted by user|"
    r"This session is being continued from a previous conversation|Caveat: The messages below were generated|"
    r"Stop hook feedback:|No response requested\.\Z|# AGENTS\.md instructions for |"
    r"Another language model started to solve this problem|What did we do so far\?\Z|Continue if you have next steps"
)
_RECALLS = re.compile(r"\bagentmem\b[^\n|;&]{0,200}?\b(?:search|show|why|wake|list|equip|history|inbox)\b")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|\x00")


def clean(message: Message) -> Message | None:
    """The message as it may be stored, or None if nothing of it is left."""
    text, target = _scrubbed(message.text), shortened(_scrubbed(message.target), LONGEST_TARGET)
    if message.role != "tool":
        text = "" if _HARNESS_MESSAGE.match(text) else shortened(text, LONGEST_MESSAGE)
    elif "agentmem" in message.name or _RECALLS.search(target):
        text = ""
    else:
        limit = DEFAULT_OUTPUT if message.failed else LONGEST_OUTPUT.get(message.name, DEFAULT_OUTPUT)
        text = shortened(text, limit)
    if not text and not target:
        return None
    name, source_id = redact(message.name)[:200], redact(message.id)[:200]
    return replace(message, text=text, target=target, name=name, id=source_id, timestamp=iso_time(message.timestamp))


def _scrubbed(text: str) -> str:
    text = _TERMINAL_CODE.sub("", unix_lines(text))
    if "<" in text:
        text = _HARNESS_BLOCK.sub("", without_recalled(text))
    return redact(text).strip()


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
