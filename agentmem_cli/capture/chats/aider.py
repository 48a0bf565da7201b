"""aider's `.aider.chat.history.md`: every run in one file. `#### ` starts the person's lines, and `> ` aider's own.

aider ends both with two spaces, which tells them from a reply's headings and quotations, unless an editor has trimmed
them. It also logs as the person's some prompts that it wrote itself.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from agentmem_cli.capture.chats.files import Chat, ChatFile
from agentmem_cli.clients.messages import Message, Origin, Tool

HISTORY = ".aider.chat.history.md"

Speaker = Literal["person", "aider", "model"]

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *$", re.M)
_MARKED = re.compile(r"^(?:####|>)(?: .*)?$", re.M)
_END_OF_REPLY = "> Tokens: "
_THINKING = re.compile(r"\A<(think(?:ing-content-\w+)?)>.*?</\1>", re.S)
_EDIT = re.compile(r"^Applied edit to (.+)", re.M)
_CHAT_COMMAND = re.compile(r"(/(?:ask|code|architect|context))\s+(.+)", re.S)
_SHELL_COMMAND = re.compile(r"!|/(?:run|test|git) |# Fix any errors below")
_NOT_SAID = re.compile(
    r"/|<blank>\Z|# Question:|I've written your instructions in comments|Find the \"AI\" comments|.*\(Y\)es/\(N\)o"
)


def recognises(file: ChatFile) -> bool:
    return file.path.name == HISTORY or bool(_START.match(file.head))


def read(file: ChatFile) -> Iterator[Chat]:
    pieces = ["", *_START.split(file.text())]
    for time, text in zip(pieces[::2], pieces[1::2], strict=True):
        name = "-".join(["aider", *time.replace(":", "").split()])
        # Most runs that hold no message only printed aider's version, and are no loss.
        if messages := list(_messages(text, time)):
            yield Chat(name, "aider", file.checkout, messages, has_own_id=False)


def _messages(run: str, time: str) -> Iterator[Message]:
    echo = ""  # the first line of what aider may log again as a prompt: `/ask`'s question, or an architect's reply
    for speaker, lines in groupby(_lines(run), lambda line: line[0]):
        text = "\n".join(line for _, line in lines).strip()
        if speaker == "aider":
            for path in _EDIT.findall(text):
                yield Message("tool", "", name=Tool.EDIT, timestamp=time, target=path)
        elif speaker == "model":
            if reply := _THINKING.sub("", text).strip():
                echo = _first_line(reply)
                yield Message("assistant", reply, timestamp=time)
        elif _first_line(text) == echo:
            echo = ""
        elif command := _CHAT_COMMAND.match(text):
            echo = _first_line(command[2])
            if not _NOT_SAID.match(command[2]):
                yield Message("user", command[2], timestamp=time, target=command[1], origin=Origin.ARGUMENTS)
        elif _SHELL_COMMAND.match(text):
            yield Message("user", text, timestamp=time, origin=Origin.SHELL)
        elif not _NOT_SAID.match(text):
            yield Message("user", text, timestamp=time)


def _lines(run: str) -> Iterator[tuple[Speaker, str]]:
    """Each line without its mark. An empty line counts as the model's, and so parts one prompt from the next."""
    first_marked = _MARKED.search(run)
    ending = "  " if first_marked and first_marked[0].endswith("  ") else ""
    replies_have_ends = f"\n{_END_OF_REPLY}" in run
    in_reply = in_fence = in_notice = False
    previous = ""
    for line in run.split("\n"):
        is_marked = bool(_MARKED.match(line)) and line.endswith(ending) and not in_fence
        # Of a notice with several lines, only the first has the mark and only the last has the two spaces.
        in_notice = in_notice or (line.startswith("> ") and not in_reply and previous != "")
        if in_notice or line.startswith(_END_OF_REPLY) or (is_marked and line.startswith(">")):
            in_notice, in_fence = not line.endswith(ending), False
            in_reply = in_reply and replies_have_ends and not ending and not line.startswith(_END_OF_REPLY)
            yield ("model", line) if in_reply else ("aider", line.removeprefix("> ").rstrip())
        elif is_marked and not (in_reply and replies_have_ends):
            in_reply = False
            yield "person", line[len("#### ") :].rstrip()
        else:
            in_reply = in_reply or bool(line.strip())
            in_fence ^= line.startswith("```")
            yield "model", line
        previous = line


def _first_line(text: str) -> str:
    return text.partition("\n")[0].strip()
