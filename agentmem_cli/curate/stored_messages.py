"""Listing, finding and deleting single messages of the stored conversations."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agentmem_cli.capture import sessions
from agentmem_cli.index.view import Scope, View
from agentmem_cli.recall.search import find
from agentmem_cli.search.searcher import Options
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import digest

WORK_ID = "work-"  # starts the id of a message that was sent with its tool calls, for learning procedures

_OWN_ID = re.compile(r"msg-[0-9a-f]{12}")
_BEFORE_HEADING = re.compile(r"^(?=## m\d++ · )", re.M)
_SESSIONS = Scope(kinds=["session"], all_projects=True)


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends count, and either may be open."""

    start: datetime | None = None
    end: datetime | None = None

    def holds(self, moment: datetime) -> bool:
        return (self.start or moment) <= moment <= (self.end or moment)

    @property
    def days(self) -> tuple[str, str]:
        start, end = (moment.date().isoformat() if moment else "" for moment in (self.start, self.end))
        return start, end


ALWAYS = Period()


@dataclass(frozen=True, slots=True)
class StoredMessage:
    """What a user or an assistant said. Tool calls are not messages here."""

    id: str  # unique in the workspace, which the id that a transcript gave need not be
    role: str
    text: str
    time: datetime
    session: str
    task: str
    anchor: str
    score: float = 0.0
    notes: tuple[str, ...] = ()  # of a search hit: what to know before trusting it
    is_work: bool = False  # see `WORK_ID`


def listed(view: View, session: str, period: Period) -> list[StoredMessage]:
    """Newest first."""
    messages = [message for asset in reversed(_sessions(view, session)) for message in messages_in(asset)]
    in_period = [message for message in messages if period.holds(message.time)]
    return sorted(in_period, key=lambda message: message.time)[::-1]


def search(view: View, query: str, limit: int, session: str, period: Period) -> list[StoredMessage]:
    scope = _SESSIONS
    if session:
        scope = replace(scope, paths=[asset.path for asset in _sessions(view, session)])
        if not scope.paths:
            return []
    # Some hits will be tool calls, out of the period, or further pieces of one long message.
    for wanted in (limit, limits.HITS):
        hits = find(view, Options(scope, wanted), query)
        found: dict[str, StoredMessage] = {}
        assets = {path: view.find(path) for path in {hit.path for hit in hits}}  # None if it has just been deleted
        for hit in hits:
            asset = assets[hit.path]
            message = _message_at(asset, hit.line) if asset else None
            if asset and message and message.is_work and message not in messages_in(asset):
                continue
            if message and period.holds(message.time):
                found.setdefault(message.id, replace(message, score=hit.score, notes=hit.notes))
        if len(found) >= limit or len(hits) < wanted:
            break
    return list(found.values())[:limit]


def delete(view: View, assets: list[Asset], ids: Collection[str], whole: Collection[str]) -> int:
    """Delete these messages, and these conversations whole. Their ids may be used again, and their atoms stay."""
    wanted, named = set(ids), {redact(session) for session in whole}
    count = 0
    with view.workspace.change("Delete messages") as change:
        for asset in assets:
            is_whole = session_of(asset) in named
            deleted = [message for message in messages_in(asset) if is_whole or message.id in wanted]
            anchors = {message.anchor for message in deleted + _copies(asset, deleted)}
            if is_whole:
                change.delete(asset.path)
            elif anchors:
                head, *blocks = _BEFORE_HEADING.split(change.source(asset.path))
                kept = [block for block in blocks if block.split(" ", 2)[1] not in anchors]
                change.rewrite(asset.path, "".join([head, *kept]))
            if anchors:
                _remove_citations(view, change, asset.path, anchors)
            count += len(deleted)
    return count


def messages_in(asset: Asset) -> list[StoredMessage]:
    """A client may send a turn twice: by itself, and as work with its tool calls. The second is left out."""
    messages = list(_parse(asset, asset.text))
    said = _said_in(messages)
    return [message for message in messages if not _is_copy(message, said)]


def session_of(asset: Asset) -> str:
    return str(asset.fields.get("session", asset.name))


def _copies(asset: Asset, originals: list[StoredMessage]) -> list[StoredMessage]:
    said = _said_in(originals)
    return [message for message in _parse(asset, asset.text) if _is_copy(message, said)] if said else []


def _said_in(messages: list[StoredMessage]) -> set[tuple[str, str]]:
    return {(message.role, message.text) for message in messages if not message.is_work}


def _is_copy(message: StoredMessage, said: set[tuple[str, str]]) -> bool:
    return message.is_work and (message.role, message.text) in said


def _sessions(view: View, session: str) -> list[Asset]:
    if not session:
        return view.assets(_SESSIONS)
    return view.sessions_with_id(redact(session))


def _message_at(asset: Asset, line: int) -> StoredMessage | None:
    """Only this one message is parsed, since a conversation may hold thousands."""
    text = asset.text
    at = len(text) - len(text.split("\n", line - asset.line)[-1])
    return next(_parse(asset, sessions.message_at(text, at)), None)


def _parse(asset: Asset, text: str) -> Iterator[StoredMessage]:
    for turn in sessions.whole_messages(sessions.parse(text)):
        message = turn.message
        if message.role != "tool":
            name = message.id if _OWN_ID.fullmatch(message.id) else f"msg-{digest(asset.id, turn.anchor, length=12)}"
            time = _first_time(message.timestamp, asset.date)
            place = (session_of(asset), asset.task, turn.anchor)
            yield StoredMessage(name, message.role, message.text, time, *place, is_work=message.id.startswith(WORK_ID))


def _first_time(*spellings: str) -> datetime:
    for spelling in spellings:
        with suppress(ValueError):
            moment = datetime.fromisoformat(spelling)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return datetime.fromtimestamp(0, UTC)


def _remove_citations(view: View, change: Change, path: str, anchors: set[str]) -> None:
    """A later message may take a deleted one's anchor, and must not pass for an atom's source."""
    gone = {f"{path}#{anchor}" for anchor in anchors}
    for derived in view.citing(path):
        if gone & set(derived.sources) and not derived.team and not derived.problem:
            change.edit(derived.path, {"sources": [name for name in derived.sources if name not in gone] or None})
