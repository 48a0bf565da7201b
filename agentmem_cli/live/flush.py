"""The flush: a snapshot to come back to, and the log of what was done since the last one."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from agentmem_cli.capture import daily, sessions
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.live import conversations, snapshots
from agentmem_cli.live.snapshots import Episode, Snapshot
from agentmem_cli.workspace import assets, frontmatter, layout, ledger, templates, versions
from agentmem_cli.workspace.actor import Actor, storable
from agentmem_cli.workspace.text import digest, one_line

if TYPE_CHECKING:
    from agentmem_cli.workspace.change import Change

MOST_EVENTS = 20


@dataclass(frozen=True)
class Flushed:
    conversation: str = ""
    snapshot: str = ""  # these three are paths, and empty where there was nothing to write
    session: str = ""
    log: str = ""
    events: int = 0  # the entries that the log gained, beside the note of the flush


def flush(actor: Actor, conversation: Conversation, stated: Snapshot, reason: str, if_worked: bool = False) -> Flushed:
    """The conversation's messages are stored already. With `if_worked`, one that was only talk is left alone."""
    with actor.workspace.change("") as change:
        parts = sessions.files_of(change, actor.viewer, conversation.id) if conversation.id else []
        session, turns = "".join(parts[-1:]), _turns(change, parts[-2:])
        if session:  # a conversation stays its own project's, wherever the flush is run from
            actor = replace(actor, project=str(_fields(change, session).get("project") or ""))
        path, last = _path_of(actor, conversation.id), max(turns, default=0)
        before = _fields(change, path)
        logged, flushes = _number(before.get("logged")), _number(before.get("flushes")) + 1
        work = [event for event in snapshots.episodes(_after(turns, logged)) if event.commands or event.files]
        if not stated.filled() and (last <= logged or (if_worked and not work and not before)):
            return Flushed(conversation.id, path if before else "", session)

        found = replace(snapshots.read(_after(turns, 0)), subagents=list(map(storable, conversation.subagents)))
        stated, since = _stated_so_far(conversation.id, _storable(stated), last)
        snapshot = snapshots.with_stated(found, stated, not any(map(snapshots.is_request, _after(turns, since))))
        progress: dict[str, object] = {
            "session": conversation.id,
            "sources": parts[-1:],
            "logged": last,
            "flushes": flushes,
        }
        for target in [path, layout.SNAPSHOT] if _may_write_shared(change, actor) else [path]:
            _write(change, actor, target, snapshot, progress)
        for event in work[-MOST_EVENTS:]:
            _log(actor, event)
        log = daily.log(actor, f"Flush {flushes}, {reason}", outcome=f"snapshot in {path}", tags=["flush"])
        change.message = f"Flush: {one_line(snapshot.focus) or reason}"
    return Flushed(conversation.id, path, session, log, min(len(work), MOST_EVENTS))


def _turns(change: "Change", paths: list[str]) -> dict[int, Message]:
    forgotten = ledger.forgotten(change.workspace.root)
    texts = (ledger.masked(change.read(path) or "", forgotten) for path in paths)
    return {turn.number: turn.message for text in texts for turn in sessions.parse(text)}


def _after(turns: dict[int, Message], last_seen: int) -> list[Message]:
    return [message for number, message in turns.items() if number > last_seen]


def _path_of(actor: Actor, conversation: str) -> str:
    known_as = conversation or f"by-hand-{digest(actor.project, length=8)}"
    return f"{layout.FOLDERS['snapshot']}/{sessions.file_name(known_as, actor.viewer, actor.workspace.owner)}.md"


def _fields(change: "Change", path: str) -> dict[str, object]:
    return frontmatter.read(change.read(path) or "", path).fields


def _number(value: object) -> int:
    return int(str(value)) if str(value).isdecimal() else 0


def _storable(stated: Snapshot) -> Snapshot:
    cleaned = {
        name: storable(value) if isinstance(value, str) else list(filter(None, map(storable, value)))
        for name, value in stated.filled().items()
    }
    return Snapshot(**cleaned)


def _stated_so_far(conversation: str, stated: Snapshot, position: int) -> tuple[Snapshot, int]:
    """What the agent has said of itself, and at which message, so that a later flush by a hook keeps it."""
    state = conversations.state_of(conversation)
    earlier = Snapshot(**state.get("stated", {}))
    if not stated.filled():
        return earlier, state.get("stated_at", 0)
    stated = replace(stated, decisions=[*earlier.decisions, *stated.decisions], notes=stated.notes or earlier.notes)
    conversations.update(conversation, stated=stated.filled(), stated_at=position)
    return stated, position


def _write(change: "Change", actor: Actor, path: str, snapshot: Snapshot, progress: dict[str, object]) -> None:
    now, before = datetime.now(UTC), change.read(path) or ""
    body = templates.render(
        actor.workspace.root, "snapshot", updated=f"{now.astimezone():%Y-%m-%d %H:%M}", **snapshot.sections()
    )
    asset_id = str(_fields(change, path).get("id") or assets.new_id("snapshot"))
    more = {"version": (versions.version_of(before) or 0) + 1, "updated": now.isoformat(timespec="milliseconds")}
    change.write(path, frontmatter.compose(actor.new_fields(asset_id, "snapshot", **more | progress), body))


def _may_write_shared(change: "Change", actor: Actor) -> bool:
    """Never for a named agent. A project's text goes there under that project's name, and over no one's own words."""
    if actor.viewer.named_agent or actor.viewer.user != actor.workspace.owner:
        return False
    return not actor.project or change.read(layout.SNAPSHOT) is None or "flushes" in _fields(change, layout.SNAPSHOT)


def _log(actor: Actor, event: Episode) -> None:
    title = one_line(event.request, daily.TITLE_WIDTH) or "Went on with the last request"
    changed = [f"Changed {', '.join(event.files)}."] if event.files else []
    outcome = " ".join([one_line(event.outcome, 2 * snapshots.WIDTH), *changed])
    daily.log(actor, title, how=event.commands, outcome=outcome, tags=["flush"])
