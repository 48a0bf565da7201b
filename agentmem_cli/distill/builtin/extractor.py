"""From a source to candidates: find its statements, score each, and keep the few that clear the bar."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentmem_cli.distill import cues, names, vouching
from agentmem_cli.distill.builtin import assistant, person, verdicts
from agentmem_cli.distill.builtin.habits import Habits
from agentmem_cli.distill.builtin.statements import Statement
from agentmem_cli.distill.candidates import Candidate
from agentmem_cli.distill.exchanges import exchanges_of
from agentmem_cli.distill.sources import Source

NAME = "builtin"


def extract(source: Source, habits: Habits) -> list[Candidate]:
    found = []
    kept_before = False
    for statement in statements_in(source, habits):
        doubt = verdicts.doubt_about(statement, kept_before)
        if doubt is not None:
            found.append(_candidate(source, statement, doubt))
        elif _may_change_a_fact(statement):
            found.append(replace(_candidate(source, statement, ""), only_as_change=True))
        if statement.role == "user":
            kept_before = doubt == ""
    return found


def statements_in(source: Source, habits: Habits) -> Iterator[Statement]:
    if source.asset.kind == "daily":
        yield from person.in_log(source)
        return
    exchanges = exchanges_of(source)
    is_only_talk = not any(exchange.has_work for exchange in exchanges)
    for previous, exchange, following in zip([None, *exchanges], exchanges, [*exchanges[1:], None], strict=False):
        for statement in person.in_exchange(exchange, previous):
            yield replace(_with_repeats(source, statement, habits), is_only_talk=is_only_talk)
        yield from assistant.in_exchange(exchange, following)


def _with_repeats(source: Source, statement: Statement, habits: Habits) -> Statement:
    earlier = habits.note(source.audience, source.cite(statement.turns[0]), statement.text)
    if not earlier:
        return statement
    return replace(statement, signs=statement.signs | {"said before"}, said_before=len(earlier))


def _may_change_a_fact(statement: Statement) -> bool:
    """An order such as "Set the batch size to 500" is only an errand, unless memory holds another batch size."""
    if statement.role != "user" or statement.doubt or "long message" in statement.signs:
        return False
    if statement.signs & {"trouble", "story", "supposition"}:
        return False
    sets_a_value = statement.is_only_talk and bool(re.search(r"\d|#\w", statement.text))
    return sets_a_value or bool(cues.CHANGE.search(statement.evidence)) or statement.text.startswith(("Set ", "Use "))


def _candidate(source: Source, statement: Statement, doubt: str) -> Candidate:
    kind = cues.type_of(statement.text, f"{statement.lead_in} {statement.evidence}")
    if statement.role == "assistant":
        kind = "lesson"
        doubt = vouching.doubt_about(source, exchanges_of(source), statement.turns[0], statement.text) or doubt
    topic = names.topic_of(source.talk_before(statement.turns[0]))
    return Candidate(source, statement.turns, statement.text, statement.evidence, NAME, kind, doubt, topic)
