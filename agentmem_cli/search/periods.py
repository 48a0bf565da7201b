"""Time as a question speaks of it: "yesterday", "last week", "in March", "on 3 May 2026"."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from agentmem_cli.workspace.dates import MONTHS, month_number, spelled_dates

_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "few": 3}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNT, _UNIT, _MONTH = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})", "(day|week|month|year)", f"({'|'.join(MONTHS)})"
_YEAR = r"((?:19|20)\d\d)"
_TIME_WORDS = (*MONTHS, *_DAYS, "morning", "night")  # "day" is in "yesterday" and in each weekday


class Period(NamedTuple):
    first: date
    last: date
    span: tuple[int, int]  # the words that named it
    yearly: bool = False  # "in March" is any March

    def days_from(self, day: str) -> int:
        """How far an ISO date lies outside: positive after the period, negative before it, 0 within."""
        moment, first, last = date.fromisoformat(day), self.first, self.last
        if self.yearly:
            first, last = _month(moment.year, first.month)
        return max((moment - last).days, 0) or min((moment - first).days, 0)


def find_period(text: str, today: date) -> Period | None:
    # Most queries name no time, and compiling the patterns below takes longer than a search.
    if not any(map(str.isdigit, text)) and not any(word in text.lower() for word in _TIME_WORDS):
        return None
    for day, span in spelled_dates(text):
        if "." not in text[slice(*span)]:  # 2026.4.10 is far more often a version
            return Period(day, day, span)
    if found := re.search(rf"\b(?:(?:in|during|of) )?{_MONTH},? (?:of )?{_YEAR}\b", text, re.I):
        return Period(*_month(int(found[2]), month_number(found[1])), found.span())
    if found := re.search(rf"\b(?:in|during|last|this|of|early|late) {_MONTH}\b", text, re.I):
        month = month_number(found[1])
        year = today.year - 1 if month > today.month else today.year
        return Period(*_month(year, month), found.span(), yearly=True)
    if found := re.search(rf"\b(?:in|during|of) {_YEAR}\b(?![.\-/]\d)", text, re.I):
        return Period(date(int(found[1]), 1, 1), date(int(found[1]), 12, 31), found.span())
    return _relative(text, today)


def _relative(text: str, today: date) -> Period | None:
    if found := re.search(r"\b(?:(today|this morning)|yesterday|last night)\b", text, re.I):
        day = today - timedelta(0 if found[1] else 1)
        return Period(day, day, found.span())
    if found := re.search(rf"\b(?:last|past) {_COUNT} {_UNIT}s\b|\bpast {_UNIT}\b", text, re.I):
        return Period(today - _length(found[1] or "a", found[2] or found[3]), today, found.span())
    if found := re.search(rf"\b{_COUNT} {_UNIT}s? ago\b", text, re.I):
        day, slack = today - _length(found[1], found[2]), timedelta(_DAYS[found[2].lower()] // 2)
        return Period(day - slack, day + slack, found.span())
    if found := re.search(r"\b(last|this) (week|month|year)\b", text, re.I):
        first, last = _around(today, found[2].lower())
        if found[1].lower() == "last":
            first, last = _around(first - timedelta(1), found[2].lower())
        return Period(first, last, found.span())
    if found := re.search(rf"\b(?:last|on) ({'|'.join(_WEEKDAYS)})\b", text, re.I):
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(found[1].lower()) - 1) % 7 + 1)
        return Period(day, day, found.span())
    return None


def _length(count: str, unit: str) -> timedelta:
    return timedelta((_COUNTS.get(count.lower()) or int(count)) * _DAYS[unit.lower()])


def _around(day: date, unit: str) -> tuple[date, date]:
    if unit == "week":
        return day - timedelta(day.weekday()), day + timedelta(6 - day.weekday())
    return _month(day.year, day.month) if unit == "month" else (date(day.year, 1, 1), date(day.year, 12, 31))


def _month(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
