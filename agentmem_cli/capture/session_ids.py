"""An id for a conversation that has only a name, such as its file's. Another conversation may have that name too."""

import re

from agentmem_cli.capture import sessions
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.workspace import frontmatter, ledger
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

FIELD = "transcript"  # in a session's frontmatter: the file that it was last read from

# A stored message may have lost a secret or forgotten words, and then it is not compared; or it may be cut short.
_ALTERED = re.compile(rf"\[redacted |{re.escape(ledger.MASK)}")
_COMPARED_CHARACTERS = 60
_OPENING_MESSAGES = 3


def choose(change: Change, viewer: Viewer, conversation: Conversation, messages: list[Message]) -> str:
    """The id of the session that this file made or continues; else the name itself; else the name with a hash."""
    name, file = conversation.id, redact(conversation.file)
    hidden = ledger.forgotten(change.workspace.root)
    if not sessions.files_of(change, viewer, name) and sessions.forgotten_mark(name) not in hidden:
        return name
    said = [_mark(message) for message in messages]
    # A hash of the opening stays the same when the file grows or is moved. That of the path is for when all are taken.
    hashes = [digest(*said[:length], length=6) for length in range(1, _OPENING_MESSAGES + 1)]
    candidates = [name, *(f"{name}-{mark}" for mark in [*hashes, digest(file, length=8)])]
    parts = {candidate: sessions.files_of(change, viewer, candidate) for candidate in candidates}
    sources = {candidate: _source(change, paths[-1]) for candidate, paths in parts.items() if paths}
    for candidate, source in sources.items():
        if source == file:
            return candidate
    for candidate, source in sources.items():
        if _is_same(said, _stored(change, parts[candidate]), is_source_known=bool(source)):
            return candidate
    # A forgotten session leaves nothing to compare with, so any file that could have made it stays out.
    forgotten = [candidate for candidate in candidates if sessions.forgotten_mark(candidate) in hidden]
    free = [candidate for candidate in candidates if candidate not in sources]
    return [*forgotten, *free, candidates[-1]][0]


def _is_same(said: list[str], stored: list[str], is_source_known: bool) -> bool:
    """Whether one is a copy of the other, perhaps grown since."""
    if set(said) <= set(stored) or (stored and set(stored) <= set(said)):
        return True
    # The first release recorded no source, and put all files of one name into one session.
    return not is_source_known and set(said[:_OPENING_MESSAGES]) <= set(stored)


def _source(change: Change, path: str) -> str:
    return str(frontmatter.read(change.read(path) or "", path).fields.get(FIELD, ""))


def _stored(change: Change, paths: list[str]) -> list[str]:
    turns = [turn for path in paths for turn in sessions.whole_messages(sessions.parse(change.read(path) or ""))]
    return [_mark(turn.message) for turn in turns if not _ALTERED.search(turn.message.text)]


def _mark(message: Message) -> str:
    return digest(message.role, message.timestamp, message.text.strip()[:_COMPARED_CHARACTERS])
