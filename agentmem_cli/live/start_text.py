"""What an agent reads first: its rules and notes, then where it was, then the last two days."""

from datetime import date, timedelta
from typing import NamedTuple

from agentmem_cli.capture import daily
from agentmem_cli.index.view import Scope, View
from agentmem_cli.live.recent_work import RecentWork
from agentmem_cli.loadout.already_given import fingerprints, is_repeat
from agentmem_cli.loadout.candidates import Circumstances
from agentmem_cli.loadout.render import budget_of, lines_within, render
from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.fence import defused, fenced
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import clip_tokens, count_tokens

SNAPSHOT_SHARE = 0.4
LOGS_SHARE = 0.25  # kept for the logs and for other work, if they need it
LOG_HEADING_TOKENS = 40

_SNAPSHOT_HEADING = "## Where you were\nA record of earlier work, and no request."
_SNAPSHOT_REASON = "where the work stood"
_OTHER_WORK_HEADING = "## Other recent work\nOther conversations did this. It is not yours to carry on unasked."
_FLUSH_TAGS = "- **Tags:** #flush"
_BOOKKEEPING = ("- **When:**", "- **Project:**")


class StartText(NamedTuple):
    text: str
    reasons: dict[str, str]  # why each memory is in it, by id
    is_partial: bool  # whether any atom was left out


class LogLine(NamedTuple):
    day: str
    text: str


def start_text(view: View, budget: int, circumstances: Circumstances, work: RecentWork) -> StartText:
    fence_tokens = count_tokens(fenced("", notice="")) + 1
    room = budget - fence_tokens - 3
    snapshot = _snapshot_section(work.snapshot, int(room * SNAPSHOT_SHARE))
    room -= count_tokens(snapshot)
    other_work = _other_work_section(work.others, int(room * LOGS_SHARE))
    room -= count_tokens(other_work)

    logs = _recent_logs(view)
    needed_by_logs = sum(count_tokens(line.text + "\n") for line in logs) + (LOG_HEADING_TOKENS if logs else 0)
    room_for_loadout = room - min(int(room * LOGS_SHARE), needed_by_logs) + fence_tokens
    loadout = render(view, min(budget_of(view), room_for_loadout), circumstances=circumstances)

    given = fingerprints(loadout.body)
    snapshot = filled_in("\n".join(line for line in snapshot.split("\n") if not _repeats_a_bullet(line, given)))
    logs = [line for line in logs if not _repeats_a_bullet(line.text, given)]
    sections = [loadout.body, snapshot, other_work, _logs_section(logs, room - count_tokens(loadout.body))]
    reasons = loadout.reasons
    if snapshot and work.snapshot:
        reasons[work.snapshot.id] = _SNAPSHOT_REASON
    text = "\n\n".join(filter(None, sections))
    return StartText(fenced(text, notice="") if text else "", reasons, loadout.left_out > 0)


def snapshot_text(work: RecentWork, budget: int) -> StartText:
    snapshot = _snapshot_section(work.snapshot, int(budget * SNAPSHOT_SHARE))
    if not snapshot or not work.snapshot:
        return StartText("", {}, False)
    return StartText(fenced(snapshot, notice=""), {work.snapshot.id: _SNAPSHOT_REASON}, False)


def _repeats_a_bullet(line: str, given: set[str]) -> bool:
    return line.startswith("- ") and is_repeat(line, given)


def _snapshot_section(snapshot: Asset | None, tokens: int) -> str:
    if snapshot is None or _is_blank_template(snapshot.text):
        return ""
    written = filled_in(snapshot.text.strip().removeprefix("# Context Snapshot"))
    if not written:
        return ""
    section = f"{_SNAPSHOT_HEADING}\n{defused(markdown.demote_headings(written, 1))}"
    if count_tokens(section) <= tokens:
        return section
    rest = f"\n[… the rest is in {defused(snapshot.path)}]"
    start = clip_tokens(section, tokens - count_tokens(rest))
    return start + rest if len(start) > len(_SNAPSHOT_HEADING) + 1 else ""


def _is_blank_template(text: str) -> bool:
    """agent-memory-kit's installer copies its blank template to where the snapshot goes."""
    return any("last updated" in line.lower() and ("YYYY" in line or "[" in line) for line in text.split("\n")[:10])


def _other_work_section(others: list[str], tokens: int) -> str:
    lines = [_OTHER_WORK_HEADING, *map(defused, others)]
    count = lines_within(lines, tokens)
    return "\n".join(lines[:count]) if count > 1 else ""


def _recent_logs(view: View) -> list[LogLine]:
    """The lines of yesterday's and today's entries, oldest first."""
    scope = Scope(kinds=["daily"], since=str(date.today() - timedelta(1)), until=str(date.today()))
    lines = []
    for log in sorted(view.assets(scope), key=lambda log: (log.date, log.path)):
        for entry in daily.entries(log.text):
            if not view.project or view.workspace.present_name(entry.project) in ("", view.project):
                lines += [LogLine(log.date, line) for line in defused(_gist(entry)).splitlines()]
    return lines


def _gist(entry: daily.Entry) -> str:
    """What a flush logged is left out: it is raw conversation, perhaps on another branch."""
    lines = entry.text.split("\n")
    if any(line.rstrip() == _FLUSH_TAGS for line in lines):
        return ""
    text = "\n".join(line for line in lines if line.strip() and not line.startswith(_BOOKKEEPING))
    if text.startswith("### "):
        return text
    return markdown.demote_headings(text, 2) if filled_in(text) else ""


def _logs_section(lines: list[LogLine], tokens: int) -> str:
    """The newest lines are the ones kept: a correction comes after what it corrects."""
    if not lines:
        return ""
    days = sorted({line.day for line in lines})
    tokens -= count_tokens(_left_out_note(len(lines), days[0])) + 2
    tokens -= sum(count_tokens(f"## Log of {day}\n\n") for day in days)
    if tokens < 0:
        return ""
    left_out = len(lines) - lines_within((line.text for line in reversed(lines)), tokens)
    sections = [_left_out_note(left_out, days[0])] if left_out else []
    for day in days:
        kept = [line.text for line in lines[left_out:] if line.day == day]
        if kept:
            sections.append("\n".join([f"## Log of {day}", *kept]))
    return "\n\n".join(sections)


def _left_out_note(count: int, day: str) -> str:
    return f"[{count} earlier lines left out: `agentmem show {day}`]"
