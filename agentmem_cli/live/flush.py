"""The flush: a snapshot to come back to, and the log of what was done since the last one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from agentmem_cli.capture import daily, requests, sessions
from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.live import conversations, snapshots
from agentmem_cli.live.snapshots import Episode, Snapshot
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, ledger, templates, versions
from agentmem_cli.workspace.actor import Actor, storable, storable_among
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.text import digest, one_line
from agentmem_cli.workspace.worktrees import Worktree, worktree_at

MOST_EPISODES = 20


@dataclass(frozen=True)
class Flushed:
    conversation: str = ""
    snapshot: str = ""  # these three are paths, and empty where there was nothing to write
    session: str = ""
    log: str = ""
    events: int = 0  # the entries that the log gained, beside the note of the flush


def flush(
    actor: Actor, conversation: Conversation, stated: Snapshot, reason: str, here: Worktree, if_worked: bool = False
) -> Flushed:
    """The conversation's messages are stored already. With `if_worked`, one that was only talk is left alone."""
    with actor.workspace.change("") as change:
        parts = sessions.files_of(change, actor.viewer, conversation.id) if conversation.id else []
        session = parts[-1] if parts else ""
        if session:  # a conversation stays its own project's, wherever the flush is run from
            project = str(_fields(change, session).get("project") or "")
            here = _worktree_of(_fields(change, session), here if project == actor.project else Worktree())
            actor = replace(actor, project=project)
        messages = _numbered_messages(change, parts[-2:])
        last = max(messages, default=0)
        path = _path_of(actor, conversation.id, here)
        before = _fields(change, path)
        logged = _number(before.get("logged"))
        work = [episode for episode in snapshots.episodes(_after(messages, logged)) if episode.has_work]
        is_only_talk = not work and not before
        if not stated.filled() and (last <= logged or (if_worked and is_only_talk)):
            return Flushed(conversation.id, path if before else "", session)

        snapshot = _snapshot(conversation, messages, stated)
        when = datetime.now(UTC) if stated.filled() else _time_of_flush(messages[last])
        flushes = _number(before.get("flushes")) + 1
        progress = {"session": conversation.id, "sources": parts[-1:], "logged": last, "flushes": flushes}
        progress |= {"branch": here.branch, "worktree": here.path}
        _write(change, actor, path, snapshot, when, progress)
        if _may_write_shared(change, actor, when):
            _write(change, actor, layout.SNAPSHOT, snapshot, when, progress)
        work = work[-MOST_EPISODES:]
        for episode in work:
            _log(actor, episode)
        log = daily.log(actor, f"Flush {flushes}, {reason}", outcome=f"snapshot in {path}", tags=["flush"], when=when)
        change.message = f"Flush: {one_line(snapshot.focus) or reason}"
    return Flushed(conversation.id, path, session, log, len(work))


def _numbered_messages(change: Change, paths: list[str]) -> dict[int, Message]:
    forgotten = ledger.forgotten(change.workspace.root)
    texts = (ledger.masked(change.read(path) or "", forgotten) for path in paths)
    turns = [turn for text in texts for turn in sessions.parse(text) if not turn.message.abandoned]
    # Of a message in several parts, the longest in the person's own words comes last, and so stands for it.
    turns.sort(key=lambda turn: (turn.number, turn.message.is_own_words, len(turn.written)))
    return {turn.number: turn.message for turn in turns}


def _after(messages: dict[int, Message], last_seen: int) -> list[Message]:
    return [message for number, message in messages.items() if number > last_seen]


def _snapshot(conversation: Conversation, messages: dict[int, Message], stated: Snapshot) -> Snapshot:
    found = snapshots.read(list(messages.values()))
    found = replace(found, subagents=[storable(task) for task in conversation.subagents])
    stated, stated_at = _stated_so_far(conversation.id, _storable(stated), max(messages, default=0))
    was_asked_since = any(map(requests.is_request, _after(messages, stated_at)))
    return snapshots.with_stated(found, stated, is_current=not was_asked_since)


def _time_of(timestamp: str) -> datetime:
    """Now stands in for a time that is missing or lies ahead."""
    try:
        return min(datetime.fromisoformat(timestamp).astimezone(UTC), datetime.now(UTC))
    except (ValueError, OverflowError):
        return datetime.now(UTC)


def _time_of_flush(last: Message) -> datetime:
    """A conversation that ended on an earlier day is no news of today."""
    ended = _time_of(last.timestamp)
    return ended if ended.astimezone().date() < date.today() else datetime.now(UTC)


def _worktree_of(session: Mapping[str, object], here: Worktree) -> Worktree:
    """Where a stored conversation took place. It is taken to be `here` if its transcript does not say."""
    folder, branch = str(session.get("folder") or ""), str(session.get("branch") or "")
    there = worktree_at(Path(folder)) if os.path.isabs(folder) else here
    if branch == "HEAD":  # Claude Code's word for none
        branch = ""
    return Worktree(there.path, branch or there.branch)


def _path_of(actor: Actor, conversation: str, here: Worktree) -> str:
    known_as = conversation or f"by-hand-{digest(actor.project, *filter(None, here), length=8)}"
    return f"{kinds.FOLDERS['snapshot']}/{sessions.file_name(known_as, actor.viewer, actor.workspace.owner)}.md"


def _fields(change: Change, path: str) -> dict[str, object]:
    return frontmatter.read(change.read(path) or "", path).fields


def _number(value: object) -> int:
    return int(str(value)) if str(value).isdecimal() else 0


def _storable(stated: Snapshot) -> Snapshot:
    cleaned = stated.filled()
    clean = storable_among(value if name == "focus" else "\n".join(value) for name, value in cleaned.items())
    for name, value in cleaned.items():
        cleaned[name] = clean(value) if name == "focus" else list(filter(None, map(clean, value)))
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


def _write(
    change: Change, actor: Actor, path: str, snapshot: Snapshot, when: datetime, progress: Mapping[str, object]
) -> None:
    local = when.astimezone()
    body = templates.render(actor.workspace.root, "snapshot", updated=f"{local:%Y-%m-%d %H:%M}", **snapshot.sections())
    fields = actor.new_fields(
        str(_fields(change, path).get("id") or assets.new_id("snapshot")),
        "snapshot",
        version=(versions.version_of(change.read(path) or "") or 0) + 1,
        date=f"{local:%Y-%m-%d}",
        updated=when.isoformat(timespec="milliseconds"),
        **progress,
    )
    change.write(path, frontmatter.compose(fields, body))


def _may_write_shared(change: Change, actor: Actor, when: datetime) -> bool:
    """Never for a named agent, or over a later snapshot. A project's flush leaves a person's own words there."""
    if actor.viewer.named_agent or actor.viewer.user != actor.workspace.owner:
        return False
    if change.read(layout.SNAPSHOT) is None:
        return True
    shared = _fields(change, layout.SNAPSHOT)
    if "flushes" not in shared:
        return not actor.project
    return str(shared.get("date")) <= f"{when.astimezone():%Y-%m-%d}"


def _log(actor: Actor, episode: Episode) -> None:
    title = one_line(episode.request, daily.TITLE_WIDTH) or "Went on with the last request"
    outcome = one_line(episode.outcome, 2 * snapshots.WIDTH)
    if episode.files:
        outcome += f" Changed {', '.join(episode.files)}."
    daily.log(actor, title, how=episode.commands, outcome=outcome, tags=["flush"], when=_time_of(episode.timestamp))
