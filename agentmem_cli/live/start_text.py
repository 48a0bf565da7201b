"""What an agent reads first: where it was, then its loadout, then the last two days."""

import re
from datetime import date, timedelta

from agentmem_cli.capture import daily
from agentmem_cli.index.view import Scope, View
from agentmem_cli.loadout.items import nested
from agentmem_cli.loadout.render import budget_of, last_lines, render
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import defused, fenced
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import clip_tokens, count_tokens

_FLUSH_NOTE = re.compile(r"### \d\d:\d\d Flush \d++, ")
SNAPSHOT_SHARE = 0.4
LOGS_SHARE = 0.25  # kept for the logs, if they need it


def wake(view: View, budget: int | None = None, conversation: str = "") -> str:
    """With `conversation`, its own snapshot is preferred to the latest."""
    budget = view.workspace.config.budgets["wake"] if budget is None else budget
    room = budget - count_tokens(fenced("")) - 2
    snapshot = _snapshot_section(latest_snapshot(view, conversation), int(room * SNAPSHOT_SHARE))
    room -= count_tokens(snapshot)
    logs = _recent_logs(view)
    reserved = min(int(room * LOGS_SHARE), sum(count_tokens(text) + 40 for _, text in logs))
    loadout = render(view, min(budget_of(view), room - reserved + count_tokens(fenced("")))).body
    sections = [snapshot, loadout, _logs_section(logs, room - count_tokens(loadout))]
    return fenced("\n\n".join(filter(None, sections))) if any(sections) else ""


def latest_snapshot(view: View, conversation: str = "") -> Asset | None:
    def rank(snapshot: Asset) -> tuple[bool, str, bool]:
        is_own = bool(conversation) and str(snapshot.fields.get("session")) == conversation
        return is_own, str(snapshot.fields.get("updated") or snapshot.date), snapshot.path == layout.SNAPSHOT

    mine = [asset for asset in view.assets(Scope(kinds=["snapshot"])) if not asset.team]
    best = max(mine, key=rank, default=None)
    # A person or the kit may have written the shared file by hand, with no time on it.
    by_hand = next((asset for asset in mine if asset.path == layout.SNAPSHOT and not asset.fields), None)
    return by_hand if best and by_hand and not rank(best)[0] else best


def _snapshot_section(snapshot: Asset | None, tokens: int) -> str:
    if snapshot is None or _is_unfilled(snapshot.text):
        return ""
    text = defused(nested(filled_in(snapshot.text.strip().removeprefix("# Context Snapshot")), 1))
    section, rest = f"## Where you were\n{text}", f"\n[… the rest is in {defused(snapshot.path)}]"
    if count_tokens(section) > tokens:
        start = clip_tokens(section, tokens - count_tokens(rest))
        section = start + rest if "\n" in start else ""
    return section if text else ""


def _is_unfilled(text: str) -> bool:
    """The kit's installer copies its blank template to where the snapshot goes."""
    return any("last updated" in line.lower() and ("YYYY" in line or "[" in line) for line in text.split("\n")[:10])


def _recent_logs(view: View) -> list[tuple[str, str]]:
    """Each entry of yesterday and today with its day, oldest first."""
    scope = Scope(kinds=["daily"], since=str(date.today() - timedelta(1)), until=str(date.today()))
    return [
        (log.date, defused(text if text.startswith("### ") else nested(text)))
        for log in sorted(view.assets(scope), key=lambda log: (log.date, log.path))
        for entry in daily.entries(log.text)
        if not view.project or entry.project in ("", view.project)
        if (text := _gist(entry))
    ]


def _gist(entry: daily.Entry) -> str:
    if _FLUSH_NOTE.match(entry.text):
        return ""
    noise = ("- **When:**", "- **Project:**", "- **Tags:** #flush")
    text = "\n".join(line for line in entry.text.split("\n") if line.strip() and not line.startswith(noise))
    return text if text.startswith("### ") or filled_in(text) else ""


def _logs_section(logs: list[tuple[str, str]], tokens: int) -> str:
    """The newest lines are the ones kept: a correction comes after what it corrects."""
    days = sorted({day for day, _ in logs})
    lines = [(day, line) for day, text in logs for line in text.split("\n")]
    note = f"[{len(lines)} earlier lines left out: `agentmem show {days[0]}`]" if days else ""
    overhead = count_tokens(note) + len(days) * count_tokens("## Log of 0000-00-00\n\n") + 2
    kept = lines[len(lines) - len(last_lines([line for _, line in lines], tokens - overhead)) :]
    if not lines or tokens < overhead:
        return ""
    sections = [
        "\n".join([f"## Log of {day}", *written])
        for day in days
        if (written := [line for on, line in kept if on == day])
    ]
    left_out = [note.replace(str(len(lines)), str(len(lines) - len(kept)), 1)] if len(kept) < len(lines) else []
    return "\n\n".join([*left_out, *sections])
