"""What agents were given and what it cost, and the fix for each thing that the user had to repeat."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from starlette.responses import Response

from agentmem_cli.errors import UsageError
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.recall import usage_log

PERIODS = (7, 30, 90)  # days
DEFAULT_PERIOD = 30
ROWS = 10

# The parts of a day's bar, from the bottom up.
SERIES = {
    "At the start": (usage_log.START,),
    "With a prompt": (usage_log.PROMPT,),
    "At a command or edit": (usage_log.ACTION, usage_log.FAILURE, usage_log.GUARD),
}


class Segment(NamedTuple):
    series: str
    tokens: int
    top: float  # in percent of the chart's height, as is `height`
    height: float


class Bar(NamedTuple):
    day: str
    segments: list[Segment]

    @property
    def tokens(self) -> int:
        return sum(segment.tokens for segment in self.segments)


def overview(request: PageRequest) -> Response:
    days = request.number("days") if request.number("days") in PERIODS else DEFAULT_PERIOD
    first_day = date.today() - timedelta(days - 1)
    usage = request.memory.usage(since=first_day, all_projects=True)
    return request.page(
        "usage",
        here="usage",
        usage=usage,
        days=days,
        periods=PERIODS,
        series=list(SERIES),
        bars=_bars(usage.tokens_by_day(), first_day, days),
        repeats=request.paged(usage.repeats, ROWS, "repeats"),
        stops=request.paged(usage.stops, ROWS, "stops"),
        most=request.paged([memory for memory in usage.memories if memory.given], ROWS, "most"),
        never=request.paged([memory for memory in usage.memories if not memory.given], ROWS, "never"),
        conversations=request.paged(usage.conversations, ROWS),
    )


def conversation(request: PageRequest) -> Response:
    found = request.memory.usage(all_projects=True).conversation(request.name)
    return request.page("usage-conversation", here="usage", conversation=found)


def pin(request: PageRequest) -> Response:
    request.memory.edit(request.name, fields={"pinned": True})
    return request.redirect(request.back or "/usage", "Pinned. Every conversation now starts with it.")


def set_trigger(request: PageRequest) -> Response:
    """With `guard`, the user is also asked first. Only a rule can guard, so that approves a note."""
    memory = request.memory.at(request.memory.workspace.checkout)  # a browser is in no folder, so `./` is the top
    commands, paths = _lines(request.text("commands")), _lines(request.text("paths"))
    if not commands and not paths:
        raise UsageError("give a command pattern or a path")
    if request.text("guard"):
        memory.edit(request.name, commands=commands, paths=paths, guard="ask")
        done = "It is a guard now. You are asked before such a command or edit."
    else:
        memory.edit(request.name, commands=commands, paths=paths)
        done = "Saved. An agent now gets it at such a command or edit."
    return request.redirect(request.back or "/usage", done)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _bars(tokens_by_day: dict[str, Counter[str]], first_day: date, days: int) -> list[Bar]:
    """One for every day of the period. The fullest day reaches the top."""
    most = max((tokens.total() for tokens in tokens_by_day.values()), default=0) or 1
    bars = []
    for offset in range(days):
        day = str(first_day + timedelta(offset))
        segments, top = [], 100.0
        for series, moments in SERIES.items():
            tokens = sum(tokens_by_day.get(day, Counter())[moment] for moment in moments)
            height = 100 * tokens / most
            top -= height
            segments.append(Segment(series, tokens, round(top, 2), round(height, 2)))
        bars.append(Bar(day, segments))
    return bars
