"""Which messages a session has already, so that importing a transcript again adds only what is missing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentmem_cli.capture.authorship import attribute
from agentmem_cli.clients.messages import Message
from agentmem_cli.workspace import ledger
from agentmem_cli.workspace.text import digest

EARLY_ID = "early-"  # starts the id of a reply that a hook was given before its transcript had it


def identity(message: Message) -> str:
    # An id alone is not enough: two exports may number their messages alike.
    timestamp = "" if message.id else message.timestamp
    return digest(message.role, message.id, message.name, timestamp, message.target.strip(), message.text.strip())


class KnownMessages:
    """`forgotten` are the ledger's fingerprints. `has_unique_ids` is true of a transcript that a client wrote.

    `is_whole` is false if the messages to compare are only those that follow what is stored.
    """

    def __init__(self, forgotten: set[str], has_unique_ids: bool, is_whole: bool = True) -> None:
        self._forgotten, self._has_unique_ids = forgotten, has_unique_ids
        self._counts = Counter[str]()
        self._is_whole = is_whole
        self._early = Counter[str]()  # the texts of early replies, each of which stands for one in the transcript
        self._texts: dict[str, tuple[int, str]] = {}  # the length and the digest of the text at each place

    def add(self, stored: Message) -> None:
        self._counts[identity(stored)] += 1
        if not self._is_whole:
            self._early.clear()  # the transcript has caught up with any but the last
        if stored.id.startswith(EARLY_ID):
            self._early[stored.text.strip()] += 1
        self._texts.setdefault(_place(stored), (len(stored.text), digest(stored.text)))

    def missing(self, messages: Iterable[Message]) -> Iterator[Message]:
        for message in messages:
            if not self._take(message) and not self._take_early(message):
                yield from self._new_in(message)

    def _take(self, message: Message) -> bool:
        """Whether it is stored. Without an id, each stored copy stands for one copy in the transcript."""
        key = identity(message)
        is_stored = self._counts[key] > 0
        if is_stored and not message.id:
            self._counts[key] -= 1
        return is_stored

    def _take_early(self, message: Message) -> bool:
        text = message.text.strip()
        if message.role != "assistant" or message.id.startswith(EARLY_ID) or not self._early[text]:
            return False
        self._early[text] -= 1
        return True

    def _new_in(self, whole: Message) -> Iterator[Message]:
        message = self._without_forgotten(self._lost_part(whole))
        if not f"{message.text}{message.target}".replace(ledger.MASK, "").strip():
            return
        if message == whole or not self._take(message):
            if message.id:
                self._counts[identity(message)] = 1
            yield message

    def _lost_part(self, message: Message) -> Message:
        """An earlier release may have stored this message in another form, or cut it off at the mention of a tag."""
        if _place(message) not in self._texts:
            return message
        length, start = self._texts[_place(message)]
        rest = message.text[length:].strip()
        if message.role != "tool" and rest[:2].lstrip("`").startswith("<") and digest(message.text[:length]) == start:
            return replace(message, text=rest)
        is_same = self._has_unique_ids and message.id and message.timestamp
        return replace(message, text="", target="") if is_same else message

    def _without_forgotten(self, message: Message) -> Message:
        """A transcript still holds what was purged from its session, and that must not come back."""
        if not self._forgotten:
            return message
        text = message.text
        for part in attribute(message):  # a line is stored as two where the origin changes in the middle of it
            text = text.replace(part.text, self._masked(part.text), 1)
        return replace(message, text=self._masked(text), target=self._masked(message.target))

    def _masked(self, text: str) -> str:
        return text and ledger.masked(text, self._forgotten)


def _place(message: Message) -> str:
    return digest(message.role, message.id, message.timestamp)
