"""Ranking signals: the factors by which a candidate's evidence is multiplied.

To add one, write a function that gives its factor, or None where it has nothing to say, and list it in `SIGNALS`.
`search --explain` shows it under the function's name.
"""

import re
from datetime import date
from typing import NamedTuple

from agentmem_cli.search.candidates import Candidate
from agentmem_cli.search.query import Query, folded

KIND_FACTORS = {
    "atom": 1.8,
    "document": 1.15,
    "procedure": 1.15,
    "skill": 1.15,
    "snapshot": 0.8,
    "scenario": 0.7,
    "loadout": 0.5,
}
ROLE_FACTORS = {"assistant": 0.9, "tool": 0.7}
BOILERPLATE = 0.5
HALF_LIFE_DAYS = 60
REPORTED_WITHIN_DAYS = 14


class Context(NamedTuple):
    query: Query
    speakers: set[str]  # the query's terms that name someone who speaks in a conversation
    newest: str  # the latest date among the candidates


def layer(candidate: Candidate, _context: Context) -> float:
    """What is distilled counts for more than what was said, and a user's words for more than a tool's."""
    factor = KIND_FACTORS.get(candidate.kind, 1) * ROLE_FACTORS.get(candidate.role, 1)
    if candidate.is_boilerplate:
        return factor * BOILERPLATE
    if candidate.role == "user" and candidate.text.endswith(("?", "？")):
        return factor * 0.85  # a question states nothing
    if candidate.role == "user" and candidate.anchor == "m1":
        return factor * 1.15  # the first message says what the conversation is about
    return factor


def subject(candidate: Candidate, context: Context) -> float | None:
    """A project's document is named, or has a heading, for what is asked. That is where people look it up."""
    asked = context.query.weights.keys() - context.query.other_stems
    if candidate.kind != "document" or not asked:
        return None
    share = len(asked.intersection(candidate.context.split())) / len(asked)
    return 1 + 2.5 * share**2


def speaker(candidate: Candidate, context: Context) -> float | None:
    """The query names who said it."""
    return 1.5 if context.speakers.intersection(candidate.speaker.split()) else None


def recency(candidate: Candidate, context: Context) -> float | None:
    """Just enough to put the newer of two equals first."""
    if not candidate.date:
        return None
    age = date.fromisoformat(context.newest) - date.fromisoformat(candidate.date)
    return 1 + 0.03 * float(0.5 ** (age.days / HALF_LIFE_DAYS))


def period(candidate: Candidate, context: Context) -> float | None:
    """It dates from the time that the query names, or from the days after, when such things are often told."""
    if not candidate.date or not context.query.period:
        return None
    days_late = context.query.period.days_from(candidate.date)
    if days_late == 0:
        return 2
    return 1 + 0.7 * (1 - days_late / REPORTED_WITHIN_DAYS) if 0 < days_late < REPORTED_WITHIN_DAYS else None


def verbatim(candidate: Candidate, context: Context) -> float | None:
    """It holds the whole query word for word. `DEC-00541` does not hold `DEC-0054`."""
    words, text = context.query.verbatim, folded(candidate.text)
    if not words or not candidate.matches or words not in text:
        return None
    return 2.5 if re.search(rf"(?<![a-z0-9_]){re.escape(words)}(?![a-z0-9_])", text) else None


SIGNALS = (layer, subject, speaker, recency, period, verbatim)
