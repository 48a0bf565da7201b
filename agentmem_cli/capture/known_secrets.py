"""A secret that one message gave away is removed from the whole conversation: later messages, and those stored before.

Each hook call is a new process, so it has to recognise a value that it never saw. The user's state folder holds a
salted hash of each value for that, and never the value.
"""

import logging
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agentmem_cli.capture import sessions
from agentmem_cli.clients.messages import Message
from agentmem_cli.workspace import user
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.files import read_state, write_state
from agentmem_cli.workspace.redaction import SHORTEST_REPEAT, replaced
from agentmem_cli.workspace.secret_detection import Secret
from agentmem_cli.workspace.secret_detection.values import is_password_like, is_random
from agentmem_cli.workspace.text import digest

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

log = logging.getLogger("agentmem")

_BUCKETS = 4096  # Few enough that a bucket says little about how a value starts.


class KnownSecrets:
    def __init__(self, actor: Actor, conversation: str) -> None:
        name = digest(str(actor.workspace.root), actor.viewer.user, conversation)
        self._file = user.state_folder() / "secrets" / f"{name}.json"
        state = read_state(self._file)
        self._salt: str = state.get("salt") or os.urandom(16).hex()
        self._kinds: dict[str, str] = state.get("kinds", {})  # by the value's hash
        # The lengths of the values that start alike, so that only a few places of a text need hashing.
        self._lengths = {int(bucket): lengths for bucket, lengths in state.get("lengths", {}).items()}

    def learn(self, values: Mapping[str, str]) -> None:
        """`values` maps each secret to its kind."""
        new = {value: kind for value, kind in values.items() if self._hash(value) not in self._kinds}
        for value, kind in new.items():
            self._kinds[self._hash(value)] = kind
            lengths = self._lengths.setdefault(_bucket(value[:SHORTEST_REPEAT]), [])
            if len(value) not in lengths:
                lengths.append(len(value))
        if new:
            write_state(self._file, {"salt": self._salt, "kinds": self._kinds, "lengths": self._lengths})

    def redact(self, text: str) -> str:
        if not self._kinds:
            return text
        found = []
        for start in range(len(text) - SHORTEST_REPEAT + 1):
            for length in self._lengths.get(_bucket(text[start : start + SHORTEST_REPEAT]), ()):
                if kind := self._kinds.get(self._hash(text[start : start + length])):
                    found.append(Secret(kind, start, start + length))
        return replaced(text, found)

    def redact_message(self, message: Message) -> Message:
        return replace(message, text=self.redact(message.text), target=self.redact(message.target))

    def redact_state(self, state: Any) -> Any:
        """A reader's state holds the tool calls that still wait for their results."""
        if isinstance(state, dict):
            return {name: self.redact_state(value) for name, value in state.items()}
        if isinstance(state, list | tuple):
            return [self.redact_state(value) for value in state]
        return self.redact(state) if isinstance(state, str) else state

    def _hash(self, value: str) -> str:
        return digest(self._salt, value, length=12)


def _bucket(start: str) -> int:
    return zlib.crc32(start.encode("utf-8", "replace")) % _BUCKETS


def remove(
    change: "Change", actor: Actor, conversation: str, messages: list[Message], found: dict[str, str]
) -> list[Message]:
    """The messages without any secret of their conversation. Those just `found` also leave its stored messages."""
    found = _given_as_answers(change, actor, conversation, messages) | found
    known = KnownSecrets(actor, conversation)
    known.learn(found)
    if found:
        for path in sessions.files_of(change, actor.viewer, conversation):
            _remove_from_stored(change, path, found, known)
    return [known.redact_message(message) for message in messages]


def _remove_from_stored(change: "Change", path: str, found: dict[str, str], known: KnownSecrets) -> None:
    before = after = change.source(path)
    if not any(value in before for value in found):
        return
    for turn in sessions.parse(before):
        if any(value in turn.written for value in found):
            after = after.replace(f"\n{turn.gap}{turn.written}\n", f"\n{turn.gap}{known.redact(turn.written)}\n")
    if after != before:
        change.rewrite(path, after)
        log.warning("%s held a secret. If it was distilled already, run `agentmem forget --purge --text -`", path)


def _given_as_answers(change: "Change", actor: Actor, conversation: str, messages: list[Message]) -> dict[str, str]:
    """A word that the user sends by itself, after being asked for a password or a key."""
    answers = {}
    for number, message in enumerate(messages):
        word = message.text.strip("`\"'")
        if message.role != "user" or len(word.split(maxsplit=1)) != 1 or not is_password_like(word):
            continue
        question = messages[number - 1].text if number else _last_stored(change, actor, conversation)
        asked = question[-200:].lower()
        if re.search("passw|passphrase", asked) or (re.search("token|key|secret", asked) and is_random(word)):
            answers[word] = "password"
    return answers


def _last_stored(change: "Change", actor: Actor, conversation: str) -> str:
    parts = sessions.files_of(change, actor.viewer, conversation)
    turns = sessions.parse(change.source(parts[-1])) if parts else []
    return turns[-1].message.text if turns else ""
