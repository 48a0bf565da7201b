"""What a client's harness, or agentmem itself, puts into a message. Neither storing nor recall should see it."""

import re

from agentmem_cli.workspace import fence
from agentmem_cli.workspace.text import unix_lines, without_terminal_codes

_HARNESS_TAGS = (
    "system-reminder|command-(?:name|message|args)|local-command-[a-z]+|task-notification|user-prompt-submit-hook|"
    "ide_[a-z_]+|hook_context|hook_prompt|session_context|environment_context|user_instructions|turn_aborted|"
    "available_skills"
)
_OPENING_TAG = rf"<({_HARNESS_TAGS})(?: [^<>\n]{{0,200}})?>"
# A block ends at its closing tag, and holds no second opening one: the first was then only mentioned.
_HARNESS_BLOCK = re.compile(rf"{_OPENING_TAG}(?:[^<]++|<(?!/?\1[ >]))*+(</\1>|\Z)")
_RECALLED_BLOCK = re.compile(rf"<({fence.TAG})>(?:[^<]++|<(?!/?\1>))*+(</\1>|\Z)")
_HARNESS_MESSAGE = re.compile(
    r"HEARTBEAT_OK\W*\Z|NO_REPLY\Z|Read HEARTBEAT\.md|Pre-compaction memory flush|"
    r"This session is being continued from a previous conversation|Caveat: The messages below were generated|"
    r"Stop hook feedback:|No response requested\.\Z|# AGENTS\.md instructions for |"
    r"Another language model started to solve this problem|What did we do so far\?\Z|Continue if you have next steps"
)
_HARNESS_NOTE = re.compile(
    r"\A\[Request interrupted by user[^\]\n]*\]|\A(?:Read the output file|Full transcript available)[^\n:]*: \S+\Z"
)


def without_blocks(text: str) -> str:
    """Without the harness's tagged blocks, recalled memory and terminal codes."""
    text = without_terminal_codes(unix_lines(text)).replace("\0", "")
    if "<" in text:
        text = _RECALLED_BLOCK.sub(_unless_mentioned, text)
        text = _HARNESS_BLOCK.sub(_unless_mentioned, text)
    return text


def without_notes(text: str) -> str:
    """Nothing, for a message that the harness wrote whole."""
    text = _HARNESS_NOTE.sub("", text.strip()).strip()
    return "" if _HARNESS_MESSAGE.match(text) else text


def _unless_mentioned(block: re.Match[str]) -> str:
    """Nothing for a block of the harness, which stands apart; the same text for a tag inside a person's sentence."""
    text, is_closed = block.string, bool(block[2])
    before = text[max(0, block.start() - 40) : block.start()].rstrip(" \t")[-1:]
    starts_line = before in ("", "\n", ">")
    opens_lines = text.startswith("\n", text.index(">", block.start()) + 1)
    if is_closed:
        ends_line = text[block.end() : block.end() + 1] in ("", "\n", "<")
        return "" if starts_line or opens_lines or ends_line else block[0]
    return "" if starts_line and opens_lines else block[0]
