"""A reader's messages and rewinds, as a list of clean messages in which those that were taken back are marked."""

from collections.abc import Iterable
from dataclasses import replace

from agentmem_cli.capture.cleanup import storable_messages
from agentmem_cli.clients.messages import Message, Rewind
from agentmem_cli.workspace.redaction import collecting


class Timeline:
    def __init__(self, events: Iterable[Message | Rewind]) -> None:
        self.messages: list[Message] = []
        self.reaches_further_back = False  # a rewind went to a point before the first message that was read
        self._starts: dict[str, int] = {}  # by id: where a message is in `messages`, or would be if it were stored
        self._prompts: list[int] = []  # where each prompt that still stands is
        with collecting() as self.secrets:
            for event in events:
                if isinstance(event, Rewind):
                    self._rewind(event)
                else:
                    self._add(event)

    def _add(self, message: Message) -> None:
        self._starts.setdefault(message.id, len(self.messages))
        if message.role == "user":
            self._prompts.append(len(self.messages))
        previous = self.messages[-1] if self.messages else None
        self.messages += storable_messages(message, previous)

    def _rewind(self, rewind: Rewind) -> None:
        if rewind.to and rewind.to in self._starts:
            start = self._starts[rewind.to]
        elif 0 < rewind.prompts <= len(self._prompts):
            start = self._prompts[-rewind.prompts]
        else:
            self.reaches_further_back = True
            return
        self.messages[start:] = [replace(message, abandoned=True) for message in self.messages[start:]]
        self._prompts = [place for place in self._prompts if place < start]
