"""Dates as they are spelled in names, headings, frontmatter and options. A file's mtime is never one."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

from agentmem_cli.errors import UsageError

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905

_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_SPELLINGS = (
    rf"{_YEAR}(?P<gap>[-/._])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)",
    rf"{_YEAR}\s?[年년]\s?(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)",
    rf"{_YEAR}-?W(?P<week>\d\d)",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
    rf"\b{_MONTH}[ -]{_DAY},?[ -]{_YEAR}",
    rf"{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
)
_HAS_YEAR = re.compile(_YEAR)
_SPAN = re.compile(r"(\d{1,4}) ?(d|w|m|y)(?:ays?|eeks?|onths?|ears?)?(?: ago)?")
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_NAMED_SPANS = {"today": "0d", "yesterday": "1d"}
_MOST_DAYS = 365_000  # more could reach before the year 1


def spelled_dates(text: str, day_first: bool | None = None) -> Iterator[tuple[date, tuple[int, int]]]:
    """Each full date in the text, with its span. `3/4/2026` counts only if `day_first` says how to read it."""
    if not _HAS_YEAR.search(text):
        return
    for spelling in _SPELLINGS:
        for match in re.finditer(rf"(?<!\d){spelling}(?!\d)", text, re.I):
            try:
                yield _date_of(match.groupdict(), day_first), match.span()
            except ValueError:
                continue


def _date_of(parts: dict[str, str], day_first: bool | None) -> date:
    """Raises ValueError if there is no such day, or if it could be either of two."""
    year = int(parts["year"])
    if "week" in parts:
        return date.fromisocalendar(year, int(parts["week"]), 1)
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if max(first, second) > 12 or first == second:
            day_first = first > 12
        if day_first is None:
            raise ValueError("either number could be the month")
        return date(year, second, first) if day_first else date(year, first, second)
    month = parts["month"]
    return date(year, int(month) if month.isdigit() else month_number(month), int(parts["day"]))


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


@lru_cache(maxsize=256)
def find_date(text: str, day_first: bool | None = None) -> str:
    """The first date in the text in ISO form, or "" if there is none."""
    return next((found.isoformat() for found, _ in spelled_dates(text, day_first)), "")


def writes_day_first(text: str) -> bool | None:
    """How a file means `3/4/2026`, if its other dates give that away."""
    if not re.search(r"[-/]\d{4}", text):
        return None
    pairs = [(int(a), int(b)) for a, b in re.findall(r"(?<!\d)(\d\d?)[-/](\d\d?)[-/]\d{4}", text)]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_day(value: str | date | None) -> str:
    """An option such as `--since`, in ISO form: a date, `today`, `yesterday`, or a span back such as `7d`."""
    if not isinstance(value, str):
        return value.isoformat()[:10] if value else ""
    text = value.strip().lower()
    if span := _SPAN.fullmatch(_NAMED_SPANS.get(text, text)):
        days = min(int(span[1]) * _DAYS_IN[span[2]], _MOST_DAYS)
        return (date.today() - timedelta(days)).isoformat()
    if text and not find_date(text):
        raise UsageError(f"{value!r} is not a date: write 2026-02-03, today, yesterday, or a span such as 7d, 2w or 3m")
    return find_date(text)


def today() -> str:
    return date.today().isoformat()
