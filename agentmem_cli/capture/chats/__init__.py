"""Chats saved by tools that agentmem does not connect to. One file may hold many, and is read anew each time.

To add a format, write a module with `recognises` and `read`, and name it in `FORMATS`. For `import --from`, also say
where its files lie in `connections/past_conversations.py`. A client with hooks has its reader in `clients/` instead.
"""

from collections.abc import Iterator
from typing import Protocol

from agentmem_cli.capture.chats import aider, chatgpt, claude_ai, cline_session, cline_task, message_list, specstory
from agentmem_cli.capture.chats.files import Chat, ChatFile


class ChatFormat(Protocol):
    def recognises(self, file: ChatFile) -> bool: ...

    def read(self, file: ChatFile) -> Iterator[Chat]: ...


# The first that recognises a file reads it.
FORMATS: tuple[ChatFormat, ...] = (
    specstory,
    aider,
    chatgpt,
    claude_ai,
    cline_task,
    cline_session,
    message_list,
)


def format_of(file: ChatFile) -> ChatFormat | None:
    return next((reader for reader in FORMATS if reader.recognises(file)), None)
